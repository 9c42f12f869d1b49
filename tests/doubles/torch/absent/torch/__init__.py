"""Stands in for PyTorch, and for eval/python/judge/ which needs it, in the tests that have neither.

A reference's `run` then maps a number to a number, from one float32 vector to another.
"""

import sys
from types import SimpleNamespace
from typing import Any

cuda = SimpleNamespace(is_initialized=bool)
_times = {False: 8.0, True: 4.0}
_compiled = False


def answer(request: dict[str, Any]) -> dict[str, Any]:
    from kernelite import files, server

    global _compiled
    _compiled = request.get("compiled", False)
    run = files.load(request["name"], request["text"]).run
    floats = memoryview(server.shared(request["size"])).cast("f")
    x, y = (tensor["offset"] // 4 for tensor in request["tensors"])
    for i in range(request["tensors"][0]["span"]):
        floats[y + i] = run(floats[x + i])
    return {"graph": True}


def launches(_request: dict[str, Any]) -> dict[str, Any]:
    kernel = {"kind": "stream", "bytes": 3e9}
    return {"eager": [kernel, kernel], "compiled": [kernel]}


_modules: dict[str, Any] = {
    "kernelite.roles": SimpleNamespace(answer=answer, launches=launches),
    "kernelite.timing": SimpleNamespace(
        prepare=answer, sample=lambda _: _times[_compiled], finish=lambda _: None
    ),
}
sys.modules.update(_modules)
