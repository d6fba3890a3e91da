"""Finding our own modules by their names alone. Python would list each folder first, which costs a hook a twentieth."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec, SourceFileLoader
else:
    ModuleSpec, SourceFileLoader = type(__spec__), type(__loader__)

_ROOT = os.path.dirname(os.path.dirname(__file__))


class _Finder:
    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith("compounded."):
            return None
        place = _ROOT + name.removeprefix("compounded").replace(".", "/")
        for file, folders in ((f"{place}.py", None), (f"{place}/__init__.py", [place])):
            if os.access(file, os.R_OK):
                spec = ModuleSpec(name, SourceFileLoader(name, file), origin=file)
                spec.has_location, spec.cached, spec.submodule_search_locations = True, "", folders
                return spec
        return None


def install() -> None:
    sys.meta_path.insert(0, _Finder())
