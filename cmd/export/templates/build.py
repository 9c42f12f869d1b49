"""Compiles an exported launcher, which is plain C, into a shared library."""

import hashlib
import os
import platform
import shlex
import subprocess
import tempfile
from pathlib import Path

FLAGS = ["-O2", "-shared", "-fPIC", "-fvisibility=hidden", "-pthread", "-ldl", "-lm"]


def build(source: str, library: Path) -> None:
    compiler = shlex.split(os.environ.get("CC") or "cc")
    library.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=library.parent) as folder:
        Path(folder, "launcher.c").write_text(source, encoding="utf-8")
        command = [*compiler, "launcher.c", *FLAGS, "-o", "launcher.so"]
        done = subprocess.run(["env", *command], cwd=folder, capture_output=True, check=False)
        if done.returncode:
            log = done.stderr.decode(errors="replace")
            raise RuntimeError(f"the launcher needs a C compiler, as cc or in $CC:\n{log}")
        os.replace(Path(folder, "launcher.so"), library)


def build_once(source: str) -> str:
    """The library's path, among PyTorch's compiled extensions."""
    from torch.utils import cpp_extension

    digest = hashlib.sha256((platform.machine() + source).encode()).hexdigest()
    cache = os.environ.get("TORCH_EXTENSIONS_DIR") or cpp_extension.get_default_build_root()
    library = Path(cache, f"kernelite_{digest[:24]}.so")
    if not library.exists():
        build(source, library)
    return str(library.resolve())
