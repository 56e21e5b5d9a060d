"""One case of an entry point: its operands on the way to a core, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from amaranth_pairing.cores.interface import WORD_BITS, CoreInfo, EntryInfo
from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.language.layout import integer
from amaranth_pairing.formulas.language.program import Refusal

T = TypeVar("T")


@dataclass(frozen=True)
class Result(Generic[T]):
    """What a computation returns. It is false only if `value` is False, so ``if`` can test a check directly.

    Attributes
    ----------
    value
        The answer.
    cycles : int
        Clock cycles, counted in the RTL from start to done, without bus transfers. Cases that ran side by
        side each report the cycles of their whole batch.
    """

    value: T
    cycles: int

    def __bool__(self) -> bool:
        """False for a check that fails, so that `if driver.pairing_check(...)` means what it says."""
        return self.value is not False


# The operands in the entry point's order, or the reason why they cannot be sent.
Job = list[int] | InputError
Answer = Result[dict[str, int]] | InputError


class UnfitOperand(InputError):
    """The slot of this name cannot hold the number that was given for it."""

    def __init__(self, slot: str, complaint: str) -> None:
        super().__init__(slot, complaint)
        self.slot, self.complaint = slot, complaint

    def __str__(self) -> str:
        return f"{self.slot} {self.complaint}"


def make_answer(entry: EntryInfo, values: Sequence[int], faults: int, cycles: int) -> Answer:
    if not faults:
        return Result(dict(zip(entry.outputs, values, strict=True)), cycles)
    bits = (bit for bit in range(WORD_BITS) if faults >> bit & 1)
    return Refusal([entry.faults[n] if n < len(entry.faults) else f"fault {n}" for n in bits], cycles)


def fitting(info: CoreInfo, name: str, operand: int) -> int:
    """The operand, if a slot can hold it."""
    value, bits = integer(name, operand), WORD_BITS * info.operand_words
    if value < 0:
        raise UnfitOperand(name, "is negative")
    if value >> bits:
        raise UnfitOperand(name, f"has {value.bit_length()} bits, and an operand holds {bits}")
    return value


def accepted(answer: Result[T] | InputError) -> Result[T]:
    if isinstance(answer, InputError):
        raise answer
    return answer


def from_words(words: Sequence[int]) -> int:
    return sum(word << WORD_BITS * index for index, word in enumerate(words))
