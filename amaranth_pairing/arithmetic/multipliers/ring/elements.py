"""The hardware of the ring multiplier: processing elements, and the registers that close the ring."""

from collections.abc import Callable, Iterable, Sequence

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.targets.target import Tile

from ..._words import select_word
from ...dsp.blocks import DspBlock
from .timetable import DIGIT_BITS, ELEMENT_CYCLES, WORD_BITS, Timetable


def _digit(name: str) -> Signal:
    return Signal(DIGIT_BITS, name=name, reset_less=True)


def _delay_line(m: Module, head: Value, length: int, name: str) -> list[Value]:
    """`head`, and what it was in each of the last `length` cycles."""
    stages = [head]
    for age in range(1, length + 1):
        m.d.sync += (later := _digit(f"{name}{age}")).eq(stages[-1])
        stages.append(later)
    return stages


class _Element(wiring.Component):
    """One round, `total = (total + a * b + q * modulus) / 2^16`, a digit a cycle on two DSP blocks.

    The first block adds `a * b`. The second turns the lowest digit of that into q, and then adds
    `q * modulus`. The high half of a block's result is its carry into the next digit.

    ======  ===============  ======================  =========
    slot    first block      second block            total_out
    ======  ===============  ======================  =========
    0       digit 0
    2       digit 2          q
    3       digit 3          digit 0, which gives 0
    j       digit j          digit j - 3             j - 5
    ======  ===============  ======================  =========

    `a` is taken in the cycle before slot 0. The slots repeat with the ring's period, and `phase` is
    `first_phase` in slot 0.
    """

    phase: Signal
    a: Signal
    takes_a: Signal
    b: Signal
    total_in: Signal
    total_out: Signal

    def __init__(self, modulus: int, tile: Tile, timetable: Timetable, first_phase: int) -> None:
        self._modulus, self._tile, self._first_phase = modulus, tile, first_phase
        self._digits, self._period = timetable.digits, timetable.period
        digits_in = dict.fromkeys(("a", "b", "total_in"), In(DIGIT_BITS))
        super().__init__(
            {"phase": In(range(self._period)), **digits_in, "takes_a": Out(1), "total_out": Out(DIGIT_BITS)}
        )

    def _by_slot(self, m: Module, name: str, width: int, value_in: Callable[[int], int]) -> Signal:
        """A register that has `value_in(slot)` in each slot."""
        slots = ((phase + 1 - self._first_phase) % self._period for phase in range(self._period))
        table = Cat(Const(value_in(slot), width) for slot in slots)
        register = Signal(width, name=name, reset_less=True)
        m.d.sync += register.eq(select_word(table, width, self.phase))
        return register

    def _during(self, m: Module, name: str, slots: Sequence[int]) -> Signal:
        return self._by_slot(m, name, 1, lambda slot: slot in slots)

    def _constant_in(self, slot: int) -> int:
        """The second block's other factor."""
        base = 1 << DIGIT_BITS
        if slot == 2:
            return -pow(self._modulus, -1, base) % base
        return (self._modulus >> (slot - 3) % self._period * DIGIT_BITS) % base

    def _add_block(self, m: Module, name: str, x: Value, y: Value, addend: Value) -> tuple[Value, Value]:
        """The digit and the carry of `x * y + addend`, a cycle later."""
        block = DspBlock(self._tile, x, y, shape=2 * DIGIT_BITS, addend=addend, name=name)
        m.submodules[name] = block  # pyright: ignore[reportArgumentType]
        return block.result[:DIGIT_BITS], block.result[DIGIT_BITS:]

    def _add_product(self, m: Module) -> Value:
        a, addend = _digit("held_a"), Signal(DIGIT_BITS + 1, name="total_and_carry")
        m.d.comb += self.takes_a.eq(self._during(m, "before_round", [self._period - 1]))
        with m.If(self.takes_a):
            m.d.sync += a.eq(self.a)
        digit, carry = self._add_block(m, "with_product", a, self.b, addend)
        # Beyond the last digit `b` is 0, so the carry leaves and none is left for the next round.
        has_total = self._during(m, "has_total", range(self._digits))
        m.d.comb += addend.eq(Mux(has_total, carry + self.total_in, carry))
        return digit

    def _add_multiple(self, m: Module, digit: Value) -> Value:
        lowest_is_here, quotient_is_here = (self._during(m, f"slot{slot}", [slot]) for slot in (1, 3))
        # The digits wait for q. The block must add nothing to q itself.
        waiting = _digit("waiting")
        m.d.sync += waiting.eq(Mux(lowest_is_here, 0, _delay_line(m, digit, 1, "digit")[-1]))

        factor, held, addend = Signal(DIGIT_BITS), _digit("held"), Signal(DIGIT_BITS + 1)
        constant = self._by_slot(m, "constant", DIGIT_BITS, self._constant_in)
        reduced, carry = self._add_block(m, "with_multiple", factor, constant, addend)
        m.d.comb += [
            factor.eq(Mux(quotient_is_here, reduced, held)),
            addend.eq(Mux(self._during(m, "has_no_carry", [2, 3]), waiting, waiting + carry)),
        ]
        m.d.sync += held.eq(Mux(lowest_is_here, digit, factor))
        return reduced

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.d.comb += self.total_out.eq(self._add_multiple(m, self._add_product(m)))
        return m


