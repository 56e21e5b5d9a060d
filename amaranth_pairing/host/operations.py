"""What a driver can compute, whether on one core or on an array."""

from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Self, TypeVar

from amaranth_pairing._fields import naming
from amaranth_pairing.cores.interface import Core, EntryInfo
from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.entries.products import IN_SECOND_PAIR, PAIR_SUFFIXES
from amaranth_pairing.formulas.language.layout import Layout, Operand, point_operands
from amaranth_pairing.formulas.language.program import Refusal

from .groups import GroupOperations
from .jobs import Answer, Job, Result, UnfitOperand, accepted, fitting
from .points import POINT_NAMES, Point, coordinates_of, point_refusal

Case = TypeVar("Case")
Pair = tuple[Point, Point]
Coefficients = tuple[int, ...]
_Numbered = tuple[int, Pair]

# The most pairs in one product. The host holds the list, and the cores get it a chunk at a time.
MAX_PAIRS = 65_536


class Operations(GroupOperations):
    """A subclass moves the jobs."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self._info = core.info

    def run(self, entry: str, operands: Mapping[str, Operand]) -> Result[dict[str, Operand]]:
        """Run any entry point of `core.info.entries` on named operands, and return its named results.

        Each is an integer. In your own program it may also be a list, a point or a pairing value.

        Raises
        ------
        UsageError
            The core has no such entry point, or the names are not exactly those of its operands.
        InputError
            An operand is negative or too wide for its slot, or the core refused the input.
        ToolError
            The hardware failed or could not be reached.
        """
        (answer,) = self.run_many(entry, [operands])
        return accepted(answer)

    def run_many(
        self, entry: str, cases: Iterable[Mapping[str, Operand] | InputError]
    ) -> Iterator[Result[dict[str, Operand]] | InputError]:
        """`run` for each case, in order, on all lanes.

        It reads only as far ahead as the hardware holds, so memory does not grow with the input. A refused
        case yields its `InputError` in place of a result, and does not stop the others; tell them apart with
        `isinstance`. If `cases` raises an exception, the results of the cases before it come first.

        You may use the driver between two results. A `Driver` then computes the interrupted batch again.
        It runs an entry point with secret operands one batch at a time, and wipes the core after each.
        """
        found = self._info.entry(entry)
        operands, results = (Layout(slots, self._info.modulus) for slots in (found.inputs, found.outputs))
        answers = self._answers(found, cases, lambda case: operands.spread(entry, case))
        return (
            Result(results.gather(answer.value), answer.cycles) if isinstance(answer, Result) else answer
            for _, answer in answers
        )

    def pairing(
        self, P: Point, Q: Point, *, trusted: bool = False, kind: str = "pairing"
    ) -> Result[Coefficients]:
        """The coefficients of the optimal ate pairing e(P, Q): 8, 12 or 24 of them, depending on the curve.

        The core checks that the coordinates are below p, and that the points are on their curves and in
        G1 and G2.

        Parameters
        ----------
        P
            (x, y), or None for the point at infinity.
        Q
            (x0, x1, y0, y1), or None. On BLS24 it is (x0, x1, x2, x3, y0, y1, y2, y3).
        trusted
            Check only that the coordinates are below p.
        kind
            Another pairing that the core has, such as "tate" on `programmable`; see docs/curves.md.
        """
        (answer,) = self.pairings([(P, Q)], trusted=trusted, kind=kind)
        return accepted(answer)

    def pairings(
        self, pairs: Iterable[Pair | InputError], *, trusted: bool = False, kind: str = "pairing"
    ) -> Iterator[Result[Coefficients] | InputError]:
        """`pairing` for each (P, Q), as in `run_many`.

        An `InputError` among the pairs, such as a parser's, keeps its place among the results.
        """
        entry = self._info.entry(f"{kind}-trusted" if trusted else kind)
        answers = self._answers(entry, pairs, lambda pair: _pair_operands(entry, pair))
        return (self._pair_answer(pair, answer) for pair, answer in answers)

    def pairing_product(self, pairs: Iterable[Pair], *, trusted: bool = False) -> Result[Coefficients]:
        """The product of e(P, Q) over the pairs, with one final exponentiation. An empty list gives 1.

        Points are checked as by `pairing`. A pair with a point at infinity counts as 1, but its other point
        is still checked. The cycles depend only on the number of pairs.

        The whole list is read first, so one that is too long or malformed is refused before the core starts.
        It then goes to the core in chunks of two pairs per lane, which share their squarings. A pair runs
        alone if it is left over, if there is a lane for each remaining pair, or if the core lacks
        ``product-pairs``.

        Raises
        ------
        InputError
            A pair was refused, as in ``pair 3: Q is outside G2``, or there are more than 65,536 pairs.
        """
        suffix = "-trusted" if trusted else ""
        single = self._info.entry("product-pair" + suffix)
        numbered = self._numbered_pairs(single, pairs)
        began = self.cycles_spent
        # Two pairs to a lane share their squarings. The rest take a lane each, where there are enough.
        rest = len(numbered) % (2 * self.width)
        shared = len(numbered) - (rest if rest <= self.width else rest % 2)
        partials: list[Coefficients] = []
        if self.has_entry("product-pairs" + suffix):
            twos = (numbered[n : n + 2] for n in range(0, shared, 2))
            self._multiply_in(partials, self._info.entry("product-pairs" + suffix), twos)
            numbered = numbered[shared:]
        self._multiply_in(partials, single, ([pair] for pair in numbered))
        [product] = self._each(self._info.entry("product-finish"), [self._joined(partials) or _one(single)])
        return Result(product, self.cycles_spent - began)

    def pairing_check(self, pairs: Iterable[Pair], *, trusted: bool = False) -> Result[bool]:
        """Whether `pairing_product` is 1, as it is for an empty list. It raises the same errors."""
        product = self.pairing_product(pairs, trusted=trusted)
        return Result(product.value == _one(self._info.entry("product-finish")), product.cycles)

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def _compute(self, entry: EntryInfo, jobs: Iterator[Job]) -> Iterator[Answer]:
        """An answer for each job, in order."""

    @property
    def width(self) -> int:
        """How many cases run at once, on all lanes of all cores."""
        return self._info.lanes

    def has_entry(self, name: str) -> bool:
        """Whether the core has an entry point of this name."""
        return any(entry.name == name for entry in self._info.entries)

    def _numbered_pairs(self, entry: EntryInfo, pairs: Iterable[Pair | InputError]) -> list[_Numbered]:
        """The whole list, so that one that is too long or malformed costs the core no time."""
        too_many = InputError(f"a product takes at most {MAX_PAIRS:,} pairs")
        if isinstance(pairs, Sized) and len(pairs) > MAX_PAIRS:
            raise InputError(f"{too_many}, not {len(pairs):,}")
        numbered = []
        for number, pair in enumerate(pairs, start=1):
            if number > MAX_PAIRS:
                raise too_many
            with naming(f"pair {number}"):
                if isinstance(pair, InputError):
                    raise pair
                operands = _pair_operands(entry, pair)
            try:
                for slot, operand in operands.items():
                    fitting(self._info, slot, operand)
            except UnfitOperand as error:
                raise self._pair_refusal(pair, error, f"pair {number}") from None
            P, Q = (None if point is None else tuple(point) for point in pair)
            numbered.append((number, (P, Q)))
        return numbered

    def _multiply_in(
        self, partials: list[Coefficients], entry: EntryInfo, chunks: Iterable[list[_Numbered]]
    ) -> None:
        """A partial product that comes back goes out again with a later chunk, so there are only a few."""

        def operands(chunk: list[_Numbered]) -> dict[str, int]:
            partial = partials.pop() if partials else _one(entry)
            named = {f"f{n}": coefficient for n, coefficient in enumerate(partial)}
            for suffix, (_, pair) in zip(PAIR_SUFFIXES, chunk, strict=False):
                named |= _pair_operands(entry, pair, suffix)
            return named

        # A core that cannot join partial products keeps to one, so each chunk waits for the one before.
        for stream in [chunks] if self.has_entry("product-join") else ([chunk] for chunk in chunks):
            for chunk, answer in self._answers(entry, stream, operands):
                if isinstance(answer, Refusal) and not isinstance(chunk, InputError):
                    number, pair = chunk[1 if IN_SECOND_PAIR in answer.reasons else 0]
                    raise self._pair_refusal(pair, answer, f"pair {number}")
                partials.append(tuple(accepted(answer).value.values()))

    def _joined(self, partials: list[Coefficients]) -> Coefficients | None:
        """The product of the partial products, if there are any. They go in twos, so that all lanes work."""
        while len(partials) > 1:
            twos = [partials.pop() + partials.pop() for _ in range(len(partials) // 2)]
            partials += self._each(self._info.entry("product-join"), twos)
        return partials[0] if partials else None

    def _job(self, entry: EntryInfo, operands: Mapping[str, int]) -> list[int]:
        return [fitting(self._info, slot, operands[slot]) for slot in entry.inputs]

    def _run_slots(self, entry: EntryInfo, cases: Iterable[Mapping[str, int]]) -> Iterator[Answer]:
        return (answer for _, answer in self._answers(entry, cases, lambda case: case))

    def _answers(
        self,
        entry: EntryInfo,
        cases: Iterable[Case | InputError],
        operands_of: Callable[[Case], Mapping[str, int]],
    ) -> Iterator[tuple[Case | InputError, Answer]]:
        """Each case with its answer. An error among the cases, such as a parser's, is its own answer."""
        under_way: deque[Case | InputError] = deque()
        failures: list[Exception] = []

        def jobs() -> Iterator[Job]:
            try:
                for case in cases:
                    try:
                        job = case if isinstance(case, InputError) else self._job(entry, operands_of(case))
                    except InputError as error:
                        job = error
                    under_way.append(case)
                    yield job
            except Exception as error:
                failures.append(error)

        for answer in self._compute(entry, jobs()):
            yield under_way.popleft(), answer
        if failures:
            raise failures[0]

    def _pair_answer(self, pair: Pair | InputError, answer: Answer) -> Result[Coefficients] | InputError:
        if isinstance(answer, Result):
            return Result(tuple(answer.value.values()), answer.cycles)
        if isinstance(answer, Refusal | UnfitOperand) and not isinstance(pair, InputError):
            return self._pair_refusal(pair, answer)
        return answer  # no hint fits what is not even two points

    def _pair_refusal(self, pair: Pair, error: Refusal | UnfitOperand, place: str = "") -> InputError:
        return point_refusal(self.core, error, dict(zip(POINT_NAMES, pair, strict=True)), place)


def _pair_operands(entry: EntryInfo, pair: Pair, suffix: str = "") -> dict[str, int]:
    try:
        P, Q = pair
    except (TypeError, ValueError):
        raise InputError("a pair must be two points, (P, Q)") from None
    p_operands = point_operands(f"P{suffix}", coordinates_of(entry, "P"), P)
    q_operands = point_operands(f"Q{suffix}", coordinates_of(entry, "Q"), Q)
    return p_operands | q_operands


def _one(entry: EntryInfo) -> Coefficients:
    return (1,) + (0,) * (len(entry.outputs) - 1)
