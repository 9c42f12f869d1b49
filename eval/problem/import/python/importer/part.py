"""Writes a chain of a model's calls as a module of its own, which is then imported like any."""

from __future__ import annotations

from typing import Any

import torch

from . import nested
from .axes import LEAST_SIZE
from .calls import Call
from .chains import Chain
from .draws import Draw
from .templates import Templates, render
from .trace import Trace
from .tracker import storage
from .unparse import unparse_call

# Calls whose numbers are sizes, and so must follow the axes.
_SHAPED = (
    *("view", "reshape", "expand", "unflatten", "split", "layer_norm", "rms_norm"),
    *("conv1d", "conv2d", "conv3d", "multi_head_attention_forward"),
)


class Part:
    def __init__(self, found: Trace, chain: Chain) -> None:
        self.found = found
        self.weights = {storage(t): name for name, t in found.state.items()}
        self.names: dict[int, str] = {}  # of tensors, by their id
        self.sizes: dict[int, str] = {}
        self.state: dict[str, str] = {}
        self.inputs: dict[str, str] = {}
        self.body: list[str] = []
        for call in chain:
            self._add(call)
        self.body[-1] = "return " + self.body[-1].partition(" = ")[2]

    def _add(self, call: Call) -> None:
        for tensor in nested.tensors((call.args, call.kwargs)):
            if id(tensor) not in self.names:
                self.names[id(tensor)] = self._take(tensor, call)

        def name_of(value: Any) -> str | None:
            if isinstance(value, torch.Tensor):
                return self.names[id(value)]
            return self.sizes.get(value) if type(value) is int and call.name in _SHAPED else None

        variable = f"t{len(self.body) + 1}"
        self.body.append(f"{variable} = {unparse_call(call, name_of)}")
        for path, leaf in nested.leaves(call.result):
            self.names[id(leaf)] = variable + "".join(f"[{step!r}]" for step in path)

    def _shape(self, name: str, tensor: torch.Tensor) -> str:
        for dim, size in enumerate(tensor.shape):
            if size >= LEAST_SIZE:
                self.sizes.setdefault(size, f"{name}_dim{dim}")
        return repr(tuple(nested.Code(self.sizes.get(size, size)) for size in tensor.shape))

    def _making(self, name: str, tensor: torch.Tensor, is_state: bool) -> str:
        shape, draw = self._shape(name, tensor), self.found.tracker.value(tensor).draw
        dtype = "" if tensor.dtype == torch.float32 else f", dtype={tensor.dtype}"
        if not tensor.is_floating_point():
            draw = draw if draw and draw.kind == "integers" else Draw("integers", 0, 2)
            high = nested.Code(self.sizes.get(int(draw.second), int(draw.second)))
            return f"torch.randint({int(draw.first)}, {high}, {shape}{dtype})"
        if is_state and draw and draw.kind == "constant":
            return f"torch.full({shape}, {float(draw.first)}{dtype})"
        return f"torch.{'zeros' if is_state and tensor.dim() == 1 else 'randn'}({shape}{dtype})"

    def _take(self, tensor: torch.Tensor, call: Call) -> str:
        """Makes a tensor from outside the chain a weight or an argument."""
        path = self.weights.get(storage(tensor))
        if path is None or path in self.found.constants:
            name = f"x{len(self.inputs) + 1}" if self.inputs else "x"
            self.inputs[name] = self._making(name, tensor, is_state=False)
            return name
        name = f"{call.name}_{path.rpartition('.')[2]}"
        name += f"_{len(self.state)}" if name in self.state else ""
        making = self._making(name, tensor, is_state=True)
        if isinstance(self.found.state[path], torch.nn.Parameter) and tensor.is_floating_point():
            self.state[name] = f"self.{name} = torch.nn.Parameter({making})"
        else:
            self.state[name] = f'self.register_buffer("{name}", {making})'
        return f"self.{name}"

    def source(self, summary: str, templates: Templates) -> str:
        return render(
            templates["part.py.in"],
            summary=summary.replace("\\", "/").replace('"', "'"),
            state=list(self.state.values()),
            parameters=", ".join(self.inputs),
            body=self.body,
            sizes=[f"{name} = {size}" for size, name in self.sizes.items()],
            inputs=[f"{making}," for making in self.inputs.values()],
        )
