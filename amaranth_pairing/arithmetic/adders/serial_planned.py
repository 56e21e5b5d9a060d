"""The word-serial adder for a built-in modulus, with its control a cycle ahead of its words.

That leaves one LUT in front of the carry chain where `SerialAdderUnit` has five, and so suits a fast iCE40.
"""

from amaranth.hdl import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import memory, wiring
from amaranth.utils import ceil_log2

from .._words import select_word
from ..interface import UnitComponent
from .serial import SerialAdder, SerialOperation

ADD, SUBTRACT, DOUBLE, _, REDUCE, _, BELOW, PICK = SerialOperation
# A word passes the result's register, the RAM and the RAM's own register.
_LEAST_WORDS_FOR_RAM = 3


class PlannedAdder(UnitComponent):
    """Gives the results of a `SerialAdder` that is not canonical, in the same cycles. It cannot halve.

    ========  =======  =======  ===========================
    pass      take a   take b   give
    ========  =======  =======  ===========================
    ADD       a - 2p   + b      + 2p if negative
    SUBTRACT  a        - b      + 2p if negative
    DOUBLE    a - p             + p if negative, then shift
    REDUCE    a - p             + p if negative
    COPY      a
    BELOW     a        - b      the borrow
    PICK      a        b        b or 0
    ========  =======  =======  ===========================

    Pulse `start` at least two cycles before the first word, and hold `operation` from then until the last
    word is out. An idle adder fills itself with zeros. With `block_ram` it keeps its words there.
    """

    start: Signal
    operation: Signal

    def __init__(self, config: SerialAdder, *, block_ram: bool) -> None:
        self._config = config
        self._block_ram = block_ram and config.word_count >= _LEAST_WORDS_FOR_RAM
        # The pass and the word that come next.
        self._next_a, self._next_b, self._next_result = (
            Signal(name=f"next_{n}") for n in ("a", "b", "result")
        )
        self._index, self._first = (
            Signal(range(config.word_count), name="index"),
            Signal(init=1, name="first"),
        )
        # Nothing waits for a stream, so every register takes its next value.
        self._moves = Signal(name="moves")
        width = config.word_width
        super().__init__({"word": width}, width, start=wiring.In(1), operation=wiring.In(3))

    def _is(self, m: Module, name: str, *operations: SerialOperation) -> Signal:
        m.d.sync += (flag := Signal(name=name, reset_less=True)).eq(self.operation.matches(*operations))
        return flag

    def _staged(self, m: Module, name: str, value: Value, *, reset_less: bool = True) -> Signal:
        register = Signal(len(value), name=name, reset_less=reset_less)
        with m.If(self._moves):
            m.d.sync += register.eq(value)
        return register

    def _count_passes(self, m: Module) -> None:
        next_a, next_b, next_result, index = self._next_a, self._next_b, self._next_result, self._index
        has_b = self._is(m, "has_b", *(op for op in SerialOperation if op.operand_count == 2))
        last = index == self._config.word_count - 1
        with m.If(self._moves & (next_a | next_b | next_result)):
            m.d.sync += [index.eq(Mux(last, 0, index + 1)), self._first.eq(last)]
            with m.If(last):
                m.d.sync += [
                    next_a.eq(0),
                    next_b.eq(next_a & has_b),
                    next_result.eq(next_b | next_a & ~has_b),
                ]
        with m.If(self.start):
            m.d.sync += next_a.eq(1)

    def _bound_word(self, m: Module, subtracts_bound: Value) -> Signal:
        """The complement of the bound in the first pass, the bound in the last, and otherwise 0."""
        config = self._config
        single, twice = (
            select_word(Const(bound, config.word_count * config.word_width), config.word_width, self._index)
            for bound in (config.modulus, 2 * config.modulus)
        )
        bound = Mux(self._is(m, "bound_is_modulus", DOUBLE, REDUCE), single, twice)
        return self._staged(
            m, "bound", Mux(subtracts_bound | self._next_result, Mux(self._next_a, ~bound, bound), 0)
        )

    def _a_pass_later(self, m: Module, result: Signal) -> Signal:
        """The word that went into `result` as many moves ago as a number has words."""
        delay = self._config.word_count - 1
        if not self._block_ram:
            for age in range(delay):
                result = self._staged(m, f"buffer{age}", result)
            return result
        # Yosys honours no_rw_check only on a read port whose register it merges in itself.
        attrs = {"no_rw_check": "1", "ram_style": "block"}
        place = Signal(ceil_log2(delay))
        m.submodules.buffer = ram = memory.Memory(
            shape=len(result), depth=1 << len(place), init=[], attrs=attrs
        )
        write, read = ram.write_port(), ram.read_port(domain="comb")
        m.d.comb += [write.addr.eq(place + delay - 1), write.data.eq(result), write.en.eq(self._moves)]
        m.d.comb += read.addr.eq(place)
        with m.If(self._moves):
            m.d.sync += place.eq(place + 1)
        return self._staged(m, "oldest", read.data)

    def _add(self, m: Module, result: Signal, giving: Value, lowest: Value) -> tuple[Value, Signal]:
        """This cycle's word of the sum, and the carry out of the word before."""
        subtracts_bound = self._next_a & self._is(m, "starts_below_zero", ADD, DOUBLE, REDUCE)
        subtracts_word = self._next_b & self._is(m, "subtracts", SUBTRACT, BELOW)
        bound, word = self._bound_word(m, subtracts_bound), self.i.payload.word
        afresh = self._staged(m, "afresh", self._next_a | self._next_b & self._is(m, "drops_a", PICK))
        first_carry = self._staged(m, "first_carry", subtracts_bound | subtracts_word)
        left, right, total = Signal.like(word), Signal.like(word), Signal(len(word) + 1)
        carry = self._staged(m, "carry", total[-1])

        # One bit says whether to complement the word or, in the last pass, whether to add the bound.
        corrects = Signal(reset_less=True)
        is_negative = total[-2] & self._is(m, "is_modular", ADD, SUBTRACT, DOUBLE, REDUCE)
        with m.If(self._moves & self._first):
            m.d.sync += corrects.eq(Mux(self._next_result, is_negative, subtracts_word))
        m.d.comb += [
            left.eq(Mux(afresh, bound, self._a_pass_later(m, result))),
            right.eq(Mux(giving, Mux(corrects, bound, 0), Mux(corrects, ~word, word))),
            total.eq((Cat(Mux(lowest, first_carry, carry), left) + Cat(1, right))[1:]),
        ]
        return total[:-1], carry

    def elaborate(self, platform: object) -> Module:
        m = Module()
        next_a, next_b, next_result = self._next_a, self._next_b, self._next_result
        self._count_passes(m)
        taking = self._staged(m, "taking", next_a | next_b, reset_less=False)
        giving = self._staged(m, "giving", next_result, reset_less=False)
        m.d.comb += [
            self.o.valid.eq(self._staged(m, "given", giving, reset_less=False)),
            self.i.ready.eq(taking),
            self._moves.eq(~(taking & ~self.i.valid) & ~(self.o.valid & ~self.o.ready)),
        ]
        result, lowest = (
            Signal.like(self.i.payload.word, reset_less=True),
            self._staged(m, "lowest", self._first),
        )
        total, carry = self._add(m, result, giving, lowest)

        odd = Signal(reset_less=True)
        with m.If(self._staged(m, "lowest_of_a", next_a & self._first) & self.i.valid):
            m.d.sync += odd.eq(self.i.payload.word[0])

        compares, picks = self._is(m, "compares", BELOW), self._is(m, "picks", PICK)
        clears = self._staged(m, "clears", Mux(next_result, compares | picks & ~odd, ~next_a & ~next_b))
        borrow = giving & lowest & compares & ~carry
        with m.If(self._moves):
            m.d.sync += result.eq(Mux(clears, borrow, total))

        doubled = Cat(self._staged(m, "spilled", self.o.valid & result[-1]), result[:-1])
        m.d.comb += self.o.payload.value.eq(Mux(self._is(m, "doubles", DOUBLE), doubled, result))
        return m
