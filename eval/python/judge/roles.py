"""What each of a problem's files is asked for."""

from collections import Counter
from typing import Any

import torch
from kernelite import files
from kernelite.sheet import Sheet, Slot, entry

# A file's first calls on small inputs are made twice, to see whether it is random.
REPEATED_CALLS = 24
REPEATED_BYTES = 1 << 20
# Far above what another order of atomics does.
RANDOM_SHARE = 0.02

_repeated: Counter[int] = Counter()


def _differ(first: torch.Tensor, second: torch.Tensor) -> bool:
    if not first.is_floating_point():
        return not torch.equal(first.cpu(), second.cpu())
    a, b = (value.double().nan_to_num(0, 0, 0) for value in (first, second))
    return bool((a - b).norm() > RANDOM_SHARE * a.norm())


def _repeat(sheet: Sheet) -> dict[Slot, Any]:
    """A random answer would widen the tolerance until anything passed."""
    key = hash(sheet.request["text"])
    is_small = sheet.request["size"] <= REPEATED_BYTES
    if not (is_small and sheet.request["one_answer"]) or _repeated[key] >= REPEATED_CALLS:
        return {}
    _repeated[key] += 1
    results = sheet.compute([slot.read(copy=True) for slot in sheet.inputs], sheet.named)
    return {slot: sheet.check(slot, value).clone() for slot, value in results.items()}


@entry
def answer(sheet: Sheet) -> dict[str, Any]:
    earlier = _repeat(sheet)
    results = sheet.compute([slot.read() for slot in sheet.inputs], sheet.named)
    for slot, value in earlier.items():
        if _differ(value, sheet.check(slot, results[slot])):
            _repeated.clear()
            raise sheet.refusal(
                f"`run` gives another `{slot.name}` each time, so no kernel can match it: make "
                "what is random an input, or turn it off as `.eval()` does dropout"
            )
    sheet.deliver(results)
    return {}


@entry
def inputs(sheet: Sheet) -> dict[str, Any]:
    given = {slot: slot.read() for slot in sheet.slots}
    function = sheet.bind([slot.name for slot in given], sheet.named)
    torch.default_generator.manual_seed(sheet.named["seed"])
    if torch.cuda.is_initialized():
        torch.cuda.manual_seed(sheet.named["seed"])
    with sheet.running():
        returned = function(*given.values())
    if isinstance(returned, dict):
        unknown = returned.keys() - {slot.name for slot in given}
        if unknown:
            raise sheet.refusal(f"`run` returns `{min(map(str, unknown))}`, which is no input")
        values = [returned.get(slot.name, given[slot]) for slot in given]
    elif returned is None:
        values = list(given.values())
    else:
        values = sheet.unpack(returned, sheet.slots, [])
    changed = {}
    for slot, value in zip(given, values):
        if value is not given[slot] and not slot.present:
            raise sheet.refusal(f"`run` returns another `{slot.name}`")
        if slot.present:
            # One may be a view of another, which is about to be overwritten.
            changed[slot] = value if value is given[slot] else sheet.check(slot, value).clone()
    sheet.deliver(changed)
    return {}


def _judge(sheet: Sheet, tensors: dict[str, torch.Tensor]) -> tuple[int, str]:
    """The number of errors, and the reason if `run` gives one."""
    function = sheet.bind(list(tensors), sheet.named)
    with sheet.running():
        verdict = function(*tensors.values())
    if isinstance(verdict, str):
        return int(bool(verdict)), verdict
    if getattr(verdict, "shape", None) in ((), (1,)):
        verdict = verdict.item()
    if verdict is None or isinstance(verdict, bool):
        return (1, "it returns False") if verdict is False else (0, "")
    if isinstance(verdict, int):
        return min(abs(verdict), 2**31 - 1), ""
    raise sheet.refusal(
        f"`run` returns {type(verdict).__name__}, but should return whether the outputs are right, "
        "a count of errors, or a text that says what is wrong"
    )


@entry
def check(sheet: Sheet) -> dict[str, Any]:
    *slots, errors = sheet.slots
    try:
        count, reason = _judge(sheet, {slot.name: slot.read(copy=True) for slot in slots})
    except files.Refusal:
        raise
    except Exception as error:
        # An index out of range may be the kernel's fault. It is if the right answer raises nothing.
        by_name = {slot.name: slot for slot in slots}
        _judge(sheet, {name: by_name.get("want_" + name, s).read() for name, s in by_name.items()})
        count, reason = 1, files.explain(error) or files.describe(error)
    errors.span.fill_(count)
    return {"reason": reason}
