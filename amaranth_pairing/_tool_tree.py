"""The folder that `amaranth-pairing setup` fills, and how to start a program in it.

It holds Debian packages that are newer than the system, so they run on their own C library and Python.
"""

import json
import os
from pathlib import Path
from typing import NamedTuple

import platformdirs

PACKAGE_OF_PROGRAM = {
    "nextpnr-himbaechel-xilinx": "nextpnr-himbaechel-xilinx",
    "xc7frames2bit": "prjxray",
    "bitread": "prjxray",
}
# These would mix the system's libraries, modules or locales with the tree's.
_FOREIGN_VARIABLES = ("PYTHON", "LD_", "GCONV_PATH", "LOCPATH")


class ToolTree(NamedTuple):
    root: Path

    @property
    def manifest(self) -> Path:
        """Each package's version. It also marks the folder as one that the set-up made."""
        return self.root / "amaranth-pairing-tools.json"

    @property
    def share(self) -> Path:
        return self.root / "usr/share"

    def version(self, program: str) -> str | None:
        try:
            return str(json.loads(self.manifest.read_bytes())[PACKAGE_OF_PROGRAM[program]])
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def command(self, program: str) -> tuple[str, ...] | None:
        # The loader's name and folder depend on the processor. The other libraries lie beside it.
        loader = min(self.root.glob("usr/lib/*-linux-*/ld*.so.[0-9]"), default=None)
        path = self.root / "usr/bin" / program
        if loader is None or not path.is_file():
            return None
        return (str(loader), "--library-path", str(loader.parent), str(path))

    def environment(self) -> dict[str, str]:
        kept = {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN_VARIABLES)}
        return kept | {"PYTHONHOME": str(self.root / "usr"), "PYTHONNOUSERSITE": "1", "LC_ALL": "C.UTF-8"}


def xilinx_tree() -> ToolTree:
    """It is among the user's data, since a cache may be deleted at any time."""
    usual = platformdirs.user_data_path("amaranth-pairing") / "tools"
    return ToolTree(Path(os.environ.get("AMARANTH_PAIRING_TOOLS") or usual).absolute() / "xc7")
