"""Which toolchain places a Xilinx design, and running the script of openXC7 or Vivado."""

import re
from pathlib import Path
from typing import NamedTuple

from amaranth_pairing._progress import Progress, Stage
from amaranth_pairing._tools import program_on_path
from amaranth_pairing.errors import ToolError, UsageError
from amaranth_pairing.targets import Device, get_target
from amaranth_pairing.targets.nextpnr import BITSTREAM
from amaranth_pairing.targets.xc7.parts import xray_part

from ..stages.routing import nextpnr_of

NEXTPNR = "nextpnr"
SCRIPTS = {"openxc7": "openxc7.sh", "vivado": "vivado.tcl"}
# To be run in the folder.
COMMANDS = {
    "openxc7": ("sh", SCRIPTS["openxc7"]),
    "vivado": ("vivado", "-mode", "batch", "-nolog", "-nojournal", "-notrace", "-source", SCRIPTS["vivado"]),
}
_PROGRAMS = {"openxc7": ("nextpnr-xilinx", "xc7frames2bit", "sh", "python3"), "vivado": ("vivado",)}


class Routed(NamedTuple):
    fmax_mhz: float
    tools: dict[str, str]
    logs: dict[str, Path]
    notes: tuple[str, ...] = ()


def toolchains_for(device: Device) -> list[str]:
    nextpnr = get_target(device.target).nextpnr
    is_able = {NEXTPNR: nextpnr and not nextpnr.refusal(device), "openxc7": xray_part(device), "vivado": True}
    return [name for name, able in is_able.items() if able]


def choose_toolchain(device: Device, wanted: str | None) -> str | None:
    """The toolchain that will place a design, or None if the build is to end with the hand-over."""
    able = toolchains_for(device)
    if wanted is None:
        return next((name for name in able if not _lack(name, device)), None)
    if wanted == "none":
        return None
    if wanted not in able:
        raise UsageError(f"the toolchain for the {device.name} is {', '.join(able)} or none, not {wanted!r}")
    if lack := _lack(wanted, device):
        raise ToolError(lack)
    return wanted


def _lack(toolchain: str, device: Device) -> str | None:
    """What is missing, if anything."""
    if toolchain == NEXTPNR:
        nextpnr = nextpnr_of(device.target)
        try:
            nextpnr.find()
            nextpnr.find_packers()
        except ToolError as error:
            return str(error)
    elif missing := [program for program in _PROGRAMS[toolchain] if program_on_path(program) is None]:
        return f"the {toolchain} toolchain needs {', '.join(missing)} on the PATH"
    return None


def finish(folder: Path, toolchain: str, progress: Progress) -> Routed:
    """Run the same script that a user would. It writes a bitstream only if the clock is met."""
    program, *arguments = COMMANDS[toolchain]
    tool = program_on_path(program)
    if tool is None:
        raise ToolError(f"{program} is no longer on the PATH")
    log = folder / f"{toolchain}.log"
    progress(f"place and route: with {toolchain}; the live log is {log}")
    printed = tool.run(*arguments, stage=Stage("place and route", log, progress))
    # Both scripts end with this line.
    made = re.search(r"^Made top\.bit with (\S+) (.*); it reaches ([\d.]+) MHz", printed, re.M)
    if made is None or not (folder / BITSTREAM).is_file():
        raise ToolError(f"{toolchain} ended without a bitstream")
    return Routed(float(made[3]), {made[1]: made[2] or "unknown"}, {"routing": log})
