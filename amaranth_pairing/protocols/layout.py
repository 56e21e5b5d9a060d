"""Numbers and points as runs of bytes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.language.layout import integer, sequence
from amaranth_pairing.host.points import Point, check_group

# A coordinate of BLS12-381.
FIELD_BYTES = 48
# Ethereum's.
WORD_BYTES = 32


def split(data: bytes, size: int) -> list[bytes]:
    return [data[start : start + size] for start in range(0, len(data), size)]


def unpack(data: bytes, size: int) -> tuple[int, ...]:
    """Big-endian numbers of `size` bytes each."""
    return tuple(int.from_bytes(part) for part in split(data, size))


def pack(numbers: Iterable[int], size: int) -> bytes:
    return b"".join(number.to_bytes(size) for number in numbers)


def swap_halves(numbers: Sequence[int]) -> tuple[int, ...]:
    """Fp2 values with the imaginary half first in place of the real one, or the other way round."""
    return tuple(numbers[n ^ 1] for n in range(len(numbers)))


def reduced(what: str, numbers: Sequence[int], count: int, p: int) -> tuple[int, ...]:
    """A caller's numbers, on their way to bytes or to a library that would reduce them silently."""
    if len(sequence(what, numbers)) != count:
        raise InputError(f"{what} must be {count} numbers, not {len(numbers)}")
    values = tuple(integer(f"each number of {what}", number) for number in numbers)
    if not all(0 <= value < p for value in values):
        raise InputError(f"{what} has a number that is negative or not below p")
    return values


def reduced_point(group: int, point: Point, p: int) -> tuple[int, ...] | None:
    check_group(group)
    return None if point is None else reduced(f"a point of G{group}", point, 2 * group, p)


@dataclass(frozen=True)
class Encoding:
    """Big-endian coordinates of `size` bytes each, of which the last `used` count. Zeros are infinity."""

    curve: str
    size: int
    used: int
    imaginary_first: bool = False

    def point_bytes(self, group: int) -> int:
        return 2 * group * self.size

    def numbers(self, field: str, data: bytes) -> tuple[int, ...]:
        numbers = unpack(data, self.size)
        if any(number >> 8 * self.used for number in numbers):
            raise InputError(f"{field} has a coordinate whose top {self.size - self.used} bytes are not zero")
        return numbers

    def decode(self, field: str, data: bytes) -> tuple[int, ...] | None:
        if not any(numbers := self.numbers(field, data)):
            return None
        return swap_halves(numbers) if self.imaginary_first and len(numbers) == 4 else numbers

    def encode(self, group: int, point: Point) -> bytes:
        # No contract puts out a point of G2 with the imaginary half first.
        return bytes(self.point_bytes(group)) if point is None else pack(point, self.size)


EIP_197 = Encoding("bn254", WORD_BYTES, WORD_BYTES, imaginary_first=True)
EIP_2537 = Encoding("bls12-381", 2 * WORD_BYTES, FIELD_BYTES)
