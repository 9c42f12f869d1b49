"""From a file of PyTorch to the files of a problem. pytorch.c calls these in order."""

from __future__ import annotations

from typing import Any

from . import first_trace, flaws, glue, structure
from .description import description
from .draft import Draft, draft
from .flaws import Flaw
from .model_file import ModelFile
from .problem_json import Json, origin, pretty, problem_json, tf32
from .space import Space
from .trace import Trace
from .vetting import Findings, vet

_ALLOW_NAMES = {Flaw.ZEROS: "zeros", Flaw.CONSTANT: "constant", Flaw.COPY: "copy"}

opened: tuple[ModelFile, Trace]


def open_file(request: Json) -> None:
    """Runs the user's code once. It is a call of its own, so that a loop there is cut short."""
    global opened
    model_file = ModelFile(request["name"], request["text"])
    opened = model_file, first_trace.first_trace(model_file, request["backward"])


def _drop_zero_gradients(made: Draft, findings: Findings) -> None:
    """No kernel could match the rounding errors in the gradient of a bias before a norm."""
    kept = [item for item in made.outputs if made.names.of(item) not in findings.noise]
    if kept:
        made.outputs, findings.noise = kept, []


def _allow_list(findings: Findings) -> list[str]:
    if findings.flaw in _ALLOW_NAMES:
        return [_ALLOW_NAMES[findings.flaw], "unused"]
    return ["unused"] if findings.unused != [] else []


def _problem(made: Draft, findings: Findings, exact: bool) -> Json:
    problem = problem_json(made, findings.recipe, exact)
    for name in findings.noise:
        (problem["inputs"] | problem.get("outputs", {}))[name]["tolerance"] = {"atol": flaws.NOISE}
    allow = {"allow": allowed} if (allowed := _allow_list(findings)) else {}
    precision = {"tf32": tf32(made.trace)}
    words = description(made, findings, exact)
    return {"description": words, **problem, **allow, **precision, "origin": origin(made)}


def convert(request: Json) -> dict[str, Any]:
    """The text of each file, by its name."""
    (model_file, first), templates, backward = opened, request["templates"], request["backward"]
    first_trace.check(model_file, first, backward)
    made = draft(Space(model_file, first, backward))
    flaws.tf32 = bool(request.get("tf32") or tf32(made.trace))
    findings = vet(made, templates)
    if backward:
        _drop_zero_gradients(made, findings)
    texts = {
        "problem.json": pretty(_problem(made, findings, request["exact"])),
        "reference.py": glue.reference(made, templates),
        "inputs.py": structure.inputs(made, findings.recipe, templates),
    }
    return {name: text for name, text in texts.items() if text}
