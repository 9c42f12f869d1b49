"""Runs the model once on the meta device, and makes a Trace of that."""

from __future__ import annotations

import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import torch

from . import nested
from .calls import Recorder
from .devices import on_device
from .model_file import ModelFile, Sizes
from .trace import Item, Trace
from .tracker import Tracker, Value, reaching, storage


def _state(model: torch.nn.Module) -> Iterator[tuple[str, torch.Tensor]]:
    """Parameters, buffers and plain attributes, each under its first name."""
    seen = set()
    for prefix, module in model.named_modules():
        for name, value in {**module._parameters, **module._buffers, **vars(module)}.items():
            if isinstance(value, torch.Tensor) and id(value) not in seen:
                seen.add(id(value))
                yield f"{prefix}.{name}".lstrip("."), value


def _parameters(model: torch.nn.Module, count: int) -> list[str]:
    given = inspect.signature(model.forward).bind(*range(count)).arguments
    named = [
        [f"{name}{i}" for i in range(len(value))] if isinstance(value, tuple) else [name]
        for name, value in given.items()
    ]
    return sum(named, [])


def _tensors(value: Any) -> list[tuple[nested.Path, torch.Tensor]]:
    return [each for each in nested.leaves(value) if isinstance(each[1], torch.Tensor)]


def _contents(model: torch.nn.Module) -> list[int]:
    """Differs once forward has stored anything in the model."""
    holders = (each for module in model.modules() for each in (vars(module), module._buffers))
    return [id(value) for holder in holders for value in holder.values()]


@dataclass
class _Built:
    key: list[Any]
    model: torch.nn.Module
    contents: list[int]
    values: dict[int, Value]


_last_built: dict[ModelFile, _Built] = {}


