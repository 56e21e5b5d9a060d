"""Steps through the words of an entry point's operands or results."""

from collections.abc import Mapping, Sequence

from amaranth.build import Platform
from amaranth.hdl import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.cores.interface import MAX_SLOTS

from .packets import ENTRY


class SlotWalker(wiring.Component):
    """`slots` lists the slots of each entry point, by its number.

    Members
    -------
    restart, entry : In
        Pulse to go to the first word of that entry point.
    advance : In
        Pulse to go to the next word, unless `done`.
    slot, word : Out
    last, done : Out
        This word is the last; there is no word left.
    known : Out
        The entry point exists. One that does not has no words.
    """

    restart: Signal
    entry: Signal
    advance: Signal
    slot: Signal
    word: Signal
    last: Signal
    done: Signal
    known: Signal

    def __init__(self, slots: Mapping[int, Sequence[int]], words: int) -> None:
        self._slots, self._words = slots, words
        controls = {"restart": In(1), "entry": In(ENTRY.width), "advance": In(1)}
        flags = {"last": Out(1), "done": Out(1, init=1), "known": Out(1)}
        super().__init__({**controls, "slot": Out(range(MAX_SLOTS)), "word": Out(range(words + 1)), **flags})

    def elaborate(self, platform: Platform | None) -> Module:
        m = Module()
        # Each row is a slot, and whether it ends its entry point's list.
        rows: list[tuple[int, bool]] = []
        first_row = {}
        for number, slots in self._slots.items():
            first_row[number] = len(rows)
            rows += [(slot, index == len(slots) - 1) for index, slot in enumerate(slots)]

        row, last_slot, last_word = Signal(range(len(rows) + 2)), Signal(), Signal()
        with m.Switch(row):
            for index, (slot, ends) in enumerate(rows):
                with m.Case(index):
                    m.d.comb += [self.slot.eq(slot), last_slot.eq(ends)]
        m.d.comb += [last_word.eq(self.word == self._words - 1), self.last.eq(last_slot & last_word)]

        with m.If(self.restart):
            m.d.sync += [self.word.eq(0), self.done.eq(1), self.known.eq(0)]
            with m.Switch(self.entry):
                for number, slots in self._slots.items():
                    with m.Case(number):
                        m.d.sync += [row.eq(first_row[number]), self.done.eq(not slots), self.known.eq(1)]
        with m.Elif(self.advance & ~self.done):
            m.d.sync += [self.word.eq(self.word + 1), self.done.eq(self.last)]
            with m.If(last_word):
                m.d.sync += [self.word.eq(0), row.eq(row + 1)]
        return m
