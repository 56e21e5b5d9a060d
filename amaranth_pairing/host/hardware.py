"""A core's registers as the host uses them: the identity check, slots, waiting and wiping."""

import contextlib
import secrets
from collections.abc import Iterator, Sequence

from amaranth_pairing.bus.registers import register_map as regs
from amaranth_pairing.cores.interface import WORD_BITS, CoreInfo, EntryInfo, to_words
from amaranth_pairing.errors import ToolError

from .loader import Loader
from .pacing import Pacer
from .transport import Access, Read, RemoteTransport, Replies, Transport, Write, transfer

_COUNTER_RANGE = 1 << WORD_BITS
# More than the slowest multiplier takes cycles, and a poll takes several.
_DRAIN_POLLS = 1 << 15
_LAST_TAG = regs.PACKET_TAG - 1
# So many polls of a wait carry what is to follow it. The first may be early, while the clock is unknown.
_HOPEFUL_POLLS = 2


def _span(first: regs.Register, last: regs.Register) -> Read:
    return Read(first.address, last.address - first.address + 1)


_POLL = _span(regs.STATUS, regs.CYCLES)
# It must follow the reads of the results, and its reply goes to `Hardware.check_end`.
END = _span(regs.FAULTS, regs.SCRATCH)


class Hardware:
    """The far end of `transport`, which must be the core that `info` describes."""

    def __init__(self, info: CoreInfo, transport: Transport) -> None:
        self.info, self.transport = info, transport
        self.loader: Loader | None = None  # on a core that loads its program
        self.operations_begun = 0
        self.busy_cycles = 0  # of all the batches that have been run
        self._tag = 1 + secrets.randbelow(_LAST_TAG)
        self._wipe_is_due = False
        self._remote = transport if isinstance(transport, RemoteTransport) else None
        self._pacer = Pacer()

    def check_identity(self) -> None:
        name = self.transport.name
        magic, version, low, high = self.read(regs.MAGIC, regs.VERSION, regs.IDENTITY_LOW, regs.IDENTITY_HIGH)
        if magic != regs.MAP_MAGIC:
            raise ToolError(f"{name} is not an amaranth-pairing core: its MAGIC register holds {magic:#010x}")
        if version != regs.MAP_VERSION:
            raise ToolError(
                f"{name} has version {version} of the register map, and this driver version "
                f"{regs.MAP_VERSION}; rebuild the bitstream"
            )
        if (identity := high << WORD_BITS | low) != self.info.identity:
            raise ToolError(
                f"{name} holds other hardware (identity {identity:016x}) than this {self.info.name} core "
                f"({self.info.identity:016x}); give the core, curve and target that it was built with, "
                "or rebuild the bitstream"
            )

    def begin(self, operands: Sequence[Access] = ()) -> None:
        """Wait until the core is idle and has our program. Write a tag that a reset clears, and operands."""
        # A busy core ignores writes, and an interrupted program may have left anything running.
        longest_entry = max(entry.cycles for entry in self.info.entries)
        longest = max(longest_entry, self.queue_cycles, self.info.wipe_cycles)
        self.operations_begun += 1
        if self.loader:
            # Which slots keep secrets depends on the program, so no operand goes ahead of this check.
            self._ensure_program(self.loader, longest)
            self.transfer([self._new_tag(), *operands])
        else:
            self._when_idle(longest, [self._new_tag(), *operands], own=False)

    def _ensure_program(self, loader: Loader, longest: int) -> None:
        checks = [Read(regs.SCRATCH.address, 1), Read(regs.PROGRAM.address, 1)]
        _, ([scratch], [program]) = self._when_idle(longest, checks, own=False)
        if regs.TAG.extract(scratch) != self._tag:
            loader.distrust()
        if program != loader.plan.identity:
            # This wipes any secret operand of the program before, and a busy core takes no words.
            loader.unload()
            self.wait(self.info.wipe_cycles, own=False)
            loader.load()

    def _new_tag(self) -> Write:
        self._tag = self._tag % _LAST_TAG + 1
        return Write(regs.SCRATCH.address, [self._tag << regs.TAG.offset])

    def has_our_tag(self) -> bool:
        """Whether no reset, abort or other driver has come since `begin`."""
        return self.read(regs.SCRATCH) == [self._tag << regs.TAG.offset]

    def start(self, entry: EntryInfo, bank: int) -> None:
        self.transport.write(regs.CONTROL.address, [regs.start_word(entry.number, bank)])
        if entry.random_words:
            # The core drops a word that happens to be 0, so it gets a few to spare.
            self._supply_randomness(entry.random_words + self.info.operand_words)
        self._pacer.start()

    def _supply_randomness(self, words: int) -> None:
        for sent in range(0, words, regs.RANDOM_WORDS):
            burst = [secrets.randbits(WORD_BITS) for _ in range(min(words - sent, regs.RANDOM_WORDS))]
            self.transport.write(regs.RANDOM_BASE, burst)

    def finish(self, entry: EntryInfo, reads: Sequence[Access] = ()) -> tuple[int, Replies]:
        """Wait for the run that `start` began, and then make `reads`. Returns `CYCLES` and their replies."""
        # A program that is loaded in pieces may stop for one at any time, so it cannot be slept through.
        is_paged = self.loader is not None and self.loader.is_paged
        cycles, replies = self._when_idle(entry.cycles, reads, own=True, paced=not is_paged)
        self.busy_cycles += cycles
        return cycles, replies

    def check_end(self, operation: str, reply: Sequence[int]) -> tuple[int, int]:
        """Check the tag in the reply to `END`. Returns `FAULTS` and `CYCLES`."""
        faults, cycles, scratch = reply
        if regs.TAG.extract(scratch) != self._tag:
            raise self._disturbed(operation)
        return faults, cycles

    def _disturbed(self, operation: str) -> ToolError:
        # A count that a reset had cleared may have passed for a very slow clock.
        self._pacer = Pacer()
        return ToolError(
            f"{self.transport.name} was reset, aborted or used by another program during {operation}"
        )

    def abort(self) -> None:
        """Stop the core, and wait while it wipes what secrets have left."""
        self.operations_begun += 1
        # Our own abort moves no segment, so the loader may go on trusting what it knows.
        keeps_tag = self.loader is not None and self.has_our_tag()
        self.transport.write(regs.CONTROL.address, [1 << regs.ABORT.offset])
        self.wait(self.info.wipe_cycles, own=False)
        if keeps_tag:
            self.transfer([self._new_tag()])

    @contextlib.contextmanager
    def keeping_secrets(self) -> Iterator[None]:
        """The core holds nothing of this block afterwards, results included, however it ends.

        Only the outermost of nested blocks wipes, so none may stay open while the caller's code runs.
        """
        if self._wipe_is_due:
            yield
            return
        # The core may have been left waiting for randomness, or with its slots open to the queue.
        self.abort()
        self._wipe_is_due = True
        try:
            yield
        except BaseException:
            with contextlib.suppress(ToolError):
                self.abort()
            raise
        else:
            self.abort()
        finally:
            self._wipe_is_due = False

    @property
    def queue_cycles(self) -> int:
        """Enough to empty a full queue: no instruction takes two cycles for each bit of a register."""
        return (self.info.queue_depth + 1) * 2 * WORD_BITS * self.info.operand_words

    def wait(self, expected: int, *, own: bool = True) -> int:
        """Wait until the core is idle, and return `CYCLES`. The limit is in cycles, so any clock will do.

        If it wants a segment, an operation of our `own` gets it, and any other is ended.
        """
        cycles, _ = self._when_idle(expected, (), own=own)
        return cycles

    def _when_idle(
        self, expected: int, accesses: Sequence[Access], *, own: bool, paced: bool = False
    ) -> tuple[int, Replies]:
        """`wait`, and then make `accesses`. A `paced` wait is for a run of about `expected` cycles.

        To save a round trip, the accesses go with the first polls. If the core was busy, they are made again.
        """
        # Someone else's program may take any time.
        limit = min(2 * expected + 1000 if own or not self.loader else _COUNTER_RANGE, _COUNTER_RANGE - 2)
        first, previous, served, patience = None, -1, -1, 0
        hopeful_polls = _HOPEFUL_POLLS if self._remote else 0
        paced_link = self._remote if paced else None
        while True:
            if paced_link:
                self._pacer.sleep_until(expected)
            carried = accesses if hopeful_polls > 0 else ()
            hopeful_polls -= 1
            (status, _, cycles), *replies = self.transfer([_POLL, *carried])
            if not regs.BUSY.extract(status):
                return cycles, replies if carried else self.transfer(accesses)
            first = cycles if first is None else first
            waited = (cycles - first) % _COUNTER_RANGE
            wants = self.loader is not None and regs.WANTS_SEGMENT.extract(status)
            # The count stands still from when the core lacks a segment, a while before it asks for it.
            patience = _DRAIN_POLLS if waited != previous else patience - 1
            draining = self.loader and regs.STARVED.extract(status) and patience and waited != served
            if not (previous < waited <= limit or (draining and previous == waited)):
                # After a reset the count starts again, and a wipe keeps the core busy.
                if own and not self.has_our_tag():
                    raise self._disturbed("the operation")
                raise ToolError(
                    f"{self.transport.name} is still busy after {waited:,} cycles, where {expected:,} "
                    "should do; reset it"
                )
            previous = waited
            if self.loader and wants:
                (self.loader.supply if own else self.loader.unload)()
                served = waited
            if paced_link and cycles < expected:
                self._pacer.learn(cycles, paced_link.latency)
            else:
                self.transport.pause(limit - waited)

    def transfer(self, accesses: Sequence[Access]) -> Replies:
        return transfer(self.transport, accesses)

    def read(self, *registers: regs.Register) -> list[int]:
        """These registers, given in address order, in one burst."""
        words = self.transport.read(*_span(registers[0], registers[-1]))
        return [words[register.address - registers[0].address] for register in registers]

    def selecting(self, lane: int, bank: int) -> list[Access]:
        """What chooses whose slots are read and written."""
        return [Write(regs.SELECT.address, [regs.select_word(lane, bank)])] if self.info.lanes > 1 else []

    def reading(self, slot: int) -> Read:
        return Read(regs.slot_address(slot), self.info.operand_words)

    def writing(self, slot: int, value: int) -> Write:
        return Write(regs.slot_address(slot), to_words(value, self.info.operand_words))
