"""The driver of a simulated `CoreArray`."""

import contextlib
import itertools
import os
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from amaranth.build import Platform
from amaranth.hdl import Module, ResetInserter, Signal
from amaranth.lib import stream, wiring

from amaranth_pairing._cache import digest, source_digest
from amaranth_pairing._checks import require_integer
from amaranth_pairing.bus.streams import packets
from amaranth_pairing.bus.streams.array import MAX_CORES, CoreArray
from amaranth_pairing.bus.streams.streaming import DEFAULT_PATIENCE
from amaranth_pairing.cores.interface import WORD_BITS, Core, EntryInfo, to_words
from amaranth_pairing.errors import InputError, ToolError
from amaranth_pairing.sim import simulate

from .jobs import Answer, Job, from_words, make_answer
from .operations import Operations


class _Watched(wiring.Component):
    """The array, with a reset and one port that a simulation can wait on."""

    i: stream.Interface
    o: stream.Interface
    clear: Signal
    moves: Signal

    def __init__(self, array: CoreArray) -> None:
        self._array = array
        super().__init__({**packets.job_ports(), "clear": wiring.In(1), "moves": wiring.Out(1)})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        array = self._array
        m.submodules.array = ResetInserter(self.clear)(array)
        wiring.connect(m, wiring.flipped(self.i), array.i)
        wiring.connect(m, array.o, wiring.flipped(self.o))
        m.d.comb += self.moves.eq(self.i.valid & self.i.ready | self.o.valid)
        return m


@dataclass
class _Pending:
    entry: EntryInfo
    operands: list[int]
    answer: Answer | None = None
    tag: int = -1


class ArrayDriver(Operations):
    """Simulates a `~amaranth_pairing.bus.CoreArray` of `cores` cores, and drives it through its streams.

    It has the conventions of `Driver`, and spreads the work over all lanes of all cores. A call that takes
    several starts, such as `pairing_product`, reports the elapsed cycles, transfers included. A stream has no
    abort, so the driver resets the array to wipe the results of `multiply` and `multi_scalar`.

    `engine` and `vcd` are as in `~amaranth_pairing.sim.simulate`.
    """

    def __init__(
        self, core: Core, cores: int, *, engine: str | None = None, vcd: str | os.PathLike[str] | None = None
    ) -> None:
        require_integer("cores", cores, 1, MAX_CORES)
        super().__init__(core)
        self._cores = cores
        sources = source_digest("bus"), Path(__file__).read_bytes()
        key = digest("array", str(cores), core.cache_key, repr(core.info), *sources)
        self._simulation = simulate(lambda: _Watched(CoreArray(core, cores)), engine=engine, key=key, vcd=vcd)
        self._simulation.set("o.ready", 1)
        # Every bank full, and a batch to spare for the results that overtake others.
        self._window = (cores * packets.bank_count(self._info) + 1) * self._info.lanes
        self._longest_silence = 2 * max(e.cycles for e in self._info.entries) + DEFAULT_PATIENCE + 1000
        self._tags = itertools.count()
        self._pending: dict[int, _Pending] = {}
        self._received: list[int] = []
        self._in_step = True

    @property
    def cycles(self) -> int:
        """The clock cycles simulated so far, transfers included."""
        return self._simulation.cycles

    @property
    def cycles_spent(self) -> int:
        """The same as `cycles`."""
        return self.cycles

    @property
    def width(self) -> int:
        return self._cores * self._info.lanes

    def close(self) -> None:
        """End the simulation."""
        self._simulation.close()

    def _compute(self, entry: EntryInfo, jobs: Iterator[Job]) -> Iterator[Answer]:
        under_way: deque[_Pending] = deque()
        for job in jobs:
            if isinstance(job, InputError):
                under_way.append(_Pending(entry, [], job))
            else:
                under_way.append(_Pending(entry, job))
                with self._transfer():
                    self._send(under_way[-1])
            while under_way and (under_way[0].answer is not None or len(under_way) >= self._window):
                yield self._await(under_way.popleft())
        while under_way:
            yield self._await(under_way.popleft())

    @contextlib.contextmanager
    def _keeping_secrets(self) -> Iterator[None]:
        """A stream has no abort, so a reset wipes the results. Jobs that it drops are sent again."""
        try:
            yield
        finally:
            self._in_step = False
            with self._transfer():
                self._simulation.step(self._info.wipe_cycles + packets.longest_result(self._info))

    @contextlib.contextmanager
    def _transfer(self) -> Iterator[None]:
        """Resets the array first if the last transfer was cut short, since half a packet may be left."""
        was_in_step, self._in_step = self._in_step, False
        if not was_in_step:
            self._simulation.set("i.valid", 0)
            self._simulation.set("clear", 1)
            self._simulation.step()
            self._simulation.set("clear", 0)
            self._pending, self._received = {}, []
        yield
        self._in_step = True

    def _send(self, pending: _Pending) -> None:
        pending.tag = next(self._tags) % (1 << packets.TAG.width)
        self._pending[pending.tag] = pending
        words = [pending.entry.number << packets.ENTRY.offset | pending.tag << packets.TAG.offset]
        words += (word for value in pending.operands for word in to_words(value, self._info.operand_words))
        words[-1] |= 1 << packets.BEAT["last"].offset
        self._simulation.set("i.valid", 1)
        for word in words:
            self._simulation.set("i.payload", word)
            while not self._move():
                pass
        self._simulation.set("i.valid", 0)

    def _await(self, pending: _Pending) -> Answer:
        with self._transfer():
            if pending.answer is None and self._pending.get(pending.tag) is not pending:
                self._send(pending)  # a reset has dropped it
            while pending.answer is None:
                self._move()
        return pending.answer

    def _move(self) -> bool:
        """Run until a word has passed on either stream. Returns whether the input was ready."""
        simulation = self._simulation
        if not simulation.run_until("moves", 1, limit=self._longest_silence):
            raise ToolError(f"the simulated array has moved no word for {self._longest_silence:,} cycles")
        ready = simulation.get("i.ready")
        beat = simulation.get("o.payload") if simulation.get("o.valid") else None
        simulation.step()
        if beat is not None:
            last, word = divmod(beat, 1 << WORD_BITS)
            self._received.append(word)
            if last:
                packet, self._received = self._received, []
                self._file(*packet)
        return bool(ready)

    def _file(self, header: int, faults: int, cycles: int, *words: int) -> None:
        pending = self._pending.pop(packets.TAG.extract(header))
        if packets.STATUS.extract(header) != packets.Status.COMPUTED or cycles == 0:
            raise ToolError(f"the simulated array did not start {pending.entry.name}")
        size = self._info.operand_words
        values = [from_words(words[start : start + size]) for start in range(0, len(words), size)]
        pending.answer = make_answer(pending.entry, values, faults, cycles)
