"""Runs an imported problem on the CPU, from its files alone.

The inputs have the distributions of eval/numerics/fill_element.h but not its bits, since the
sandboxed Python cannot call that C code.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from kernelite import files

from . import nested
from .devices import on_device
from .first_trace import DTYPES
from .formulas import evaluate
from .model_file import seed_all

Json = Mapping[str, Any]
Tensors = dict[str, torch.Tensor]

_TORCH_DTYPES = {ours: getattr(torch, theirs[len("torch.") :]) for theirs, ours in DTYPES.items()}


def load(name: str, text: str | None) -> Callable[..., Any] | None:
    """The `run` of a reference.py or an inputs.py."""
    with on_device("cpu"):
        return files.load(name, text).run if text else None


class Runner:
    def __init__(self, problem: Json, sizes: Mapping[str, int], reference: Any, maker: Any) -> None:
        self.problem, self.reference, self.maker = problem, reference, maker
        self.scope = dict(sizes)
        for name, axis in problem.get("axes", {}).items():
            self.scope[name] = sizes[name] if name in sizes else evaluate(axis, self.scope)
        self.scalars = [evaluate(each, self.scope) for each in problem.get("scalars", {}).values()]

    def shape(self, tensor: Json) -> list[int]:
        return [evaluate(size, self.scope) for size in tensor["shape"]]

    def filled(self, name: str) -> torch.Tensor:
        tensor = self.problem["inputs"][name]
        fill, dtype = tensor.get("fill", {}), _TORCH_DTYPES[tensor["dtype"]]
        numbers = {key: evaluate(each, self.scope) for key, each in fill.items() if key != "dist"}
        if not dtype.is_floating_point:
            return torch.randint(numbers["low"], numbers["high"], self.shape(tensor)).to(dtype)
        values = torch.empty(self.shape(tensor))
        if fill.get("dist") == "uniform":
            return values.uniform_(numbers["low"], numbers["high"]).to(dtype)
        return values.normal_(numbers.get("mean", 0), numbers.get("std", 1)).to(dtype)

    def _call(self, function: Any, inputs: Tensors, seed: int = 0) -> Any:
        offered = {**self.scope, "seed": seed}
        parameters = inspect.signature(function).parameters.values()
        keywords = {p.name: offered[p.name] for p in parameters if p.kind == p.KEYWORD_ONLY}
        with torch.no_grad(), on_device("cpu"):
            return function(*inputs.values(), *self.scalars, **keywords)

    def draw(self, seed: int) -> Tensors:
        seed_all(seed)
        inputs = {name: self.filled(name) for name in self.problem["inputs"]}
        if self.maker:
            self._call(self.maker, inputs, seed + 1000)
        return inputs

    def answer(self, inputs: Tensors) -> Tensors:
        """The outputs, and what has become of each input that is updated in place."""
        specs = self.problem["inputs"]
        updated = {name: inputs[name].clone() for name in inputs if specs[name].get("inout")}
        results = nested.tensors(self._call(self.reference, inputs | updated))
        outputs = self.problem.get("outputs", {})
        shapes = [self.shape(tensor) for tensor in outputs.values()]
        if shapes != (found := [list(result.shape) for result in results]):
            raise ValueError(f"at {self.scope} the outputs are {found}, not {shapes}")
        return dict(zip(outputs, results)) | updated
