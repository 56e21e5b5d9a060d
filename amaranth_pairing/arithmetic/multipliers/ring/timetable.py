"""When each word enters and leaves the ring. The hardware and the compiler both read this."""

from dataclasses import dataclass

DIGIT_BITS, WORD_BITS = 16, 32
# From an element's first digit in to its first digit out, with which the next element starts.
ELEMENT_CYCLES = 5
# A word of `a` passes two registers on its way to an element, and one of `b` passes one.
A_LEAD, B_LEAD = 2, 1


@dataclass(frozen=True)
class Timetable:
    """One product of numbers of `words` words. Its first word comes in cycle 0."""

    words: int
    elements: int

    @property
    def digits(self) -> int:
        """Those of a number, and so the rounds of a product."""
        return self.words * WORD_BITS // DIGIT_BITS

    @property
    def period(self) -> int:
        """A turn of the ring. A round takes a cycle for its quotient, and one for its last carry."""
        return max(self.digits + 2, self.elements * ELEMENT_CYCLES + 1)

    def round_start(self, number: int) -> int:
        """The cycle in which an element gets the lowest digits of that round."""
        turn, element = divmod(number, self.elements)
        return A_LEAD + turn * self.period + element * ELEMENT_CYCLES

    @property
    def a_cycles(self) -> list[int]:
        """A word serves two rounds. During the first turn these cycles are even, and those of `b` odd."""
        return [self.round_start(2 * word) - A_LEAD for word in range(self.words)]

    @property
    def b_cycles(self) -> list[int]:
        return [self.round_start(0) - B_LEAD + 2 * word for word in range(self.words)]

    @property
    def result_cycles(self) -> list[int]:
        first_digit = self.round_start(self.digits - 1) + ELEMENT_CYCLES
        return [first_digit + 2 * (word + 1) for word in range(self.words)]
