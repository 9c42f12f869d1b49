"""solution.py SOLUTION DEFINITION: builds a solution as its spec says, and runs it on a workload."""

import importlib
import json
import os
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any
from unittest import TestCase, mock

import stand_in
import torch

solution, definition = (json.loads(Path(path).read_text()) for path in sys.argv[1:])
assert solution["definition"] == definition["name"]
for source in solution["sources"]:
    Path(source["path"]).write_text(source["content"])
file, function = solution["spec"]["entry_point"].split("::")
flags = solution["spec"]["compile_options"]["cuda_cflags"]
shared = ["-shared", "-Xcompiler", "-fPIC", "-I", sysconfig.get_path("include")]
os.environ.pop("LD_PRELOAD", None)  # NVIDIA's compiler crashes under ASan
subprocess.run(["nvcc", *flags, *shared, file, "-o", "benchmark_kernel.so"], check=True)
sys.path.insert(0, ".")
run = getattr(importlib.import_module("benchmark_kernel"), function)

names: dict[str, Any] = {}
exec(definition["reference"], names)
inputs = names["make_inputs"]({"rows": 6, "width": 24}, "cpu")
arguments = [inputs[name] for name in definition["inputs"]]
wanted = names["run"](*arguments)["y"]
got, full = torch.zeros_like(wanted), torch.full
with (
    stand_in.gpu(),
    mock.patch("torch.full", lambda *given, dtype, device: full(*given, dtype=dtype)),
):
    run(*arguments, got)
    with TestCase().assertRaisesRegex(ValueError, "y has a shape that was not verified"):
        run(*arguments, got[:, 1:])
torch.testing.assert_close(got, wanted)
