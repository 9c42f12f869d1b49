"""The server's first code: it makes the sources that kernelite sends a package, and serves."""

import gc
import importlib
import json
import linecache
import sys
import warnings
from importlib.machinery import ModuleSpec
from types import ModuleType

CHANNEL = 3


class Importer:
    """Finds `kernelite.a.b` among the sources, as a/b.py."""

    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources

    def find_spec(self, name: str, *_: object) -> "ModuleSpec | None":
        package, _dot, rest = name.partition(".")
        path = rest.replace(".", "/")
        is_package = not rest or any(source.startswith(path + "/") for source in self.sources)
        if package != "kernelite" or not (is_package or path + ".py" in self.sources):
            return None
        origin = path + ("/__init__.py" if is_package else ".py")
        return ModuleSpec(name, self, origin=origin, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        text = self.sources.get(module.__spec__.origin, "")
        name = f"<kernelite>/{module.__spec__.origin}"
        linecache.cache[name] = (len(text), None, text.splitlines(True), name)
        exec(compile(text, name, "exec"), module.__dict__)


def main() -> None:
    with open(CHANNEL, "rb", closefd=False) as channel:
        setup = json.loads(channel.read(int.from_bytes(channel.read(8), sys.byteorder)))
    importer = Importer(setup["modules"])
    sys.meta_path.insert(0, importer)  # type: ignore[arg-type]
    sys.path[:] = filter(None, sys.path)
    warnings.simplefilter("ignore")
    gc.disable()  # until all is imported
    importlib.import_module("kernelite.server").serve(setup, importer.sources)


if __name__ == "__main__":
    main()
