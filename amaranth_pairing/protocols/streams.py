"""Streams of items, in which a refused item keeps its place and spoils no other."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from amaranth_pairing.errors import InputError

from .session import Verdict

T = TypeVar("T")
U = TypeVar("U")
Outcome = Verdict | InputError

# A batch ends after so many times its size in items, even if the host has refused most of them.
_MOST_REFUSED = 8


class Refused(InputError):
    """A refused item's outcome. It is false, so that `if` and `all` cannot take it for valid."""

    def __bool__(self) -> bool:
        return False


def read_each(items: Iterable[T | InputError], read: Callable[[T], U]) -> Iterator[U | InputError]:
    """What `read` makes of each item, or its refusal."""
    for item in items:
        try:
            value = item if isinstance(item, InputError) else read(item)
        except InputError as error:
            value = InputError(str(error))  # without the traceback, which holds the item
        yield value


def for_the_rest(
    values: Sequence[T | InputError], step: Callable[[list[T]], Iterable[U]]
) -> Iterator[U | InputError]:
    """The results of `step` for the values that are not refusals, with the refusals back in their places."""
    rest = [value for value in values if not isinstance(value, InputError)]
    results = iter(step(rest) if rest else ())
    for value in values:
        yield value if isinstance(value, InputError) else next(results)


def in_batches(
    values: Iterable[T | InputError], size: int, check: Callable[[list[T]], Iterable[Outcome]]
) -> Iterator[Outcome]:
    """An outcome for each value, from `check` on `size` of them at a time. It holds one batch at most.

    If `values` raises an exception, the outcomes of the values before it come first.
    """
    source, has_more = iter(values), True
    while has_more:
        batch: list[T | InputError] = []
        try:
            has_more = _fill(batch, source, size)
        except Exception:
            yield from map(_false_if_refused, for_the_rest(batch, check))
            raise
        yield from map(_false_if_refused, for_the_rest(batch, check))


def _false_if_refused(outcome: Outcome) -> Outcome:
    return Refused(str(outcome)) if isinstance(outcome, InputError) else outcome


def _fill(batch: list[T | InputError], source: Iterator[T | InputError], size: int) -> bool:
    """Returns whether the source may have more."""
    waiting = 0
    for value in source:
        batch.append(value)
        waiting += not isinstance(value, InputError)
        if waiting in (0, size) or len(batch) == _MOST_REFUSED * size:
            return True
    return False


def parts_of(item: object, *names: str) -> Sequence[object]:
    """Of an item that a caller gives as a tuple."""
    if not isinstance(item, tuple | list) or len(item) != len(names):
        raise InputError(f"an item must be a tuple of {', '.join(names[:-1])} and {names[-1]}")
    return item
