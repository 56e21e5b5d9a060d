"""The hardware of the MWR2MM multiplier: a row of processing elements behind two streams of words."""

from itertools import pairwise

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..._words import add_on_chain, select_word
from ...interface import UnitComponent


class _Element(wiring.Component):
    """One word of `total = (total + a_bit * b + q_bit * modulus) / 2`, a round for each `step`.

    The two additions keep a carry each. The top bit of a halved word is the `low_bit` of the element
    above, which runs a cycle later: it arrives just as the next round starts, and goes straight into
    the end of the carry chains.
    """

    clear: Signal
    b: Signal
    modulus: Signal
    step: Signal
    a_bit: Signal
    q_bit: Signal
    carries_in: Signal
    carries_out: Signal
    low_bit: Signal
    top_bit: Signal
    top_bit_arrives: Signal
    total: Signal
    odd: Signal

    def __init__(self, width: int, *, bypass: bool, highest: bool) -> None:
        self._bypass, self._highest = bypass, highest
        flags = ("clear", "step", "a_bit", "q_bit", "top_bit", "top_bit_arrives")
        super().__init__(
            {
                **dict.fromkeys(flags, In(1)),
                "b": In(width),
                "modulus": In(width),
                "carries_in": In(2),
                "carries_out": Out(2),
                "low_bit": Out(1),
                "odd": Out(1),
                "total": Out(width),
            }
        )

    def _add_if(
        self, m: Module, chosen: Value, total: Value, addend: Value, carry: Value, name: str
    ) -> Signal:
        result = Signal(len(total) + 1, name=name)
        if self._bypass:
            m.d.comb += result.eq(Mux(chosen, total + addend + carry, total))
        else:
            m.d.comb += result.eq(add_on_chain(total, Mux(chosen, addend, 0), carry))
        return result

    def elaborate(self, platform: object) -> Module:
        m = Module()
        b = self.b
        low = Signal(len(b) - 1, reset_less=True)
        top = Signal(reset_less=True)
        m.d.comb += self.total.eq(Cat(low, Mux(self.top_bit_arrives, self.top_bit, top)))
        first = self._add_if(m, self.a_bit, self.total, b, self.carries_in[0], "with_b")
        second = self._add_if(m, self.q_bit, first[:-1], self.modulus, self.carries_in[1], "with_modulus")
        m.d.comb += [
            self.carries_out.eq(Cat(first[-1], second[-1])),
            # Bit 0 is worked out again beside the chains, as other chains wait for it.
            self.odd.eq(Cat(low, top)[0] ^ (self.a_bit & b[0]) ^ self.carries_in[0]),
            self.low_bit.eq(self.odd ^ (self.q_bit & self.modulus[0]) ^ self.carries_in[1]),
        ]
        with m.If(self.step):
            m.d.sync += low.eq(second[1:])
            if self._highest:
                m.d.sync += top.eq(self.carries_out.any())
        with m.If(self.top_bit_arrives):
            m.d.sync += top.eq(self.top_bit)
        with m.If(self.clear):
            m.d.sync += [low.eq(0), top.eq(0)]
        return m


