"""The chips that designs are placed on."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, asdict, dataclass

from amaranth_pairing.errors import InputError

_NOUNS = {"luts": "LUTs", "ffs": "flip-flops", "dsps": "DSP blocks", "brams": "block RAMs"}


class FitError(InputError):
    """A design needs more of something than its chip has."""


@dataclass(frozen=True)
class Resources:
    """LUT sites of every use, flip-flops, DSP blocks and block RAMs (Xilinx: in 18 kbit halves)."""

    luts: int
    ffs: int
    dsps: int
    brams: int

    def rows(self, device: "Device | None" = None) -> list[tuple[str, str]]:
        """A label and a count for each resource; on a device, a text such as `12 of 156 (8%)`."""
        offered = asdict(device.capacity) if device else {}
        shares = {key: f" of {most:,} ({getattr(self, key) / most:.0%})" for key, most in offered.items()}
        return [(_NOUNS[key], f"{number:,}{shares.get(key, '')}") for key, number in asdict(self).items()]


@dataclass(frozen=True)
class Device:
    """A part. `options` select a Lattice one in nextpnr; a Xilinx one's `name` is its part in Vivado.

    `report_mhz` is the clock that a report aims for.
    """

    name: str
    target: str
    capacity: Resources
    _: KW_ONLY
    options: tuple[str, ...] = ()
    report_mhz: float = 75

    def check_fit(self, used: Resources, qualifier: str = "") -> None:
        """Raise `FitError` if the design needs more of anything than the chip has."""
        capacity = asdict(self.capacity)
        excess = [
            f"{number:,} {_NOUNS[key]} of {capacity[key]:,}"
            for key, number in asdict(used).items()
            if number > capacity[key]
        ]
        if excess:
            raise FitError(
                f"the design is too big for the {self.name}: it needs {qualifier}{', '.join(excess)}"
            )


def spelling(name: str) -> str:
    """A name without what people type in different ways: its case and its separators."""
    return re.sub(r"[-_\s]", "", name.lower())


def _no_processor(device: Device) -> None:
    return None


@dataclass(frozen=True, kw_only=True)
class Parts:
    """A family's parts.

    Attributes
    ----------
    chips
        Their names without package and grades. People may leave out the `prefix` of their `spelling`.
    read
        From a `spelling` to its part, or to None if it is not of this family.
    usual
        The start of just one usual name, in all families, means that part. Sweeps store the whole name,
        so what a start means must never change.
    processor_cell
        The primitive of a part's hard processor, if every design must hold it.
    """

    chips: tuple[str, ...]
    prefix: str = ""
    read: Callable[[str], Device | None]
    usual: tuple[str, ...] = ()
    processor_cell: Callable[[Device], str | None] = _no_processor
