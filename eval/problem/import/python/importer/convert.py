"""From a file of PyTorch to the files of a problem. eval/problem/import/pytorch.c calls these in order."""

from __future__ import annotations

from typing import Any

from . import flaws, glue, structure, survey
from .definition import Json, definition, origin, spell
from .description import description
from .draft import Draft, draft
from .flaws import Flaw
from .space import Space
from .subject import Subject
from .trace import Trace
from .trial import Findings, trial

_ALLOWANCES = {Flaw.ZEROS: "zeros", Flaw.CONSTANT: "constant", Flaw.COPY: "copy"}

opened: tuple[Subject, Trace]


def open_file(request: Json) -> None:
    """Runs the user's code once. It is a call of its own, so that a loop there is cut short."""
    global opened
    subject = Subject(request["name"], request["text"])
    opened = subject, survey.survey(subject, request["backward"])


def _drop_zero_gradients(made: Draft, findings: Findings) -> None:
    """As of a bias before a normalisation: no kernel could match their rounding errors."""
    kept = [item for item in made.outputs if made.names.of(item) not in findings.noise]
    if kept:
        made.outputs, findings.noise = kept, []


def _allowances(findings: Findings) -> list[str]:
    if findings.flaw in _ALLOWANCES:
        return [_ALLOWANCES[findings.flaw], "unused"]
    return ["unused"] if findings.unused != [] else []


def _problem(made: Draft, findings: Findings, exact: bool) -> Json:
    problem = definition(made, findings.recipe, exact)
    for name in findings.noise:
        (problem["inputs"] | problem.get("outputs", {}))[name]["tolerance"] = {"atol": flaws.NOISE}
    allow = {"allow": allowed} if (allowed := _allowances(findings)) else {}
    words = description(made, findings, exact)
    return {"description": words, **problem, **allow, "origin": origin(made)}


def convert(request: Json) -> dict[str, Any]:
    """The text of each file, by its name."""
    (subject, first), templates, backward = opened, request["templates"], request["backward"]
    survey.check(subject, first, backward)
    made = draft(Space(subject, first, backward))
    findings = trial(made, templates)
    if backward:
        _drop_zero_gradients(made, findings)
    texts = {
        "problem.json": spell(_problem(made, findings, request["exact"])),
        "reference.py": glue.reference(made, templates),
        "inputs.py": structure.inputs(made, findings.recipe, templates),
    }
    return {name: text for name, text in texts.items() if text}
