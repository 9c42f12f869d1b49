"""The user's file, loaded: it makes its model and its inputs at any sizes."""

from __future__ import annotations

import inspect
import random
import sys
from collections.abc import Mapping
from typing import Any

import torch
from kernelite import files

from .devices import on_device, without_weights
from .script import BUILDERS, MAKERS, Literal, Script

Sizes = Mapping[Literal, int]  # a literal that is left out keeps its value


def seed_all(seed: int) -> None:
    random.seed(seed)
    torch.manual_seed(seed)
    if "numpy.random" in sys.modules:
        sys.modules["numpy.random"].seed(seed)


class ModelFile:
    def __init__(self, name: str, text: str) -> None:
        seed_all(0)
        torch.set_float32_matmul_precision("highest")
        torch.backends.cudnn.allow_tf32 = True
        with on_device("meta"):
            self.globals = vars(files.load(name, text))
        self.script = script = Script(name, text)
        for needed, what in ("Model", "a class"), ("get_inputs", "a function"):
            if not callable(self.globals.get(needed)):
                raise files.Refusal(
                    f"{name} lacks {what} `{needed}`. A problem in PyTorch has a module `Model`, "
                    "`get_inputs()` for the arguments of its forward, and `get_init_inputs()` for "
                    "those of its constructor, if it has any"
                )
        replacements = {literal: f"_sizes[{i}]" for i, literal in enumerate(script.literals)}
        self._resizing = script.compile(script.resizing(replacements, "Model", *MAKERS)[1])
        self.builder_literals = [n for each in script.needed(*BUILDERS) for n in each.literals]
        self.eval_classes: list[
            str
        ] = []  # the classes of modules that must not be in training mode
        self.needs_values = False  # its constructor looks at tensors that it makes

    def resize(self, sizes: Sizes, device: str) -> None:
        seed_all(0)
        self.globals["_sizes"] = [sizes.get(each, each.value) for each in self.script.literals]
        with on_device(device):
            exec(self._resizing, self.globals)

    def _made_by(self, maker: str, taker: Any) -> list[Any]:
        made = self.globals.get(maker, list)()
        if not isinstance(made, (list, tuple)):
            message = f"`{maker}` must return a list, not {type(made).__name__}"
            raise self.script.refusal(self.script.line_of(maker), message)
        try:
            inspect.signature(taker).bind(*made)
        except TypeError as error:
            line = self.script.line_of(maker if maker in self.globals else "Model")
            taken_by = "forward" if maker == "get_inputs" else "Model"
            message = f"what `{maker}` returns does not suit `{taken_by}`: {error}"
            raise self.script.refusal(line, message) from None
        return list(made)

    def model(self, device: str) -> torch.nn.Module:
        weightless = self.needs_values and device == "meta"
        with without_weights() if weightless else on_device(device):
            model = self.globals["Model"](*self._made_by("get_init_inputs", self.globals["Model"]))
        if not isinstance(model, torch.nn.Module):
            raise self.script.refusal(self.script.line_of("Model"), "`Model` is no torch.nn.Module")
        for module in model.modules():
            module.training &= type(module).__name__ not in self.eval_classes
        return model.to(device)

    def arguments(self, model: torch.nn.Module, device: str) -> list[Any]:
        with on_device(device):
            return self._made_by("get_inputs", model.forward)

    def run(self, sizes: Sizes) -> None:
        """Runs the model on the CPU, whose kernels check more than the meta device's."""
        self.resize(sizes, "cpu")
        model = self.model("cpu")
        arguments = self.arguments(model, "cpu")
        with torch.no_grad(), on_device("cpu"):
            model(*arguments)