class Ring(wiring.Component):
    """What `RingMultiplier.create_ring()` makes. It never waits, and reset drops the product in flight.

    The digits of `b` and of the running total circle through the elements, each of which does the next
    round on them. They are kept nowhere else.

    Members
    -------
    start : In
        Pulse it `read_cycles + 1` cycles before cycle 0 of the timetable, and after the last result.
    wants_a, wants_b : Out
        High `read_cycles` before the next word of that operand is taken. Low words come first.
    word : In
        Ignored in all other cycles.
    gives, result : Out
        The result's next word.
    takes_port : Out
        Any of the three strobes, from a register of its own.
    """

    start: Signal
    wants_a: Signal
    wants_b: Signal
    word: Signal
    gives: Signal
    result: Signal
    takes_port: Signal

    def __init__(self, modulus: int, tile: Tile, timetable: Timetable, read_cycles: int) -> None:
        self._modulus, self._tile, self._timetable, self._lead = modulus, tile, timetable, read_cycles
        self._running = Signal(name="running")
        # Both count from 0 in the cycle after `start`.
        self._count = Signal(range(read_cycles + timetable.result_cycles[-1] + 1), name="count")
        self._phase = Signal(range(timetable.period), name="phase")
        strobes = dict.fromkeys(("wants_a", "wants_b", "gives", "takes_port"), Out(1))
        super().__init__({"start": In(1), "word": In(WORD_BITS), **strobes, "result": Out(WORD_BITS)})

    def _next_is(self, cycles: Iterable[int]) -> Value:
        """Whether the next cycle is one of these cycles of the timetable."""
        counts = [cycle + self._lead - 1 for cycle in cycles]
        return self._running & self._count.matches(*(count for count in counts if count >= 0))

    def _during(self, m: Module, name: str, cycles: Iterable[int]) -> Signal:
        m.d.sync += (strobe := Signal(name=name)).eq(self._next_is(cycles))
        return strobe

    def _keep_time(self, m: Module) -> None:
        timetable, running, count, phase = self._timetable, self._running, self._count, self._phase
        ending = self._during(m, "ending", [timetable.result_cycles[-1] - 1])
        m.d.sync += [
            running.eq(self.start | running & ~ending),
            count.eq(Mux(running & ~ending, count + 1, 0)),
            phase.eq(Mux(running & ~ending & (phase != timetable.period - 1), phase + 1, 0)),
        ]
        wants_a = self.start | self._next_is(cycle - self._lead for cycle in timetable.a_cycles)
        wants_b = self._next_is(cycle - self._lead for cycle in timetable.b_cycles)
        gives = self._next_is(timetable.result_cycles)
        m.d.sync += [self.wants_a.eq(wants_a), self.wants_b.eq(wants_b), self.gives.eq(gives)]
        m.d.sync += self.takes_port.eq(wants_a | wants_b | gives)

    def _deal_a(self, m: Module, elements: list[_Element]) -> None:
        pair = Signal(WORD_BITS, reset_less=True)
        with m.If(self._during(m, "a_arrives", self._timetable.a_cycles)):
            m.d.sync += pair.eq(self.word)
        with m.Elif(Cat(element.takes_a for element in elements).any()):
            m.d.sync += pair.eq(pair[DIGIT_BITS:])
        m.d.comb += [element.a.eq(pair[:DIGIT_BITS]) for element in elements]

    def _circle_b(self, m: Module, elements: list[_Element], closed: Value) -> None:
        head, high = _digit("b0"), _digit("b_high")
        stages = _delay_line(m, head, self._timetable.period - 1, "b")
        arriving = Mux(self._during(m, "b_arrives", self._timetable.b_cycles), self.word, 0)
        m.d.sync += [
            head.eq(arriving[:DIGIT_BITS] | high | Mux(closed, stages[-1], 0)),
            high.eq(arriving[DIGIT_BITS:]),
        ]
        m.d.comb += [element.b.eq(b) for element, b in zip(elements, stages[::ELEMENT_CYCLES], strict=False)]

    def _circle_total(self, m: Module, elements: list[_Element], closed: Value) -> None:
        total = head = _digit("total0")
        for element in elements:
            m.d.comb += element.total_in.eq(total)
            total = element.total_out
        slack = self._timetable.period - len(elements) * ELEMENT_CYCLES
        m.d.sync += head.eq(Mux(closed, _delay_line(m, total, slack - 1, "total")[-1], 0))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        timetable, elements = self._timetable, []
        self._keep_time(m)
        for number in range(timetable.elements):
            first_phase = timetable.round_start(number) + self._lead
            m.submodules[f"element{number}"] = element = _Element(
                self._modulus, self._tile, timetable, first_phase
            )
            m.d.comb += element.phase.eq(self._phase)
            elements.append(element)

        # The ring is open for the first turn, which drops whatever the product before has left in it.
        closed, second_turn = Signal(), timetable.round_start(timetable.elements)
        m.d.sync += closed.eq(closed & self._running | self._next_is([second_turn - 1]))
        self._deal_a(m, elements)
        self._circle_b(m, elements, closed)
        self._circle_total(m, elements, closed)

        last = elements[(timetable.digits - 1) % len(elements)]
        digits = _delay_line(m, last.total_out, 2, "result")
        m.d.comb += self.result.eq(Cat(digits[2], digits[1]))
        return m
