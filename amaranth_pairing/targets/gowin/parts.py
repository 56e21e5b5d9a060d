"""The parts that have the GW2A-18's die, by their ordering codes."""

import re

from amaranth_pairing.errors import UsageError

from ..device import Device, Resources

# The die's current revision. The tools work around its errata, which does the first revision no harm.
DIE = "GW2A-18C"
# From the data sheet DS102. A DSP block here is an 18 by 18 multiplier.
CAPACITY = Resources(luts=20_736, ffs=15_552, dsps=48, brams=46)
# Project Apicula's packages, the usual one first: the speed grades, a clock pin and two plain pins.
PACKAGES = {
    "GW2A": {
        "PG256": ("789", "H11 A2 A3"),
        "PG256C": ("78", "C6 A2 A3"),
        "PG256CF": ("78", "C6 A2 A3"),
        "PG256E": ("8", "E8 A2 A3"),
        "PG256S": ("78", "B10 A2 A3"),
        "PG256SF": ("78", "B10 A2 A3"),
        "PG484": ("789", "AB12 A1 A2"),
        "PG484C": ("8", "AA12 A3 A4"),
        "QN88": ("78", "10 17 18"),
        "EQ144": ("78", "11 3 4"),
        "MG196": ("78", "B7 A2 A3"),
        "UG324": ("78", "B9 A2 A5"),
        "UG484": ("78", "AB12 A2 A3"),
    },
    "GW2AR": {
        "QN88": ("78", "10 17 18"),
        "QN88P": ("78", "10 17 18"),
        "QN88PF": ("789", "10 17 18"),
        "EQ144": ("78", "11 3 4"),
        "EQ144P": ("789", "11 3 4"),
        "EQ144PF": ("789", "11 3 4"),
        "EQ176": ("78", "20 3 4"),
    },
}
# A grade such as C8/I7 is one speed, named for the commercial and the industrial temperatures.
_PART = re.compile(r"(GW2AR?)(?:LV)?18C?([A-Z]{2}\d+[A-Z]{0,2}?)?(?:C(\d)(?:/?I(\d))?)?")
_NAME = re.compile(r"(?P<series>\w+)-LV18(?P<package>\w+)C(?P<speed>\d)/I\d")
_OTHER_SERIES = re.compile(r"GW(1N|5A|2AN|2AR?(LV)?55)")


def _device(series: str, package: str | None = None, speed: str | None = None) -> Device:
    """By default it is the part of Sipeed's board: the Tang Primer 20K's, or the Tang Nano 20K's."""
    packages = PACKAGES[series]
    package, speed = package or next(iter(packages)), speed or "8"
    if package not in packages:
        raise UsageError(f"the {series}-18 has no package {package}, only {', '.join(packages)}")
    speeds, _ = packages[package]
    if speed not in speeds:
        grades = ", ".join(f"C{it}" for it in speeds)
        raise UsageError(f"the {series}-18 in {package} has no speed grade C{speed}, only {grades}")
    name = f"{series}-LV18{package}C{speed}/I{int(speed) - 1}"
    return Device(name, "gowin", CAPACITY, options=("--device", name, "--vopt", f"family={DIE}"))


def read_part(spelled: str) -> Device | None:
    if _OTHER_SERIES.match(spelled.upper()):
        raise UsageError("of the Gowin parts, only the GW2A-18 and the GW2AR-18 are supported")
    if not (match := _PART.fullmatch(spelled.upper())):
        return None
    series, package, commercial, industrial = match.groups()
    is_one_speed = industrial is None or int(industrial) == int(commercial) - 1
    return _device(series, package, commercial) if is_one_speed else None


def ordering_code(device: Device) -> re.Match[str]:
    if not (code := _NAME.fullmatch(device.name)):
        raise UsageError(f"{device.name!r} is no ordering code such as {GW2A_18.name}")
    return code


GW2A_18 = _device("GW2A")
