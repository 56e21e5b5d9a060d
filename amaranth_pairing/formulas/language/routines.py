"""Routines and counted loops: how a formula tells the compiler what to emit only once.

Arguments and results are values nested in tuples, lists and dataclasses. Anything else in them (a
curve, an integer) is static, and each different one gets its own microcode. Routines and loop bodies
must have no side effects: they run while compiling, not once for each call.
"""

from __future__ import annotations

import dataclasses
import functools
import numbers
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import TypeVar, cast

from .blame import formula_error
from .field import MAX_CYCLES, Field, State, Value

Function = TypeVar("Function", bound=Callable[..., object])


@dataclasses.dataclass(frozen=True)
class Shape:
    """A nest with its values taken out. `kind` is None for a static part."""

    kind: type | None
    parts: tuple[Shape, ...] = ()
    static: Hashable = None

    def fill(self, make: Callable[[type[Value]], Value]) -> object:
        """Rebuild the nest, with `make(kind)` for each value in order."""
        if self.kind is None:
            return self.static
        if issubclass(self.kind, Value):
            return make(self.kind)
        parts = [part.fill(make) for part in self.parts]
        if dataclasses.is_dataclass(self.kind):
            names = (field.name for field in dataclasses.fields(self.kind))
            return self.kind(**dict(zip(names, parts, strict=True)))
        return self.kind(parts) if self.kind in (tuple, list) else self.kind(*parts)


def _parts(nest: object) -> list[object]:
    if isinstance(nest, Mapping) and next(values_of(list(nest.values())), None) is not None:
        raise formula_error("a routine cannot take or return values in a mapping; use a tuple or a dataclass")
    if isinstance(nest, tuple | list):
        return list(nest)
    if dataclasses.is_dataclass(nest) and not isinstance(nest, type):
        return [getattr(nest, field.name) for field in dataclasses.fields(nest)]
    return []


def values_of(nest: object) -> Iterator[Value]:
    if isinstance(nest, Value):
        yield nest
    for part in _parts(nest):
        yield from values_of(part)


def shape_of(nest: object) -> Shape:
    if not isinstance(nest, list) and next(values_of(nest), None) is None:
        return Shape(None, static=nest)
    return Shape(type(nest), tuple(shape_of(part) for part in _parts(nest)))


def is_data(nest: object) -> bool:
    """Whether nothing in it is a function, which could read variables around it, or can be changed."""
    if isinstance(nest, Shape):
        return is_data(nest.static) and all(map(is_data, nest.parts))
    if isinstance(nest, tuple) or (dataclasses.is_dataclass(nest) and isinstance(nest, Hashable)):
        return not callable(nest) and all(map(is_data, _parts(nest)))
    return isinstance(nest, int | str | None)


def name_of(function: Callable[..., object]) -> str:
    return getattr(function, "__name__", "routine").strip("_<>")


def _field_of(nest: object, function: Callable[..., object]) -> Field:
    for value in values_of(nest):
        return value.field
    raise formula_error(f"{name_of(function)} needs at least one field value among its arguments")


def routine(function: Function) -> Function:
    """A decorator: compile `function` once and call it, where a plain function is inlined at every use.

    A call drains the pipeline, so make routines of dozens of products, not of a few. The first
    argument is passed as one block of registers and all others as a second; values that a call
    returned together are passed on without a copy.

    Arguments and results are values, which may be nested in tuples, lists and dataclasses. Anything else
    in them, such as an integer, is fixed while compiling, and each different one gets its own microcode.
    The function must have no side effects, and must get every field value as an argument.
    """
    if not callable(function):
        raise formula_error(f"routine takes a function, not {type(function).__name__}")

    @functools.wraps(function)
    def call(*arguments: object) -> object:
        return _field_of(arguments, function).call(function, arguments)

    return cast(Function, call)


def repeat(count: int, step: Callable[..., State], state: State, *context: object) -> State:
    """Apply `state = step(state, *context)` `count` times, as a counted loop that works in place.

    `count` is a Python integer. `step` is a plain function, under the rules of a `routine`, and all loops
    that name it share its microcode. A Python integer in the state stays that integer, so start a sum from
    `x.field.constant(0)`.
    """
    if not callable(step):
        raise formula_error("repeat takes a count, a function, its state and then its other arguments")
    if not isinstance(count, numbers.Integral):
        raise formula_error(f"a loop count must be a Python integer, not {type(count).__name__}")
    count = int(count)
    if count < 0:
        raise formula_error("a loop count cannot be negative")
    if count > MAX_CYCLES:
        raise formula_error(
            f"a loop count of {count.bit_length()} bits is too large: "
            f"an operation takes at most {MAX_CYCLES:,} cycles"
        )
    return _field_of(state, step).repeat(count, step, state, context) if count else state


def is_compact(nest: object) -> bool:
    """Whether these values are being compiled for a machine with little room for microcode."""
    return any(value.field.compact for value in values_of(nest))


def is_cramped(nest: object) -> bool:
    """Whether these values are being compiled again, to fit a part that their compact form overflows."""
    return any(value.field.cramped for value in values_of(nest))


def has_cheap_additions(nest: object) -> bool:
    """Whether these values are being compiled for a machine on which only products count."""
    return any(value.field.cheap_additions for value in values_of(nest))


def field_of(nest: object) -> Field:
    """That of the values in a nest, which tells what their machine's operations cost."""
    return next(values_of(nest)).field


def shared(function: Function) -> Function:
    """A `routine` on a machine with little room for microcode, and a plain function on any other."""
    return _routine_where(lambda field: field.compact, function)


def shared_to_fit(function: Function) -> Function:
    """A `routine` where `is_cramped`, for code that runs too often to be `shared` otherwise."""
    return _routine_where(lambda field: field.cramped, function)


def _routine_where(applies: Callable[[Field], bool], function: Function) -> Function:
    @functools.wraps(function)
    def call(*arguments: object) -> object:
        field = _field_of(arguments, function)
        return field.call(function, arguments) if applies(field) else function(*arguments)

    return cast(Function, call)


def once(step: Callable[..., State], state: State, *context: object) -> State:
    """`step(state, *context)`. Where microcode is scarce, it shares the code of loops over `step`."""
    return repeat(1, step, state, *context) if _field_of(state, step).compact else step(state, *context)


def in_place(function: Function) -> Function:
    """A `routine` whose result is shaped like its first argument, and replaces it where room is scarce."""
    called = routine(function)

    @functools.wraps(function)
    def call(*arguments: object) -> object:
        return repeat(1, function, *arguments) if is_compact(arguments) else called(*arguments)

    return cast(Function, call)
