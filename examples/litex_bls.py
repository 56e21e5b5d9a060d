"""A LiteX SoC whose RISC-V firmware checks a BLS signature on the core, simulated with Verilator.

It is the finished work of docs/tutorials/soc.md. A missing tool or a wrong verdict is exit status 4.
"""

import argparse
import importlib.util
import sys
from collections.abc import Iterable
from pathlib import Path

from amaranth_pairing import ToolError, UsageError
from amaranth_pairing._files import check_writable, replace_files, writing_to
from amaranth_pairing._tools import Tool, find_tool, find_yosys, progress
from amaranth_pairing.cli.summary import Rows
from amaranth_pairing.cores import get_core
from amaranth_pairing.flow import export
from amaranth_pairing.sim.compiled import find_compiler

_FIRMWARE = Path(__file__).with_name("firmware")
_STARTER = ("Makefile", "board.c", "board.h", "console.cc", "firmware.ld", "sha256.c", "sha256.h", "start.S")
# What the tutorial's reader writes.
_OWN = ("main.c", "signed.h", "soc.py")
_PACKAGES = ("litex", "migen", "pythondata_cpu_vexriscv")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--starter",
        action="store_true",
        help="build nothing, and copy the support files for a SoC of your own into DIR",
    )


def build(options: argparse.Namespace) -> Rows:
    if options.starter:
        return _copy_starter(options.output)
    # Better to miss a tool now than after the export.
    make = _find_tools()
    _require_packages()
    folder = (options.output / "litex_bls").absolute()
    check_writable(folder / "soc.v")

    core = get_core("balanced", "bls12-381", entries=["bls"])
    export(core, folder / "core", bus="wishbone", name="pairing", progress=progress)
    replace_files(folder, _read(_STARTER + _OWN))
    progress("firmware: compiling")
    Tool("soc.py", (sys.executable, "soc.py"), "").run(cwd=folder)
    progress("simulation: building")
    make.run("simulation", cwd=folder)
    progress("simulation: running")
    lines = Tool("the simulation", (str(folder / "simulation"),), "").run(cwd=folder).splitlines()
    return [
        *((label, text) for label, _, text in (line.partition(": ") for line in lines)),
        ("firmware", f"{(folder / 'firmware.bin').stat().st_size:,} bytes"),
        ("files", str(options.output / folder.name)),
    ]


def _read(names: Iterable[str]) -> dict[str, bytes]:
    return {name: (_FIRMWARE / name).read_bytes() for name in names}


def _copy_starter(folder: Path) -> Rows:
    files = _read(_STARTER)
    for name, content in files.items():
        with writing_to(path := folder / name):
            if path.is_file() and path.read_bytes() != content:
                raise UsageError(f"{str(path)!r} is in the way; move it, or choose another folder with -o")
    replace_files(folder, files)
    return [("files", " ".join(files))]


def _find_tools() -> Tool:
    """Returns make, which runs most of the others."""
    for name in ("gcc", "objcopy"):
        find_tool(f"riscv64-unknown-elf-{name}", "on Debian or Ubuntu, install gcc-riscv64-unknown-elf")
    find_tool("verilator", "install Verilator 5 from your distribution or conda-forge")
    find_compiler()
    find_yosys()
    return find_tool("make", "it builds the firmware and the simulation")


def _require_packages() -> None:
    if missing := [name for name in _PACKAGES if importlib.util.find_spec(name) is None]:
        advice = "install the `litex` extra: pip install '.[litex]' in a clone of the project"
        raise ToolError(f"this example needs {' and '.join(missing)}; {advice}")
