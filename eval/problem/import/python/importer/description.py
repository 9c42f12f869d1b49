"""Says what an imported problem is, to a model in its prompt and to whoever imports it."""

from __future__ import annotations

import os
from collections.abc import Iterator

from . import fills
from .draft import Draft
from .flaws import Flaw
from .vetting import Findings

MOST_LISTED = 6
MOST_STEPS = 16


def _names(names: list[str]) -> str:
    quoted = [f"`{name}`" for name in names]
    if len(quoted) > MOST_LISTED:
        quoted[MOST_LISTED - 1 :] = [f"{len(quoted) - MOST_LISTED + 1} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), quoted[-1]]))


def _steps(draft: Draft) -> str:
    steps = [call.name for call in draft.trace.calls if call.ops]
    if len(steps) <= MOST_STEPS:
        return f": {', '.join(steps)}" if steps else ""
    return f": {len(steps)} steps of {', '.join(list(dict.fromkeys(steps))[:MOST_STEPS])}"


def _task(draft: Draft, exact: bool) -> Iterator[str]:
    module = f"the PyTorch module `Model` of {os.path.basename(draft.space.model_file.script.name)}"
    if draft.space.backward:
        seeds = _names([draft.names.of(item) for item in draft.inputs if item.role == "seed"])
        yield f"The gradients of {module}{_steps(draft)}."
        yield f"The gradient of its result is {seeds}, and `grad_NAME` is that of the input NAME."
        yield "Nothing is saved from the forward pass: compute again what you need of it."
    else:
        yield f"The forward pass of {module}{_steps(draft)}."
    if state := [item for item in draft.inputs if item.role == "state"]:
        example = max(state, key=lambda item: "." in item.path[0])
        name, path = draft.names.of(example), example.path[0]
        yield f"Its weights are inputs, with random values (`{name}` is `self.{path}`)."
    if draft.space.axes and not exact:
        yield "The sizes in the file are those that are timed; `axes` has all that are checked."


def _treatments(draft: Draft) -> Iterator[str]:
    found = draft.trace
    if found.batch_statistics:
        yield (
            "Normalisation is in training mode: it uses the mean and the biased variance of this "
            "batch, and no running statistics are read or written."
        )
    if draft.space.model_file.eval_classes:
        yield "Dropout and other random layers are off, as after `eval()`."
    if found.constants:
        yield f"What the constructor computes, {_names(found.constants)}, is no input: work it out."
    changed = [item for item in draft.inputs if item.changed and not draft.space.backward]
    if updated := [draft.names.of(item) for item in changed if item.role == "argument"]:
        yield f"It changes {_names(updated)} in place, and so must a kernel."
    if kept := [draft.names.of(item) for item in changed if item.role == "state"]:
        yield f"What it stores in {_names(kept)} for its next call is not asked for."


def _inputs(draft: Draft, findings: Findings) -> Iterator[str]:
    if made := [draft.names.of(item) for item in draft.inputs if fills.is_structured(item)]:
        yield f"The file's `get_inputs` makes {_names(made)}."
    for item in draft.inputs:
        if (label := fills.ignored_label(item)) is not None:
            yield f"`{draft.names.of(item)}` may also hold {label}, the label that is ignored."
    if findings.own_flaw and not findings.flaw:
        yield (
            f"On the file's own inputs the result {findings.own_flaw.value}, so kernels are "
            "judged on others."
        )
    elif findings.mended:
        yield f"On a unit normal the result {findings.mended.value}, so the inputs are others."


def _warnings(findings: Findings) -> Iterator[str]:
    if not findings.tried:
        yield "Even its smallest shape is too large to try on a CPU, so its values are untested."
    if findings.flaw in (Flaw.ZEROS, Flaw.CONSTANT, Flaw.COPY):
        yield (
            f"The function is trivial: on all inputs that were tried, the result "
            f"{findings.flaw.value}. A speedup on it means little."
        )
        return
    if findings.flaw:
        yield f"On all inputs that were tried, the result {findings.flaw.value}."
    if findings.noise:
        yield f"But for rounding, {_names(findings.noise)} is zero."
    if findings.unused:
        yield f"The result hardly depends on {_names(findings.unused)}, if at all."


def description(draft: Draft, findings: Findings, exact: bool) -> str:
    paragraphs = (
        _task(draft, exact),
        _treatments(draft),
        [*_inputs(draft, findings), *_warnings(findings)],
    )
    return "\n\n".join(filter(None, map(" ".join, paragraphs)))