class _Tracer:
    def __init__(self, model_file: ModelFile, sizes: Sizes) -> None:
        self.tracker = tracker = Tracker(model_file.script.name)
        with tracker:
            model_file.resize(sizes, "meta")
            self.model = self._model(model_file, sizes)
            arguments = model_file.arguments(self.model, "meta")
            self._mark_related(nested.tensors(arguments))
            arguments = nested.rebuilt(arguments, self._own_copy)
        self.before = dict(tracker.values)
        tracker.ops.clear()
        for value in tracker.values.values():
            value.copy_of = None  # each argument is an input of its own
        parameters = _parameters(self.model, len(arguments))
        self.trace = Trace(parameters, arguments, tracker, state=dict(_state(self.model)))
        self.tensors: dict[Item, torch.Tensor] = {}

    def _model(self, model_file: ModelFile, sizes: Sizes) -> torch.nn.Module:
        """Building is half of the work, and most sizes are only the inputs'."""
        key = [
            *(sizes.get(each, each.value) for each in model_file.builder_literals),
            model_file.eval_classes,
        ]
        last = _last_built.get(model_file)
        if not last or last.key != key or last.contents != _contents(last.model):
            model = model_file.model("meta")
            last = _Built(key, model, _contents(model), dict(self.tracker.values))
            _last_built[model_file] = last
        self.tracker.values |= last.values
        return last.model

    def _mark_related(self, arguments: list[torch.Tensor]) -> None:
        """An argument that another is computed from cannot be drawn on its own."""
        tracker = self.tracker
        computed = [storage(each) for each in arguments if tracker.value(each).draw is None]
        sources = set().union(*(op.reads for op in reaching(tracker.ops, computed)[0]))
        for argument in arguments:
            if storage(argument) in sources:
                tracker.value(argument).draw = None

    def _own_copy(self, _: nested.Path, leaf: Any) -> Any:
        """A problem's inputs are row-major, and none shares its memory."""
        if not isinstance(leaf, torch.Tensor):
            return leaf
        copy = leaf.detach().to("meta", memory_format=torch.contiguous_format, copy=True)
        self.tracker.value(copy).line = self.tracker.value(leaf).line
        return copy

    def _item(self, role: str, path: nested.Path, tensor: torch.Tensor, **more: Any) -> Item:
        value = self.before.get(storage(tensor)) or self.tracker.value(tensor)
        item = Item(role, path, tuple(tensor.shape), tensor.dtype, value.line, value.draw, **more)
        self.tensors[item] = tensor
        return item

    def _is_variable(self, name: str, tensor: torch.Tensor, changed: bool) -> bool:
        """Whether state is an input. A mask or a table that the constructor computes is not."""
        value = self.before.get(storage(tensor))
        is_buffer = name in self.buffers and tensor.is_floating_point()
        drawn = value is not None and (value.random or (is_buffer and value.draw is not None))
        return isinstance(tensor, torch.nn.Parameter) or changed or drawn

    def forward(self) -> None:
        trace, recorder = self.trace, Recorder(self.tracker)
        self.buffers = dict(self.model.named_buffers())
        with torch.no_grad(), self.tracker, on_device("meta"), recorder:
            trace.result = self.model(*trace.arguments)
        trace.calls = recorder.calls
        self.written = set().union(*(op.writes for op in self.tracker.ops))
        arguments = _tensors(trace.arguments)
        kept = [each for _, each in arguments + _tensors(trace.result)]
        trace.ops, self.used = reaching(self.tracker.ops, map(storage, kept))
        self.fan_ins = {each: op.cost.fan_in for op in trace.ops for each in op.multiplies}
        for path, tensor in arguments:
            changed = storage(tensor) in self.written
            ignored = self.tracker.ignored.get(storage(tensor))
            trace.inputs.append(
                self._item("argument", path, tensor, changed=changed, ignored=ignored)
            )

    def add_state(self) -> None:
        trace, after = self.trace, dict(_state(self.model))
        for name, tensor in trace.state.items():
            changed = storage(tensor) in self.written
            if storage(tensor) not in self.used:
                continue
            if self._is_variable(name, tensor, changed or after.get(name) is not tensor):
                fan_in = self.fan_ins.get(storage(tensor), ())
                trace.inputs.append(
                    self._item("state", (name,), tensor, changed=changed, fan_in=fan_in)
                )
            else:
                trace.constants.append(name)

    def add_results(self) -> None:
        trace = self.trace
        updated = [item for item in trace.inputs if item.changed and item.role == "argument"]
        for path, tensor in _tensors(trace.result):
            if same := [item for item in updated if self.tensors[item] is tensor]:
                trace.aliases[path] = same[0]
            else:
                trace.outputs.append(self._item("result", path, tensor))

    def add_remarks(self) -> None:
        trace, values = self.trace, self.tracker.values
        inputs = {storage(self.tensors[item]) for item in trace.inputs}
        _, touched = reaching(self.tracker.ops, self.written)
        statistics = [name for name in trace.state if name.endswith("running_mean")]
        trace.batch_statistics = any(storage(trace.state[n]) not in self.used for n in statistics)
        trace.self_contained = touched.union(map(storage, trace.state.values())) <= inputs
        lines = [op.line for op in trace.ops if op.random_module is not None]
        lines += [values[each].line for each in self.used - inputs if values[each].random]
        trace.random_line = min(lines, default=None)

    def backward(self) -> None:
        """Makes it the trace of both passes, from seeds to gradients."""
        trace, tracker = self.trace, self.tracker
        wanted = [item for item in trace.inputs if self._has_gradient(item)]
        leaves = {item: self.tensors[item].detach().requires_grad_() for item in wanted}
        tracker.ops.clear()
        with tracker, on_device("meta"), Recorder(tracker):
            given = {
                item.key: leaves.get(item, self.tensors[item]).clone() for item in trace.inputs
            }
            state = {path[0]: tensor for (role, path), tensor in given.items() if role == "state"}
            arguments = nested.rebuilt(trace.arguments, lambda p, x: given.get(("argument", p), x))
            result = torch.func.functional_call(self.model, state, tuple(arguments))
        results = [(path, each) for path, each in _tensors(result) if each.requires_grad]
        seeds = [torch.empty(each.shape, dtype=each.dtype, device="meta") for _, each in results]
        for (path, tensor), seed in zip(results, seeds):
            trace.inputs.append(self._item("seed", (), seed, of=self._item("result", path, tensor)))
        with tracker:
            found = _gradients([each for _, each in results], list(leaves.values()), seeds)
        pairs = [(item, each) for item, each in zip(wanted, found) if each is not None]
        trace.outputs = [self._item("gradient", (), each, of=item) for item, each in pairs]
        trace.ops, _ = reaching(tracker.ops, [storage(each) for _, each in pairs])

    def _has_gradient(self, item: Item) -> bool:
        trained = item.role == "argument" or self.tensors[item].requires_grad
        return trained and item.dtype.is_floating_point


def _gradients(results: list[Any], leaves: list[Any], seeds: list[Any]) -> tuple[Any, ...]:
    return torch.autograd.grad(results, leaves, seeds, allow_unused=True) if results else ()


def trace(model_file: ModelFile, sizes: Sizes, backward: bool) -> Trace:
    tracer = _Tracer(model_file, sizes)
    tracer.forward()
    tracer.add_state()
    tracer.add_results()
    tracer.add_remarks()
    if backward:
        tracer.backward()
    return tracer.trace
