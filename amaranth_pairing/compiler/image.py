"""A microcode image: a compiled program, with the identity of the machine that it is for."""

import dataclasses
import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.montgomery import MontgomeryCurve
from amaranth_pairing.errors import InputError

from .image_version1 import UNRECORDED
from .machine import Machine
from .program import Entry, Program, Routine

FORMAT = "amaranth-pairing microcode"
VERSION = 2


def checksum_of(content: object) -> str:
    """SHA-256 of the JSON with sorted keys and no spaces, so that saving a file anew does not damage it."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _describe_curve(curve: Curve | MontgomeryCurve) -> dict[str, object]:
    if isinstance(curve, MontgomeryCurve):
        return {"name": curve.name}
    numbers = {"seed": curve.seed, "a": curve.a, "b": curve.b, "i2": curve.i2}
    lists = {"v2": curve.v2, "xi": curve.xi, "g1": curve.g1, "g2": curve.g2}
    return {
        "name": curve.name,
        "family": curve.family,
        **{name: hex(number) for name, number in numbers.items()},
        **{name: list(map(hex, items)) for name, items in lists.items() if items},
    }


def _describe_routine(routine: Routine) -> dict[str, object]:
    return {
        "name": routine.name,
        "address": routine.address,
        "cycles": routine.cycles,
        "products": routine.products,
        "additions": routine.additions,
    }


@dataclass(frozen=True)
class Image:
    """A compiled program, with a record of the machine that it is for. docs/formats.md has its file format.

    `core.image` gives one, and `read_image` reads one. `core.with_image` and `Driver.load` take one.

    Attributes
    ----------
    core, target : str
        The names that it was compiled with. `target` may be None.
    description : mapping or None
        The options that compose its core; None if a unit is a user's own.
    machine : mapping
        All that the microcode assumes of the core.
    modulus : int
        The program's modulus.
    curve : Curve or None
        The program's curve.
    built_in : tuple of str
        The names of those entry points that are the toolkit's own.
    """

    core: str
    target: str | None
    description: Mapping[str, int | str | list[str]] | None
    machine: Mapping[str, int | str]
    modulus: int
    curve: Curve | MontgomeryCurve | None
    built_in: tuple[str, ...]
    slots: int
    registers_used: int
    entries: tuple[Entry, ...]
    routines: tuple[Routine, ...] = dataclasses.field(repr=False)
    constants: tuple[int, ...] = dataclasses.field(repr=False)
    words: tuple[int, ...] = dataclasses.field(repr=False)

    @property
    def entry_names(self) -> tuple[str, ...]:
        """The names of its entry points, in order."""
        return tuple(entry.routine.name for entry in self.entries)

    @property
    def machine_identity(self) -> str:
        """The first 16 hex digits of a hash of `machine`."""
        return checksum_of(dict(self.machine))[:16]

    @cached_property
    def checksum(self) -> str:
        """The SHA-256 of its content, in hex. It detects damage, and is not a signature."""
        return checksum_of(self._content())

    def _content(self) -> dict[str, object]:
        return {
            "format": FORMAT,
            "version": VERSION,
            "core": self.core,
            "target": self.target,
            "description": self.description and dict(self.description),
            "machine_identity": self.machine_identity,
            "machine": dict(self.machine),
            "modulus": hex(self.modulus),
            "curve": self.curve and _describe_curve(self.curve),
            "built_in": list(self.built_in),
            "slots": self.slots,
            "registers_used": self.registers_used,
            "entries": [
                {
                    **_describe_routine(entry.routine),
                    # Lists, since the order of operands counts and that of keys does not.
                    "inputs": [list(operand) for operand in entry.inputs.items()],
                    "outputs": [list(operand) for operand in entry.outputs.items()],
                    "faults": list(entry.faults),
                    "secrets": list(entry.secrets),
                }
                for entry in self.entries
            ],
            "routines": list(map(_describe_routine, self.routines)),
            "constants": [hex(constant) for constant in self.constants],
            "words": [hex(word) for word in self.words],
        }

    def to_bytes(self) -> bytes:
        """The file that `read_image` reads."""
        return json.dumps({**self._content(), "checksum": self.checksum}, indent=1).encode() + b"\n"

    def program_for(self, machine: Machine) -> Program:
        """Raises `InputError` if it was compiled for another machine, and names what differs.

        :meta private:
        """
        own = {
            key: v for key, v in machine.describe().items() if key in self.machine or key not in UNRECORDED
        }
        if differing := [key for key in {**self.machine, **own} if self.machine.get(key) != own.get(key)]:
            key = min(differing, key=lambda key: key not in ("datapath", "modulus", "width"))
            theirs, ours = (f"{description.get(key, 'none')!s:.24}" for description in (self.machine, own))
            origin = f"the {self.core} core" + (f" on {self.target}" if self.target else "")
            raise InputError(
                f"the image is for another machine ({origin}): its {key} is {theirs}, "
                f"and this core's {ours}; compile the program for this core"
            )
        return Program(
            machine, self.words, self.slots, self.constants, self.registers_used, self.entries, self.routines
        )
