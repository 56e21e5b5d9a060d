"""The parts of the 7-series, and their names in Vivado and in Project X-Ray."""

import re
from typing import NamedTuple

from .. import xilinx
from ..device import Device, Parts

# As in the data sheets DS180 and DS190.
_CAPACITIES = xilinx.capacities(
    ("xc7s6", 3_752, 10, 5),
    ("xc7s15", 8_000, 20, 10),
    ("xc7a12t", 8_000, 40, 20),
    ("xc7a15t", 10_400, 45, 25),
    ("xc7a25t xc7s25", 14_600, 80, 45),
    ("xc7a35t", 20_800, 90, 50),
    ("xc7a50t xc7s50", 32_600, 120, 75),
    ("xc7a75t", 47_200, 180, 105),
    ("xc7s75", 48_000, 140, 90),
    ("xc7a100t", 63_400, 240, 135),
    ("xc7s100", 64_000, 160, 120),
    ("xc7a200t", 134_600, 740, 365),
    ("xc7k70t", 41_000, 240, 135),
    ("xc7k160t", 101_400, 600, 325),
    ("xc7k325t", 203_800, 840, 445),
    ("xc7k355t", 222_600, 1_440, 715),
    ("xc7k410t", 254_200, 1_540, 795),
    ("xc7k420t", 260_600, 1_680, 835),
    ("xc7k480t", 298_600, 1_920, 955),
    ("xc7vx330t", 204_000, 1_120, 750),
    ("xc7vx415t", 257_600, 2_160, 880),
    ("xc7vx485t", 303_600, 2_800, 1_030),
    ("xc7vx550t", 346_400, 2_880, 1_180),
    ("xc7v585t", 364_200, 1_260, 795),
    ("xc7vx690t", 433_200, 3_600, 1_470),
    ("xc7vx980t", 612_000, 3_600, 1_500),
    ("xc7v2000t", 1_221_600, 2_160, 1_292),
    ("xc7z007s", 14_400, 66, 50),
    ("xc7z010", 17_600, 80, 60),
    ("xc7z012s", 34_400, 120, 72),
    ("xc7z014s", 40_600, 170, 107),
    ("xc7z015", 46_200, 160, 95),
    ("xc7z020", 53_200, 220, 140),
    ("xc7z030", 78_600, 400, 265),
    ("xc7z035", 171_900, 900, 500),
    ("xc7z045", 218_600, 900, 545),
    ("xc7z100", 277_400, 2_020, 755),
)


def _read_part(spelled: str) -> Device | None:
    part = xilinx.split_part(spelled, _CAPACITIES)
    if part is None:
        return None
    variant, power = part.variant, part.power.upper()
    # Vivado marks the industrial low-power grade after the chip's name, but a Spartan's after the speed.
    if power and part.temperature == "i":
        variant, power = ("", "IL") if part.chip.startswith("xc7s") else ("i", "L")
    grade = f"-{part.speed}{power}" if part.speed else ""
    return Device(part.chip + variant + part.package + grade, "xc7", _CAPACITIES[part.chip], report_mhz=100)


def _processor_cell(device: Device) -> str | None:
    """Without the processor's cell, a Zynq's lines from the fabric to the processor are left unset."""
    return "PS7" if device.name.lower().startswith("xc7z") else None


PARTS = Parts(
    chips=tuple(_CAPACITIES),
    prefix="xc",
    read=_read_part,
    usual=("xc7a35ticsg324-1L", "xc7a100tcsg324-1", "xc7k325tffg900-2", "xc7z020clg400-1"),
    processor_cell=_processor_cell,
)
XC7A200T = Device("xc7a200tsbg484-1", "xc7", _CAPACITIES["xc7a200t"], report_mhz=100)

_XRAY_FAMILIES = {"a": "artix7", "k": "kintex7", "s": "spartan7", "z": "zynq7"}


class XrayPart(NamedTuple):
    """A part as Project X-Ray names it. `chip` lacks the speed grade."""

    family: str
    chip: str
    part: str


def xray_part(device: Device) -> XrayPart | None:
    """None if X-Ray has no such family. Its database has no industrial or low-power grades."""
    match = re.fullmatch(r"xc7([aksz])(\d+t?)i?-?([a-z]{3,4}\d+)(-\d)i?l?", device.name.lower())
    if match is None:
        return None
    family, size, package, speed = match.groups()
    chip = f"xc7{family}{size}{package}"
    return XrayPart(_XRAY_FAMILIES[family], chip, chip + speed)
