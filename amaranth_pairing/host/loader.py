"""Keeping a programmable core supplied with its program."""

from collections.abc import Iterable

from amaranth_pairing.bus.registers import register_map as regs
from amaranth_pairing.cores.wide.load_plan import LoadPlan, Transfer
from amaranth_pairing.errors import ToolError

from .transport import Transport


class Loader:
    """Segments take the places of the instruction memory in turn, so the oldest one gives way."""

    def __init__(self, transport: Transport, plan: LoadPlan) -> None:
        self._transport, self.plan = transport, plan
        # The segments in memory and their places, oldest first; None if someone else may have moved them.
        self._places: dict[int, int] | None = None

    @property
    def is_paged(self) -> bool:
        """Whether the program is larger than the instruction memory."""
        return self.plan.segments > self.plan.capacity

    def _send(self, transfers: Iterable[Transfer]) -> None:
        for address, words in transfers:
            self._transport.write(regs.LOAD_ADDRESS.address, [address])
            for start in range(0, len(words), regs.LOAD_WORDS):
                self._transport.write(regs.LOAD_BASE, words[start : start + regs.LOAD_WORDS])

    def is_loaded(self) -> bool:
        return self._transport.read(regs.PROGRAM.address, 1) == [self.plan.identity]

    def distrust(self) -> None:
        self._places = None

    def unload(self) -> None:
        """Leave the core with no program, which ends an operation that wants a segment."""
        self._send([self.plan.unload()])

    def load(self) -> None:
        """The core must be idle. It shows the program's identity only if it has lost no word."""
        self._places = None
        self._send(self.plan.whole())
        if not self.is_loaded():
            raise ToolError(f"{self._transport.name} did not take the program; was it reset or aborted?")
        self._places = {number: number for number in self.plan.resident}

    def supply(self) -> None:
        """Load the segment that the core wants, which lets it go on."""
        (wanted,), plan = self._transport.read(regs.SEGMENT.address, 1), self.plan
        places, self._places = self._places, None  # in case this is interrupted
        if places is None or wanted in places:
            places = {}
            self._send([plan.forget()])
        place = len(places)
        if place == plan.capacity:
            oldest = next(iter(places))
            place = places.pop(oldest)
            self._send([plan.forget(oldest, 1)])
        self._send(plan.segment(wanted, place))
        self._places = places | {wanted: place}
