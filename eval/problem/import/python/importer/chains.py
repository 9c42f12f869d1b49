"""Splits a trace into chains of calls that one kernel could do: a GEMM, and what follows it."""

from __future__ import annotations

from collections import defaultdict

from . import nested
from .calls import Call, produced
from .trace import Trace
from .unparse import can_unparse

LONGEST = 24
_JOINS = ("cat", "stack")  # these would bring in all that they join

Chain = list[Call]


def _users(found: Trace) -> dict[Call, list[Call | None]]:
    """The calls that take what each call gives. None is the model's caller."""
    makers: dict[int, Call] = {}
    users: dict[Call, list[Call | None]] = defaultdict(list)

    def use(value: object, user: Call | None) -> None:
        for tensor in nested.tensors(value):
            if id(tensor) in makers:
                users[makers[id(tensor)]].append(user)

    for call in found.calls:
        use((call.args, call.kwargs), call)
        makers |= {id(tensor): call for tensor in produced(call.func, call.args, call.result)}
    use(found.result, None)
    return users


def _can_follow(call: Call) -> bool:
    is_gemm = any(op.cost.operands for op in call.ops)
    return not is_gemm and call.name not in _JOINS and can_unparse(call)


def _grow(first: Call, users: dict[Call, list[Call | None]], free: dict[Call, int]) -> Chain:
    """The longest chain of which only the last result is needed elsewhere."""
    chain, best = [first], [first]
    while len(chain) < LONGEST:
        waiting = [user for call in chain for user in users[call] if user not in chain]
        following = [user for user in waiting if user and user in free and _can_follow(user)]
        if not following:
            break
        chain.append(min(following, key=free.__getitem__))
        if chain[-1].ops and all(user in chain for call in chain[:-1] for user in users[call]):
            best = list(chain)
    return best


def chains(found: Trace) -> list[Chain]:
    """No call is in two. One that cannot be written out, or that no output needs, is in none."""
    users, live = _users(found), set(found.ops)
    free = {call: order for order, call in enumerate(found.calls)}
    result = []
    for call in found.calls:
        if call in free and live.intersection(call.ops) and can_unparse(call):
            result.append(_grow(call, users, free))
            for member in result[-1]:
                del free[member]
    return result
