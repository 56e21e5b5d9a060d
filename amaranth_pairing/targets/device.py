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
    """What a design uses, or what a part offers.

    Parameters
    ----------
    luts
        LUT sites of every use: logic, carry chains, distributed RAM and shift registers.
    ffs
        Flip-flops in the fabric.
    dsps
        DSP blocks.
    brams
        Block RAMs of 18 kbit, or of 4 kbit on the iCE40.
    """

    luts: int
    ffs: int
    dsps: int
    brams: int

    def rows(self, device: "Device | None" = None) -> list[tuple[str, str]]:
        """A label and a count for each resource; on a device, a text such as `12 of 156 (8%)`.

        :meta private:
        """
        offered = asdict(device.capacity) if device else {}
        shares = {key: f" of {most:,} ({getattr(self, key) / most:.0%})" for key, most in offered.items()}
        return [(_NOUNS[key], f"{number:,}{shares.get(key, '')}") for key, number in asdict(self).items()]


@dataclass(frozen=True)
class Device:
    """An FPGA part. `amaranth_pairing.flow.find_device` gives those that the toolkit knows.

    Parameters
    ----------
    name
        The part's name. For a Xilinx part it is the one that Vivado uses.
    target
        The name of its family.
    capacity
        What it offers.
    options
        The arguments that select a Lattice part in nextpnr.
    report_mhz
        The clock that a routed report aims for.
    """

    name: str
    target: str
    capacity: Resources
    _: KW_ONLY
    options: tuple[str, ...] = ()
    report_mhz: float = 75

    def check_fit(self, used: Resources, qualifier: str = "") -> None:
        """Raise `FitError` if the design needs more of anything than the chip has.

        :meta private:
        """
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
