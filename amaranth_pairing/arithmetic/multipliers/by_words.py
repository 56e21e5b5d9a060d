"""Any multiplier behind two streams of words, as the serial datapath's RAM needs it."""

from abc import abstractmethod
from dataclasses import dataclass

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import wiring

from amaranth_pairing.errors import InputError

from ..interface import AreaTerm, MultiplierConfig, UnitComponent, UnitConfig, add_unit


class StreamedMultiplier(MultiplierConfig):
    """One that takes the words of `b` in consecutive cycles, and then one of `a` every `a_stride` cycles.

    The result's words follow one per cycle, from `result_cycle`.
    """

    @property
    @abstractmethod
    def a_stride(self) -> int: ...

    @property
    @abstractmethod
    def result_cycle(self) -> int: ...

    @property
    @abstractmethod
    def word_count(self) -> int: ...

    @abstractmethod
    def create_word_serial(self) -> UnitComponent:
        """A new component, whose stream `i` has the field `word`."""

    @property
    def operand_cycles(self) -> list[int]:
        """The cycles in which it takes the words of its operands.

        :meta private:
        """
        words = range(self.word_count)
        return [*words, *(self.word_count + word * self.a_stride for word in words)]

    @property
    def result_cycles(self) -> range:
        """The cycles in which it offers the words of its result.

        :meta private:
        """
        return range(self.result_cycle, self.result_cycle + self.word_count)


@dataclass(frozen=True)
class MultiplierByWords(StreamedMultiplier):
    """`inner`, on numbers of so many `words`. Its latency and interval include moving those.

    `create_word_serial()` gives a component that takes the words of `b` and then those of `a`, one per cycle,
    and gives the result's, one per cycle from `result_cycle`. It never stalls.
    """

    inner: MultiplierConfig
    modulus: int
    word_width: int
    words: int

    def __post_init__(self) -> None:
        if self.inner.interval > self.interval:
            raise InputError(
                f"the serial datapath can start a product every {self.interval} cycles, "
                f"and this multiplier takes one every {self.inner.interval}"
            )

    @property
    def word_count(self) -> int:
        return self.words

    @property
    def a_stride(self) -> int:
        return 1

    @property
    def parts(self) -> tuple[UnitConfig, ...]:
        return (self, *self.inner.parts)

    @property
    def area(self) -> list[AreaTerm]:
        return [*self.inner.area, AreaTerm("shift register bit", self.word_width * self.word_count, (1, 1))]

    @property
    def result_cycle(self) -> int:
        return 2 * self.word_count + self.inner.latency + 1

    @property
    def latency(self) -> int:
        return self.result_cycle + self.word_count

    @property
    def interval(self) -> int:
        return self.latency

    @property
    def dsp_count(self) -> int:
        return self.inner.dsp_count

    @property
    def radix(self) -> int:
        return self.inner.radix

    @property
    def operand_bound(self) -> int:
        return self.inner.operand_bound

    def result_bound(self, a_bound: int, b_bound: int) -> int:
        return self.inner.result_bound(a_bound, b_bound)

    def model(self, a: int, b: int) -> int:
        return self.inner.model(a, b)

    def create(self) -> wiring.Component:
        """The multiplier alone, which takes its operands whole."""
        return self.inner.create()

    def create_word_serial(self) -> UnitComponent:
        return _ShiftRegister(self)


class _ShiftRegister(UnitComponent):
    """The operands shift in at the top. The result replaces `b`, and shifts out at the bottom."""

    def __init__(self, config: MultiplierByWords) -> None:
        self._config = config
        super().__init__({"word": config.word_width}, config.word_width)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        width, count = self._config.word_width, self._config.word_count
        inner = add_unit(m, "inner", self._config.inner)
        a, b = (Signal(count * width, name=name, reset_less=True) for name in "ab")
        taken, left = Signal(range(2 * count)), Signal(range(count + 1))
        is_last = taken == 2 * count - 1

        m.d.sync += inner.i.valid.eq(self.i.valid & is_last)
        with m.If(self.i.valid):
            m.d.sync += taken.eq(Mux(is_last, 0, taken + 1))
        with m.If(self.o.valid):
            m.d.sync += [left.eq(left - 1), self.o.valid.eq(left != 1)]
        with m.If(self.i.valid | self.o.valid):
            # Whatever the RAM shows meanwhile must not stay here.
            m.d.sync += Cat(b, a).eq(Cat(b, a, Mux(self.i.valid, self.i.payload.word, 0))[width:])
        with m.If(inner.o.valid):
            m.d.sync += [b.eq(inner.o.payload.value), left.eq(count), self.o.valid.eq(1)]
        m.d.comb += [inner.i.payload.a.eq(a), inner.i.payload.b.eq(b)]
        m.d.comb += [self.i.ready.eq(1), self.o.payload.value.eq(b[:width])]
        return m
