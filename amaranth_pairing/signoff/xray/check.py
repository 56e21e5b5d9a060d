"""Time every path, audit the FASM and make its frames, in a folder that nextpnr-xilinx has routed."""

import argparse
import sys
from pathlib import Path

from ...errors import ToolError
from ..netlist import read_cells
from ..paths import critical_path
from .audit import complete_fasm
from .database import Database
from .delays import DELAYS
from .frames import assemble, frames_text


def main() -> None:
    """Writes top.frames and critical-path.log, and prints the clock in MHz."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path)
    parser.add_argument("part")
    options = parser.parse_args()
    routed = Path("routed.json")
    try:
        path = critical_path(routed, Path("routed.sdf"), DELAYS)
        Path("critical-path.log").write_text(str(path), encoding="utf-8")
        fasm, database = (
            Path("top.fasm").read_text(encoding="utf-8"),
            Database(options.database, options.part),
        )
        checked = complete_fasm(fasm, read_cells(Path("top.json")), read_cells(routed), database)
        Path("top.frames").write_text(frames_text(assemble(checked, database)), encoding="ascii")
    except (ToolError, OSError) as error:
        sys.exit(f"ERROR: {error}")
    print(f"{path.mhz:.2f}")
