"""Running any number of jobs through the register map, a batch of lanes at a time."""

import itertools
from collections.abc import Iterator

from amaranth_pairing.bus.registers import register_map as regs
from amaranth_pairing.bus.streams.packets import FAULT_SLOT
from amaranth_pairing.cores.interface import EntryInfo
from amaranth_pairing.errors import InputError, ToolError, UsageError

from .hardware import END, Hardware
from .jobs import Answer, Job, from_words, make_answer
from .transport import Access, Read, Replies


class BatchRun:
    """A job that the host has refused keeps its lane, so that no more than two batches are ever held."""

    def __init__(self, hardware: Hardware, entry: EntryInfo) -> None:
        self._hardware, self._entry = hardware, entry
        self._lanes = hardware.info.lanes
        self._turn = 0  # which of the hardware's operations is this one

    def answers(self, jobs: Iterator[Job]) -> Iterator[Answer]:
        batches = iter(lambda: list(itertools.islice(jobs, self._lanes)), [])
        if self._entry.secrets or self._hardware.info.holds_secrets:
            return self._wiping(batches)
        return self._overlapped(batches) if self._lanes > 1 else self._in_turn(batches)

    def _in_turn(self, batches: Iterator[list[Job]]) -> Iterator[Answer]:
        for batch in batches:
            yield from self._run(batch)

    def _wiping(self, batches: Iterator[list[Job]]) -> Iterator[Answer]:
        """The core is clean whenever the caller has a result, so it may stop asking at any point."""
        for batch in batches:
            with self._hardware.keeping_secrets():
                answers = self._run(batch)
            yield from answers

    def _run(self, batch: list[Job]) -> list[Answer]:
        self._launch(batch, 0)
        return self._collect(batch, 0)

    def _overlapped(self, batches: Iterator[list[Job]]) -> Iterator[Answer]:
        running, bank = next(batches, []), 0
        self._launch(running, bank)
        while running:
            following = next(batches, [])
            if self._turn != self._hardware.operations_begun:
                # The caller has used the driver between two results, which overwrote this batch.
                self._launch(running, bank)
            if _has_work(following):
                yield from self._hand_over(running, bank, following)
            else:
                yield from self._collect(running, bank)
            running, bank = following, 1 - bank

    def _launch(self, batch: list[Job], bank: int) -> None:
        if self._hardware.loader and not any(entry is self._entry for entry in self._hardware.info.entries):
            raise UsageError(f"another program was loaded before all cases of {self._entry.name} had run")
        self._hardware.begin(self._writes(batch, bank))
        self._turn = self._hardware.operations_begun
        if _has_work(batch):
            self._hardware.start(self._entry, bank)

    def _collect(self, batch: list[Job], bank: int) -> list[Answer]:
        if not _has_work(batch):
            return _refusals(batch)
        cycles, replies = self._hardware.finish(self._entry, self._reads(batch, bank))
        return self._answers(batch, cycles, replies)

    def _hand_over(self, running: list[Job], bank: int, following: list[Job]) -> list[Answer]:
        """As `_collect`, but `following` loads before the results are ready, and runs while they are read."""
        hardware = self._hardware
        hardware.transfer(self._writes(following, 1 - bank))
        if not _has_work(running):
            hardware.start(self._entry, 1 - bank)
            return _refusals(running)
        cycles, _ = hardware.finish(self._entry)
        hardware.start(self._entry, 1 - bank)
        return self._answers(running, cycles, hardware.transfer(self._reads(running, bank)))

    def _writes(self, batch: list[Job], bank: int) -> list[Access]:
        accesses: list[Access] = []
        for lane, job in enumerate(batch):
            if not isinstance(job, InputError):
                operands = zip(self._entry.inputs.values(), job, strict=True)
                accesses += self._hardware.selecting(lane, bank)
                accesses += [self._hardware.writing(slot, value) for slot, value in operands]
        return accesses

    def _reads(self, batch: list[Job], bank: int) -> list[Access]:
        accesses: list[Access] = []
        for lane, job in enumerate(batch):
            if not isinstance(job, InputError):
                accesses += self._hardware.selecting(lane, bank)
                if self._lanes > 1:
                    accesses.append(Read(regs.slot_address(FAULT_SLOT), 1))
                accesses += [self._hardware.reading(slot) for slot in self._entry.outputs.values()]
        return [*accesses, END]

    def _answers(self, batch: list[Job], cycles: int, replies: Replies) -> list[Answer]:
        """Make sense of the replies to `_reads`."""
        hardware, entry = self._hardware, self._entry
        *slots, end = replies
        faults, _ = hardware.check_end(entry.name, end)
        # On a core that holds secrets, the last fault stands from an abort until the next start.
        if cycles == 0 or (hardware.info.holds_secrets and faults >> len(entry.faults) - 1):
            raise ToolError(f"{hardware.transport.name} did not start {entry.name}")
        numbers = (from_words(words) for words in slots if words)  # a write to SELECT has no words

        def next_answer() -> Answer:
            lane_faults = next(numbers) if self._lanes > 1 else faults
            return make_answer(entry, [next(numbers) for _ in entry.outputs], lane_faults, cycles)

        return [job if isinstance(job, InputError) else next_answer() for job in batch]


def _refusals(batch: list[Job]) -> list[Answer]:
    return [job for job in batch if isinstance(job, InputError)]


def _has_work(batch: list[Job]) -> bool:
    return not all(isinstance(job, InputError) for job in batch)
