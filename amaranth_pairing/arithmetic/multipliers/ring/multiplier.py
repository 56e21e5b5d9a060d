"""The ring multiplier, which takes and gives words and needs neither an adder tree nor a RAM."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from amaranth.lib import wiring

from amaranth_pairing._checks import require_integer, require_modulus
from amaranth_pairing.errors import InputError
from amaranth_pairing.targets.target import Tile, require_tile

from ..unreduced import UnreducedMontgomery
from .elements import Ring
from .timetable import DIGIT_BITS, WORD_BITS, Timetable

BLOCKS_AN_ELEMENT = 2


@dataclass(frozen=True, kw_only=True)
class RingMultiplier(UnreducedMontgomery):
    """`value = a * b / radix mod modulus`, on words of 32 bits, for the serial datapath on an iCE40.

    This is the scalable Montgomery multiplier of Tenca and Koç with digits of 16 bits. An element of two
    DSP blocks does one round, for one digit of `a`, and hands the total to the next element digit by digit.
    The last hands it back to the first. Operands and results are below twice the modulus.

    With n digits and e elements, a turn of the ring takes max(n + 2, 5e + 1) cycles and does e rounds.
    BLS12-381 on eight blocks takes six turns, and 177 cycles from its first word in to its last word out.

    Parameters
    ----------
    modulus : int
        Odd, of up to 2,048 bits. It need not be prime.
    tile : Tile
        The shape of a DSP block, which must multiply two digits.
    dsp_budget : int
        The most blocks to use, from 2 up. It takes the fewest that are as fast.

    Raises
    ------
    InputError
        If the modulus is even or out of range, or the tile or the budget is too small.
    """

    modulus: int
    tile: Tile
    dsp_budget: int

    word_width = WORD_BITS
    # From five cores that were synthesised for the iCE40.
    luts_a_bit, luts_a_block = (1.1, 1.1), (50, 50)

    @staticmethod
    def can_use(tile: Tile, dsp_budget: int) -> bool:
        return dsp_budget >= BLOCKS_AN_ELEMENT and min(tile.schoolbook_digits) >= DIGIT_BITS

    def __post_init__(self) -> None:
        require_modulus(self.modulus)
        require_tile(self.tile)
        require_integer("dsp_budget", self.dsp_budget)
        if not self.can_use(self.tile, self.dsp_budget):
            raise InputError(
                f"the ring needs at least {BLOCKS_AN_ELEMENT} DSP blocks of {DIGIT_BITS} by {DIGIT_BITS} bits"
            )

    @property
    def word_count(self) -> int:
        """The words of an operand or a result. The radix must exceed four times the modulus."""
        return -(-(self.modulus.bit_length() + 2) // WORD_BITS)

    def by_words(self, word_width: int) -> Self | None:
        return self if word_width == WORD_BITS else None

    @cached_property
    def timetable(self) -> Timetable:
        most = min(self.dsp_budget // BLOCKS_AN_ELEMENT, self.word_count)
        choices = (Timetable(self.word_count, elements) for elements in range(1, most + 1))
        return min(choices, key=lambda timetable: timetable.result_cycles[-1])

    @property
    def operand_cycles(self) -> list[int]:
        return self.timetable.a_cycles + self.timetable.b_cycles

    @property
    def result_cycles(self) -> list[int]:
        return self.timetable.result_cycles

    @property
    def latency(self) -> int:
        return self.result_cycles[-1] + 1

    @property
    def interval(self) -> int:
        return self.latency

    @property
    def dsp_count(self) -> int:
        return self.tile.dsp_count(BLOCKS_AN_ELEMENT * self.timetable.elements)

    @property
    def radix(self) -> int:
        return 1 << self.word_count * WORD_BITS

    def create_ring(self, read_cycles: int) -> Ring:
        """A new component, for a RAM that answers after `read_cycles`."""
        return Ring(self.modulus, self.tile, self.timetable, read_cycles)

    def create(self) -> wiring.Component:
        raise InputError(
            "the ring multiplier takes words, and so serves only the serial datapath; "
            "WordSerialMultiplier takes whole operands"
        )
