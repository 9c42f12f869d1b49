"""Writes problem.json."""

from __future__ import annotations

import json
import os
from typing import Any

import torch

from . import fills, nested
from .draft import Draft
from .first_trace import DTYPES
from .probes import Axis
from .trace import Item, Trace

Json = dict[str, Any]


def _axis(axis: Axis) -> Json:
    steps = {"multiple_of": axis.step} if axis.step > 1 else {}
    return {"min": axis.low, "max": axis.high, **steps}


def _tensor(draft: Draft, item: Item) -> Json:
    return {"dtype": DTYPES[str(item.dtype)], "shape": draft.shapes[item]}


def _input(draft: Draft, item: Item, recipe: fills.Recipe) -> Json:
    fill = fills.fill(draft, item, recipe)
    is_updated = item.changed and item.role == "argument" and not draft.space.backward
    return _tensor(draft, item) | _present(fill=fill, inout=is_updated)


def _present(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}


def _named(value: Any, names: dict[nested.Path, str]) -> Any:
    """The nesting of `value`, with null for whatever has no name."""
    return nested.rebuilt(value, lambda path, _: names.get(path))


def origin(draft: Draft) -> Json:
    found, script = draft.trace, draft.space.model_file.script

    def paths(role: str) -> dict[nested.Path, str]:
        return {item.path: draft.names.of(item) for item in found.items if item.role == role}

    arguments = _named(found.arguments, paths("argument") | draft.names.scalars)
    fixed = nested.rebuilt(
        found.arguments,
        lambda path, leaf: (
            repr(leaf) if path not in draft.names.scalars and nested.constant(leaf) else None
        ),
    )
    aliases = {path: draft.names.of(item) for path, item in found.aliases.items()}
    returns = _named(found.result, paths("result") | aliases)
    return {
        "format": "kernelbench",
        "file": os.path.basename(script.name),
        "class": "Model",
        "source_lines": script.text.count("\n"),
        "arguments": dict(zip(found.parameters, arguments)),
        "fixed": dict(zip(found.parameters, fixed)),
        "state": {name: path[0] for path, name in paths("state").items()},
        **({"backward": True} if draft.space.backward else {"returns": returns}),
    }


def tf32(found: Trace) -> bool | str:
    """Where PyTorch would use TF32: by its defaults, or as the user's file has set them."""
    calls = [
        call
        for call in found.calls
        if any(op.cost.operands for op in call.ops)
        and any(each.dtype == torch.float32 for each in nested.tensors(call.result))
    ]
    if calls and torch.backends.cuda.matmul.allow_tf32:
        return True
    uses_cudnn = any(call.name.startswith(("conv", "lstm", "gru", "rnn_")) for call in calls)
    return "convolutions" if uses_cudnn and torch.backends.cudnn.allow_tf32 else False


def problem_json(draft: Draft, recipe: fills.Recipe, exact: bool = False) -> Json:
    """All that is needed to run it."""
    axes = draft.space.axes
    free = {axis.name: axis.high if exact else _axis(axis) for axis in axes}
    return _present(
        axes=free | {name: text for text, name in draft.derived.items()},
        scalars=draft.scalars,
        inputs={draft.names.of(item): _input(draft, item, recipe) for item in draft.inputs},
        outputs={draft.names.of(item): _tensor(draft, item) for item in draft.outputs},
        workloads=[{} if exact else {axis.name: axis.high for axis in axes}],
        flops=draft.flops,
    )


def pretty(problem: Json) -> str:
    """The JSON text, with a line for each axis and each tensor."""

    def compact(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False)

    def field(value: Any) -> str:
        if not isinstance(value, dict):
            return compact(value)
        members = (f"    {compact(name)}: {compact(each)}" for name, each in value.items())
        return "{\n" + ",\n".join(members) + "\n  }"

    fields = (f"  {compact(name)}: {field(value)}" for name, value in problem.items())
    return "{\n" + ",\n".join(fields) + "\n}\n"
