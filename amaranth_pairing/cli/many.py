"""`verify --many`: a line of JSON in, and a line with its verdict out, for each item."""

import argparse
import contextlib
import itertools
import threading
from collections import Counter
from collections.abc import Callable, Iterator

from amaranth_pairing._tools import progress
from amaranth_pairing.errors import InputError
from amaranth_pairing.host.operations import Operations
from amaranth_pairing.protocols.streams import Outcome

from .files import read_lines, source_name
from .protocol_options import driver_for

# Parsed JSON, or the `InputError` of a line that is none.
Items = Iterator[object]

_PROGRESS_SECONDS = 5


def verify_many(
    options: argparse.Namespace,
    curve: str,
    needs: tuple[str, ...],
    outcomes_of: Callable[[Operations, Items], Iterator[Outcome]],
) -> int:
    """Print each outcome as it comes. Returns the exit status, or raises `InputError` if any was refused."""
    name, items = source_name(options.many), read_lines(options.many)
    # Exit status 0 would say that all is well.
    if not (first := list(itertools.islice(items, 1))):
        raise InputError(f"{name}: it has no items")
    counts = Counter(valid=0, invalid=0, refused=0)

    with driver_for(options, curve, needs, options.cores) as driver:

        def news() -> str:
            so_far = ", ".join(f"{count:,} {word}" for word, count in counts.items())
            return f"{name}: {so_far} so far, in {driver.cycles_spent:,} cycles"

        with _telling(news):
            for outcome in outcomes_of(driver, itertools.chain(first, items)):
                if isinstance(outcome, InputError):
                    word, cause = "refused", ": " + " ".join(str(outcome).splitlines())
                else:
                    word, cause = "valid" if outcome else "invalid", ""
                counts[word] += 1
                print(word + cause, flush=True)
    if counts["refused"]:
        raise InputError(f"{name}: refused {counts['refused']:,} of {counts.total():,} items")
    return 1 if counts["invalid"] else 0


@contextlib.contextmanager
def _telling(news: Callable[[], str]) -> Iterator[None]:
    """From a thread, since a batch may run for minutes before it has a verdict."""
    done = threading.Event()

    def tell() -> None:
        while not done.wait(_PROGRESS_SECONDS):
            progress(news())

    thread = threading.Thread(target=tell, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
