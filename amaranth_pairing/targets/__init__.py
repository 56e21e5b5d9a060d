"""The FPGA families, their parts, and the shapes of their DSP blocks. docs/flow.md lists the parts.

    tile = get_target("xc7").tile
    dsps = find_part("XC7A35T-1CPG236C").capacity.dsps

All that the toolkit knows of a family is in its file: the DSP tile, the RAM's shape, the PLL, the commands
that synthesise, route and pack, the delays that nextpnr lacks, and the parts. A new family is one such file
that makes a `Target`, as ice40.py is, and its place in `TARGETS` below.

target.py      `Target`, and the `Tile` of its DSP blocks
device.py      a part, its capacity, and a family's `Parts`
synthesis.py   how Yosys maps to a family, and what its cells occupy
nextpnr.py     how a family is routed and packed
pll.py         what every PLL offers
placement/     the placer for large designs
ecp5/  gowin/  ice40.py  xc7/  xcup.py   the families; xilinx.py has what the last two share
"""

from amaranth_pairing._checks import require_type
from amaranth_pairing.errors import UsageError

from . import ecp5, gowin, ice40, xc7, xcup
from .device import Device, FitError, Resources, spelling
from .target import LUT_TILE, Target, Tile

__all__ = [
    "DEFAULT_TARGET",
    "LUT_TILE",
    "TARGETS",
    "TARGET_NAMES",
    "Device",
    "FitError",
    "Resources",
    "Target",
    "Tile",
    "find_part",
    "get_target",
]

#: The `Target` of every family.
TARGETS = (ecp5.TARGET, ice40.TARGET, xc7.TARGET, xcup.TARGET, gowin.TARGET)
#: The names that `get_target` and ``--target`` take.
TARGET_NAMES = tuple(target.name for target in TARGETS)
#: The ECP5, which a design is for unless a target or a device is given.
DEFAULT_TARGET = ecp5.TARGET


def get_target(name: str) -> Target:
    """The family with this name, in either case. An unknown name raises `UsageError`."""
    require_type("a target's name", name, str)
    for target in TARGETS:
        if target.name == name.lower():
            return target
    raise UsageError(f"unknown target {name!r}; the known ones are {', '.join(TARGET_NAMES)}")


def find_part(name: str) -> Device | None:
    """The part with this name, or None. `amaranth_pairing.flow.find_device` takes the names of boards too.

    A part that is known but cannot be used raises `UsageError`.
    """
    spelled = spelling(name)
    for parts in (target.parts for target in TARGETS):
        if (parts.prefix + spelled).startswith(tuple(map(spelling, parts.chips))):
            spelled = parts.prefix + spelled
    usual = [part for target in TARGETS for part in target.parts.usual if spelling(part).startswith(spelled)]
    if len(usual) == 1:
        spelled = spelling(usual[0])
    return next(filter(None, (target.parts.read(spelled) for target in TARGETS)), None)
