"""Counts the files of a KernelBench checkout that import, and whose reference then runs.

    python bench/kernelbench/count.py CHECKOUT [LEVEL…]

It needs PyTorch, and a built kernelite: build/kernelite, or else the one that $KERNELITE names.
Each reference runs on the CPU at its problem's smallest shape, outside the sandbox. It counts if
its outputs have the shapes of problem.json, and hold no NaN.
"""

import json
import os
import subprocess
import sys
import tempfile
import types
import warnings
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
LEVELS = ["1", "2", "3"]

sys.dont_write_bytecode = True  # or the build would embed it
sys.modules["kernelite"] = types.ModuleType("kernelite")
sys.modules["kernelite"].__path__ = [
    str(ROOT / "eval/python/host"),
    str(ROOT / "eval/problem/import/python"),
]

from kernelite.importer import runner  # noqa: E402


def imported(folder: Path, out: str) -> list[dict[str, Any]]:
    program = os.environ.get("KERNELITE", str(ROOT / "build/kernelite"))
    command = [program, "import", str(folder), "--out", out, "--json", "--python", sys.executable]
    ending = subprocess.run(command, capture_output=True, text=True, check=False)
    if not ending.stdout:
        sys.exit(ending.stderr)
    return json.loads(ending.stdout)["problems"]


def trouble_running(folder: Path) -> "str | None":
    problem = json.loads((folder / "problem.json").read_text())
    axes = problem.get("axes", {})
    smallest = {name: axis["min"] for name, axis in axes.items() if isinstance(axis, dict)}
    paths = (folder / "reference.py", folder / "inputs.py")
    try:
        functions = [runner.load(str(p), p.read_text() if p.exists() else None) for p in paths]
        run = runner.Runner(problem, smallest, *functions)
        outputs = run.answer(run.draw(0)).values()
    except Exception as error:
        return f"its reference fails: {error}"
    return "its reference gives NaN" if any(each.isnan().any() for each in outputs) else None


def count(checkout: Path, level: str) -> None:
    folder = checkout / "KernelBench" / f"level{level}"
    with tempfile.TemporaryDirectory() as out:
        rows = imported(folder, out)
        reasons = {r["name"]: r.get("error") or trouble_running(Path(r["folder"])) for r in rows}
    failed = {name: reason for name, reason in reasons.items() if reason}
    print(f"level {level}: {len(rows) - len(failed)} of {len(rows)} import and run", flush=True)
    for name, reason in failed.items():
        print(f"  {name}: {reason.splitlines()[0].removeprefix(f'{folder}/')}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    for each in sys.argv[2:] or LEVELS:
        count(Path(sys.argv[1]), each)
