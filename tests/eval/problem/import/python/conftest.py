"""Puts the importer where the sandboxed Python has it, and imports modules that tests write."""

import json
import sys
import textwrap
import types
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

ROOT = Path(__file__).resolve().parents[5]
sys.modules["kernelite"] = types.ModuleType("kernelite")
sys.modules["kernelite"].__path__ = [
    str(ROOT / "eval/python/host"),
    str(ROOT / "eval/problem/import/python"),
]

from kernelite import files  # noqa: E402
from kernelite.importer import convert, runner  # noqa: E402

files._libraries += (str(ROOT / "eval"),)  # which is then no file of the user's

HEADER = "import torch; from torch import nn; import torch.nn.functional as F"
TEMPLATES = {
    path.name: path.read_text() for path in (ROOT / "eval/problem/import/templates").iterdir()
}


def module(forward: str, inputs: str, init: str = "pass", sizes: str = "", given: str = "x") -> str:
    """Each of the parts is one line: `sizes` 2, `init` 5, `forward` 6 and `inputs` 7."""
    return "\n".join(
        [
            HEADER,
            sizes,
            "class Model(nn.Module):",
            "    def __init__(self):",
            f"        super().__init__(); {init}",
            f"    def forward(self, {given}): {forward}",
            f"def get_inputs(): return [{inputs}]",
        ]
    )


def whole(text: str) -> str:
    return HEADER + textwrap.dedent(text)


def opened(text: str, **options: Any) -> dict[str, Any]:
    request: dict[str, Any] = {"name": "m.py", "text": text, "templates": TEMPLATES}
    request |= {"exact": False, "backward": False, **options}
    convert.open_file(request)
    return request


@dataclass
class Imported:
    files: dict[str, str]

    def __getitem__(self, field: str) -> Any:
        return json.loads(self.files["problem.json"]).get(field)

    def shape(self, name: str) -> list[Any]:
        return (self["inputs"] | self["outputs"])[name]["shape"]

    def fill(self, name: str) -> Any:
        return self["inputs"][name].get("fill")

    def at(self, **sizes: int) -> Any:
        """With the axes that are left out at their least."""
        axes = self["axes"] or {}
        least = {name: axis["min"] for name, axis in axes.items() if isinstance(axis, dict)}
        loaded = [runner.load(name, self.files.get(name)) for name in ("reference.py", "inputs.py")]
        return runner.Runner(json.loads(self.files["problem.json"]), least | sizes, *loaded)


def imported(text: str, **options: Any) -> Imported:
    return Imported(convert.convert(opened(text, **options)))


def refusal(text: str, **options: Any) -> str:
    with pytest.raises(Exception) as caught:
        imported(text, **options)
    return files.explain(caught.value) or f"the importer failed: {caught.value!r}"
