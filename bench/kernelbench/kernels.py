"""Lists the kernels of a KernelBench checkout's problems beside their published times on an H100.

    python bench/kernelbench/kernels.py CHECKOUT > kernels.json && bench_library kernels.json

It needs PyTorch. The files run on the meta device, outside the sandbox.
"""

import json
import sys
import types
import warnings
from pathlib import Path
from typing import Any

import torch

ROOT = Path(__file__).resolve().parents[2]
TIMES = "results/timing/H100_Modal/baseline_time_torch{}.json"

sys.dont_write_bytecode = True  # or the build would embed it
sys.modules["kernelite"] = types.ModuleType("kernelite")
sys.modules["kernelite"].__path__ = [
    str(ROOT / "eval/python/host"),
    str(ROOT / "eval/problem/import/python"),
]

from kernelite import kernels  # noqa: E402
from kernelite.importer import convert, devices  # noqa: E402


def launches_of(path: Path) -> kernels.Launches:
    convert.open_file({"name": path.name, "text": path.read_text(), "backward": False})
    model_file, launches = convert.opened[0], kernels.Launches()
    model = model_file.model("meta")
    arguments = model_file.arguments(model, "meta")
    with torch.no_grad(), devices.on_device("meta"), launches.recording():
        launches.write(model(*arguments))
    return launches


def main(checkout: Path) -> None:
    eager, compiled = (
        json.loads((checkout / TIMES.format(way)).read_text())
        for way in ("", "_compile_inductor_default")
    )
    rows: list[dict[str, Any]] = []
    for level, name in ((level, name) for level in eager for name in eager[level]):
        try:
            launches = launches_of(checkout / "KernelBench" / level / name)
        except Exception as error:
            print(f"{level}/{name} is left out: {error}".splitlines()[0], file=sys.stderr)
            continue
        row = {"name": f"{level}/{name}", "held_out": int(name.partition("_")[0]) % 2 == 0}
        row |= {"eager": launches.eager, "eager_us": 1000 * eager[level][name]["mean"]}
        row |= {"compiled": launches.compiled, "compiled_us": 1000 * compiled[level][name]["mean"]}
        rows.append(row)
    json.dump(rows, sys.stdout)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]))
