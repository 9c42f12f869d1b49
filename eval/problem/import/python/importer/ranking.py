"""Ranks a whole model's operators and chains by their time, for eval/problem/import/parts.c."""

from __future__ import annotations

import os
from collections import defaultdict
from typing import Any

from . import convert, nested, times
from .chains import Chain, chains
from .model_file import ModelFile
from .part import Part
from .problem_json import Json, tf32
from .times import Times
from .trace import Trace

NAMED_STEPS = 4


def _times(model_file: ModelFile, found: Trace, request: Json) -> Times:
    """The modelled ones if they are given; none without a PyTorch that can profile the GPU."""
    if "times" in request:
        return {call: time for call, time in zip(found.calls, request["times"]) if time}
    gpu = request.get("gpu")
    return times.measured(model_file, found, gpu) if gpu and times.open_gpu(gpu) else {}


def _by_time(rows: list[Json]) -> list[Json]:
    return sorted(rows, key=lambda row: -row["time_us"])


def _operators(taken: Times) -> list[Json]:
    named = defaultdict(list)
    for call, time in taken.items():
        named[call.name].append(time)
    return _by_time([{"name": n, "calls": len(t), "time_us": sum(t)} for n, t in named.items()])


def _part(model_file: ModelFile, found: Trace, same: list[Chain], request: Json) -> Json:
    first = same[0]
    steps = [call.name for call in first if call.ops]
    line = first[0].line
    summary = (
        f"A part of the model in {os.path.basename(model_file.script.name)}, from line {line}."
    )
    return {
        "name": "_".join(steps[:NAMED_STEPS]),
        "steps": ", ".join(steps),
        "shape": str(list(nested.tensors(first[-1].result)[0].shape)),
        "line": line,
        "calls": len(same),
        "source": Part(found, first).source(summary, request["templates"]),
    }


def rank(request: Json) -> dict[str, Any]:
    """Ranks the file that convert.open_file has opened; or lists `kernels`, to be given times."""
    model_file, found = convert.opened
    taken = _times(model_file, found, request)
    if not taken and "times" not in request:
        return {"kernels": times.kernels(model_file, found), "tf32": tf32(found)}
    alike: dict[str, list[Chain]] = defaultdict(list)
    for chain in chains(found):
        alike[Part(found, chain).source("", request["templates"])].append(chain)
    if not alike:
        line = model_file.script.line_of("Model")
        raise model_file.script.refusal(line, "forward computes nothing that a kernel could")
    parts = [
        _part(model_file, found, same, request)
        | {"time_us": sum(taken.get(call, 0) for chain in same for call in chain)}
        for same in alike.values()
    ]
    return {
        "measured": "times" not in request,
        "time_us": sum(taken.values()),
        "operators": _operators(taken),
        "parts": _by_time(parts)[: request["top"]],
    }
