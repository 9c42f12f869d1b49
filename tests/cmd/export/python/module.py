"""module.py FILE MODEL_NEW [PACKAGE]: what was exported from a module computes as the module does."""

import importlib
import sys
from pathlib import Path
from typing import Any

import pytest
import stand_in
import torch

stand_in.play_gpu()
names: dict[str, Any] = {}  # the harness runs both files in one namespace
exec(Path(sys.argv[1]).read_text(), names)
torch.manual_seed(42)
model = names["Model"](*names["get_init_inputs"]())
exec(Path(sys.argv[2]).read_text(), names)
torch.manual_seed(42)
new = names["ModelNew"](*names["get_init_inputs"]())
torch.testing.assert_close(new.state_dict(), model.state_dict(), rtol=0, atol=0)

modules = [new]
for package in sys.argv[3:]:
    wrapped = importlib.import_module(package).Module(model)
    modules += [wrapped, torch.compile(wrapped, fullgraph=True, backend="aot_eager")]
arguments = names["get_inputs"]()
with torch.no_grad():
    for fast in modules:
        for _ in range(2):
            torch.testing.assert_close(fast(*arguments), model(*arguments))
    if isinstance(arguments[-1], str):
        for fast in modules[:2]:
            with pytest.raises(ValueError, match="verified with mode = 'soft', not 'hard'"):
                fast(*arguments[:-1], "hard")
