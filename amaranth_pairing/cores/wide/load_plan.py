"""The words that put a program into a loadable core."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

from amaranth_pairing._cache import digest
from amaranth_pairing.arithmetic.loadable import LoadableModulus
from amaranth_pairing.compiler.machine import operand_words
from amaranth_pairing.compiler.program import Entry, Program, dump_program
from amaranth_pairing.errors import InputError

from ..interface import MAX_SLOTS, WORD_BITS, to_words
from .load_map import (
    MAX_ENTRY_POINTS,
    MAX_SEGMENTS,
    SEGMENT_INSTRUCTIONS,
    VALID,
    WIPES,
    Space,
    stride,
)

# The sequencer reads this far beyond a return.
FETCHED_AHEAD = 2


class Transfer(NamedTuple):
    """Words for consecutive load addresses."""

    address: int
    words: Sequence[int]


def _spread(values: Iterable[int], bits: int) -> list[int]:
    return [word for value in values for word in to_words(value, stride(bits))]


@dataclass(frozen=True)
class LoadPlan:
    """For an instruction memory of `capacity` segments."""

    program: Program
    capacity: int

    def check(self, core: str) -> None:
        """Raises `InputError` if the program cannot be loaded."""
        program, machine = self.program, self.program.machine
        limits = {
            "entry points": (len(program.entries), MAX_ENTRY_POINTS),
            "instructions": (len(program.words), MAX_SEGMENTS * SEGMENT_INSTRUCTIONS - FETCHED_AHEAD),
            "operands and constants": (len(program.initial_registers), machine.registers),
            "bits in an instruction": (max(program.words).bit_length(), machine.encoding.width),
            "bits in a constant": (
                max(program.initial_registers).bit_length(),
                machine.operand_words * WORD_BITS,
            ),
        }
        for what, (count, limit) in limits.items():
            if count > limit:
                raise InputError(f"the program has {count:,} {what}; the {core} core takes {limit:,}")

    @cached_property
    def identity(self) -> int:
        """That of the program. It is not 0."""
        return int(digest(hex(self.program.machine.modulus), dump_program(self.program))[:8], 16) or 1

    @property
    def _multiplier(self) -> LoadableModulus:
        return cast(LoadableModulus, self.program.machine.multiplier)

    @property
    def setting_bits(self) -> dict[str, slice]:
        """Where each of the multiplier's settings lies in `setting_words`. The modulus comes first."""
        widths = self._multiplier.setting_widths
        edges = itertools.pairwise(itertools.accumulate(widths.values(), initial=0))
        return {name: slice(*ends) for name, ends in zip(widths, edges, strict=True)}

    @property
    def setting_words(self) -> list[int]:
        packed = sum(
            self._multiplier.settings[name] << bits.start for name, bits in self.setting_bits.items()
        )
        return to_words(packed, operand_words(sum(self._multiplier.setting_widths.values())))

    @property
    def segments(self) -> int:
        return -(-(len(self.program.words) + FETCHED_AHEAD) // SEGMENT_INSTRUCTIONS)

    @property
    def resident(self) -> range:
        """The segments that `whole` loads, each to the place of its own number."""
        return range(min(self.segments, self.capacity))

    def is_resident(self, entry: Entry) -> bool:
        """Whether `whole` loads all that an entry point runs. Its callees come before it."""
        starts = (r.address for r in (*self.program.routines, *(e.routine for e in self.program.entries)))
        end = min(
            (start for start in starts if start > entry.routine.address), default=len(self.program.words)
        )
        return end + FETCHED_AHEAD <= self.capacity * SEGMENT_INSTRUCTIONS

    @property
    def entry_words(self) -> list[int]:
        program = self.program
        return [VALID | WIPES * bool(program.secrets_of(e)) | e.routine.address for e in program.entries]

    @property
    def layout_words(self) -> list[int]:
        """In the order of `load_map.Layout`."""
        program = self.program
        secrets = to_words(sum(1 << slot for slot in program.secret_slots), MAX_SLOTS // WORD_BITS)
        return [program.slots, len(program.initial_registers), *secrets]

    def unload(self) -> Transfer:
        return Transfer(Space.PROGRAM.at(), [0])

    def forget(self, first: int = 0, count: int = MAX_SEGMENTS) -> Transfer:
        """Mark segments as absent."""
        return Transfer(Space.SEGMENTS.at(first), [0] * count)

    def segment_words(self, number: int) -> list[int]:
        code = self.program.words[number * SEGMENT_INSTRUCTIONS : (number + 1) * SEGMENT_INSTRUCTIONS]
        return _spread(code, self.program.machine.encoding.width)

    def segment(self, number: int, place: int) -> list[Transfer]:
        size = SEGMENT_INSTRUCTIONS * stride(self.program.machine.encoding.width)
        return [
            Transfer(Space.CODE.at(place * size), self.segment_words(number)),
            Transfer(Space.SEGMENTS.at(number), [VALID | place]),
        ]

    def setup(self) -> list[Transfer]:
        """All but the instructions and the identity."""
        program, slot_bits = self.program, self.program.machine.operand_words * WORD_BITS
        entries = self.entry_words
        return [
            self.unload(),
            Transfer(Space.LAYOUT.at(), self.layout_words),
            Transfer(Space.SETTINGS.at(), self.setting_words),
            Transfer(Space.ENTRIES.at(), entries + [0] * (MAX_ENTRY_POINTS - len(entries))),
            Transfer(Space.REGISTERS.at(), _spread(program.initial_registers, slot_bits)),
            self.forget(),
        ]

    def whole(self) -> list[Transfer]:
        """The identity goes first, and the core takes it back at the end only if it has lost no word."""
        return [
            *self.setup(),
            *(transfer for number in self.resident for transfer in self.segment(number, number)),
            Transfer(Space.PROGRAM.at(), [self.identity]),
        ]