class SystolicArray(UnitComponent):
    """The word-serial form of a `SystolicMultiplier`, which its `create_word_serial()` makes.

    An operation takes the `word_count` words of `b` and then those of `a`, and gives those of the
    result, each number least significant word first. The two streams never move in the same cycle, so
    one single-port RAM can serve both, and is free for `word_width - 1` cycles after each word of `a`.

    With e words of w bits and nothing late, word k of `b` is taken in cycle k, word k of `a` in cycle
    e + k*w, and word k of the result is offered in cycle e + rounds + 1 + k. The next operation can
    start in the cycle after the last. Any word may come or be taken late; the array waits. No output
    depends combinationally on `i` or on `o.ready`. Reset drops the operation in flight.

    Members
    -------
    i : In(stream)
        Operand words, in the payload field `word`.
    o : Out(stream)
        Result words, in the payload field `value`.
    last : Out(1)
        High while the last word of a result is offered.
    result : Out(rounds)
        The whole result, while `last` is high.
    settings : In, only with a loadable modulus
        The field `modulus`, steady throughout an operation.
    """

    last: Signal
    result: Signal

    def __init__(
        self, *, modulus: int | None, width: int, rounds: int, word_width: int, bypass: bool
    ) -> None:
        self._modulus, self._word_width, self._bypass = modulus, word_width, bypass
        self._spans = [slice(low, min(low + word_width, rounds)) for low in range(0, rounds, word_width)]
        settings = {"modulus": width} if modulus is None else None
        super().__init__({"word": word_width}, word_width, settings, last=Out(1), result=Out(rounds))

    def _build_row(self, m: Module, b: Signal) -> list[_Element]:
        modulus = Signal.like(self.result)
        m.d.comb += modulus.eq(self.setting("modulus") if self._modulus is None else Const(self._modulus))
        row = []
        for n, span in enumerate(self._spans):
            element = _Element(span.stop - span.start, bypass=self._bypass, highest=span == self._spans[-1])
            m.submodules[f"element{n}"] = element
            m.d.comb += [element.b.eq(b[span]), element.modulus.eq(modulus[span])]
            row.append(element)
        for n, (below, above) in enumerate(pairwise(row), start=1):
            passed = Signal(4, name=f"passed{n}", reset_less=True)
            m.d.sync += [
                passed.eq(Cat(below.a_bit, below.q_bit, below.carries_out)),
                above.step.eq(below.step),
            ]
            m.d.comb += [
                Cat(above.a_bit, above.q_bit, above.carries_in).eq(passed),
                below.top_bit.eq(above.low_bit),
                below.top_bit_arrives.eq(above.step),
            ]
        m.d.comb += [row[0].q_bit.eq(row[0].odd), self.result.eq(Cat(element.total for element in row))]
        return row

    def elaborate(self, platform: object) -> Module:
        m = Module()
        # Shifting `b` in takes one enable for all words, which lets a full iCE40 pack their flip-flops.
        b = Signal(len(self._spans) * self._word_width, reset_less=True)
        row = self._build_row(m, b)
        index = Signal(range(len(row)))
        at_end = Signal()
        m.d.comb += [
            at_end.eq(index == len(row) - 1),
            self.last.eq(self.o.valid & at_end),
            self.o.payload.value.eq(select_word(self.result, self._word_width, index)),
        ]
        with m.If((self.i.valid & self.i.ready) | (self.o.valid & self.o.ready)):
            m.d.sync += index.eq(Mux(at_end, 0, index + 1))

        a_word = Signal(self._word_width, reset_less=True)
        bits_after = Signal(range(self._word_width), reset_less=True)
        running, word_ends = Signal(), Signal()
        m.d.comb += [row[0].step.eq(running), row[0].a_bit.eq(a_word[0]), word_ends.eq(bits_after == 0)]
        # An idle shifter loads whatever is on the bus, which keeps `i.valid` off its many multiplexers.
        with m.If(running & ~word_ends):
            m.d.sync += [a_word[:-1].eq(a_word[1:]), bits_after.eq(bits_after - 1)]
        with m.Else():
            bits = Mux(at_end, len(row[-1].total) - 1, self._word_width - 1)
            m.d.sync += [a_word.eq(self.i.payload.word), bits_after.eq(bits), running.eq(0)]

        with m.FSM():
            with m.State("take b"):
                m.d.comb += self.i.ready.eq(1)
                m.d.comb += [element.clear.eq(1) for element in row]
                with m.If(self.i.valid):
                    m.d.sync += b.eq(Cat(b, self.i.payload.word)[self._word_width :])
                with m.If(self.i.valid & at_end):
                    m.next = "take a"
            with m.State("take a"):
                m.d.comb += self.i.ready.eq(~running | word_ends)
                with m.If(self.i.valid & self.i.ready):
                    m.d.sync += running.eq(1)
                    with m.If(at_end):
                        m.next = "finish"
            with m.State("finish"):
                with m.If(word_ends):
                    m.next = "give result"
            with m.State("give result"):
                m.d.comb += self.o.valid.eq(1)
                with m.If(self.o.ready & at_end):
                    m.next = "take b"
        return m
