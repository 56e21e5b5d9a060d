"""What a formula needs to be written once for Fp, Fp2 and Fp4, and choices between whole nests of values."""

import functools
from collections.abc import Iterable, Sequence
from typing import Protocol, Self, TypeVar, cast

from amaranth_pairing.curves.tower import Flat

from .blame import formula_error
from .field import Element, Flag
from .routines import shape_of, values_of


class TowerElement(Protocol):
    """An element of Fp, Fp2 or Fp4: what a point's coordinates are."""

    def __add__(self, other: Self | Element | int, /) -> Self: ...
    def __sub__(self, other: Self | Element | int, /) -> Self: ...
    def __neg__(self) -> Self: ...
    def __mul__(self, other: Self | Element | int, /) -> Self: ...
    def square(self) -> Self: ...
    def inverse(self) -> Self: ...
    def times_constant(self, constant: Flat, /) -> Self: ...
    def is_zero(self) -> Flag: ...


F = TypeVar("F", bound=TowerElement)
Nest = TypeVar("Nest")
# An integer, or the coefficients of an element of Fp2 or Fp4.
Constant = int | Flat


def elements_in(nest: object) -> list[Element]:
    """The elements in tuples, lists and dataclasses, in order."""
    return [value for value in values_of(nest) if isinstance(value, Element)]


def shaped_like(nest: Nest, elements: Iterable[Element]) -> Nest:
    """The nest with these elements in place of its own."""
    remaining = iter(elements)
    return cast(Nest, shape_of(nest).fill(lambda _: next(remaining)))


def constant_like(x: Nest, value: Constant) -> Nest:
    """A constant of the field that x belongs to."""
    first, *rest = elements_in(x)
    coefficients = (value,) + (0,) * len(rest) if isinstance(value, int) else value
    if len(coefficients) != 1 + len(rest):
        raise formula_error(f"a constant of {len(coefficients)} numbers is no {type(x).__name__}")
    return shaped_like(x, map(first.field.constant, coefficients))


def times_constant(x: F, value: Constant) -> F:
    return x * value if isinstance(value, int) else x.times_constant(value)


def all_set(flags: Iterable[Flag]) -> Flag:
    return functools.reduce(Flag.__and__, flags)


def all_zero(nest: object) -> Flag:
    return all_set(element.is_zero() for element in elements_in(nest))


def kept_or_one(value: Nest, kept: Flag) -> Nest:
    """An element of Fp or an extension field if `kept` is set, and else 1."""
    first, *rest = elements_in(value)
    return shaped_like(value, [kept.select(first, 1), *(e.masked(kept) for e in rest)])


def pick(flags: Sequence[Flag], nests: Sequence[Nest]) -> Nest:
    """The nest of elements whose flag is set. At most one may be; with none, every element is 0."""

    def total(terms: Sequence[Element]) -> Element:  # as a tree, since each addition waits for its operands
        half = len(terms) // 2
        return total(terms[:half]) + total(terms[half:]) if half else terms[0]

    rows = [[e.masked(flag) for e in elements_in(nest)] for flag, nest in zip(flags, nests, strict=True)]
    return shaped_like(nests[0], map(total, zip(*rows, strict=True)))


def select(flag: Flag, if_set: Nest, if_clear: Nest) -> Nest:
    """`Flag.select` for points, elements of an extension field, and tuples or lists of them."""
    kinds = {type(value) for value in values_of(if_set)}
    if not isinstance(flag, Flag) or kinds != {Element} or shape_of(if_set) != shape_of(if_clear):
        raise formula_error("select takes a flag and two values of one kind, which hold no flags or integers")
    return pick([flag, ~flag], [if_set, if_clear])
