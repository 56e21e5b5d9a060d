"""A LiteX SoC whose RISC-V firmware checks a BLS signature on the core, simulated with Verilator."""

import argparse
import importlib.util
import logging
import shutil
import tempfile
from pathlib import Path

from amaranth_pairing import ToolError
from amaranth_pairing._files import check_writable, replace_files
from amaranth_pairing._tools import Tool, find_tool, find_yosys, progress
from amaranth_pairing.cli.summary import Rows
from amaranth_pairing.cores import get_core
from amaranth_pairing.flow import export
from amaranth_pairing.sim.compiled import find_compiler

_FIRMWARE = Path(__file__).with_name("firmware")
_PACKAGES = ("litex", "migen", "pythondata_cpu_vexriscv")
_GCC_ADVICE = "on Debian or Ubuntu, install gcc-riscv64-unknown-elf"
_GCC_FLAGS = (
    *("-march=rv32im", "-mabi=ilp32", "-std=c99", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror"),
    *("-ffreestanding", "-nostdlib", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections"),
)
_VERILATOR_FLAGS = (
    *("--cc", "--exe", "--build", "--top-module", "soc", "--timescale", "1ns/1ns", "--no-timing"),
    *("-O3", "--x-assign", "0", "--x-initial", "0", "-Wno-fatal", "-Wno-lint", "-Wno-style"),
    # Verilator 5.006 writes past a wide constant whose top words are 0, unless it sets them one by one.
    *("--expand-limit", "4096", "--output-split-cfuncs", "2000"),
    *("-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0"),
)


def add_options(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def build(options: argparse.Namespace) -> Rows:
    # Better to miss a tool now than after the export.
    gcc, objcopy = (find_tool(f"riscv64-unknown-elf-{name}", _GCC_ADVICE) for name in ("gcc", "objcopy"))
    verilator = _find_simulator()
    _require_packages()
    from ._litex_soc import PairingSoC

    folder = (options.output / "litex_bls").absolute()
    check_writable(folder / "soc.v")
    core = get_core("balanced", "bls12-381", entries=["bls"])
    export(core, folder, bus="wishbone", name="pairing", progress=progress)
    logging.basicConfig(level=logging.WARNING)  # LiteX would describe every part of the SoC
    soc = PairingSoC(folder / "pairing_litex.py")
    replace_files(folder, {name: text.encode() for name, text in soc.firmware_files().items()})

    firmware = _compile_firmware(gcc, objcopy, folder)
    *lines, outcome = _simulate(verilator, soc.write_verilog(folder, firmware), folder).splitlines() or [""]
    if outcome != "PASS":
        raise ToolError(f"the firmware failed: {lines[-1] if lines else 'it did not find the core'}")
    return [
        *((label, text) for label, _, text in (line.partition(": ") for line in lines)),
        ("firmware", f"{firmware.stat().st_size:,} bytes"),
        ("files", str(options.output / folder.name)),
    ]


def _find_simulator() -> Tool:
    """With all that it needs."""
    verilator = find_tool("verilator", "install Verilator 5 from your distribution or conda-forge")
    find_tool("make", "Verilator needs it to build the simulation")
    find_compiler()
    find_yosys()
    return verilator


def _require_packages() -> None:
    if missing := [name for name in _PACKAGES if importlib.util.find_spec(name) is None]:
        advice = "install the `litex` extra: pip install '.[litex]' in a clone of the project"
        raise ToolError(f"this example needs {' and '.join(missing)}; {advice}")


def _compile_firmware(gcc: Tool, objcopy: Tool, folder: Path) -> Path:
    progress("firmware: compiling")
    sources = [str(_FIRMWARE / name) for name in ("start.S", "main.c", "sha256.c")]
    linking = ("-L.", "-T", str(_FIRMWARE / "firmware.ld"), "-o", "firmware.elf")
    gcc.run(*_GCC_FLAGS, "-I.", *sources, "pairing.c", *linking, cwd=folder)
    objcopy.run("-O", "binary", "firmware.elf", "firmware.bin", cwd=folder)
    return folder / "firmware.bin"


def _simulate(verilator: Tool, verilog: list[Path], folder: Path) -> str:
    """What the firmware prints. The memories' contents are in `folder`."""
    # Verilator's makefiles refuse a path with a space in it, so it gets copies.
    with tempfile.TemporaryDirectory() as scratch:
        names = [Path(shutil.copy(path, scratch)).name for path in (*verilog, _FIRMWARE / "console.cc")]
        progress("simulation: building")
        verilator.run(*_VERILATOR_FLAGS, *names, cwd=Path(scratch))
        progress("simulation: running")
        return Tool("the simulation", (str(Path(scratch, "obj_dir", "Vsoc")),), "").run(cwd=folder)
