"""Load a checks.py. It can import the files beside it, and two folders never share a module."""

import builtins
import sys
from pathlib import Path
from types import ModuleType
from typing import Any


class NeighbourImporter:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._modules: dict[str, ModuleType] = {}

    def load(self, name: str) -> ModuleType:
        if name not in self._modules:
            path = self._folder / f"{name}.py"
            module = self._modules[name] = ModuleType(f"checks of {self._folder.name}/{name}")
            vars(module).update(
                __file__=str(path), __builtins__={**vars(builtins), "__import__": self._import}
            )
            sys.modules[module.__name__] = module  # dataclasses look their module up
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        return self._modules[name]

    def _import(self, name: str, *args: Any, **kwargs: Any) -> ModuleType:
        if (self._folder / f"{name}.py").is_file():
            return self.load(name)
        return __import__(name, *args, **kwargs)
