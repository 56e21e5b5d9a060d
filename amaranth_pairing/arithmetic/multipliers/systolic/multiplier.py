"""The MWR2MM systolic multiplier, which needs no DSP block."""

from dataclasses import dataclass
from typing import Self

from amaranth.hdl import Cat, Const, Module, Mux, Signal
from amaranth.lib import wiring

from amaranth_pairing._checks import MAX_WIDTH, require_integer, require_type

from ..._words import select_word
from ...interface import Demand, SizedMultiplier, UnitComponent
from ...loadable import LoadableModulus
from ..by_words import StreamedMultiplier
from ..unreduced import UnreducedMontgomery
from .array import SystolicArray


@dataclass(frozen=True, kw_only=True)
class SystolicMultiplier(LoadableModulus, UnreducedMontgomery, StreamedMultiplier, SizedMultiplier):
    """`value = a * b / radix mod modulus`, one bit of `a` a cycle, in LUTs alone.

    This is the multiple-word radix-2 Montgomery multiplication (MWR2MM) of Lavice et al., Algorithm 4.
    Each word of `b` has a processing element, which runs one cycle behind the one below, so the clock
    depends on the word width and not on the modulus. Two more rounds than the paper's make the radix
    exceed four times the modulus. Operands and results are then both below twice the modulus, and no
    subtraction is needed between products.

    For a `width` of n bits in e words, latency and interval are both n + 2e + 3.

    `create()` gives a component that takes `a` and `b` whole. `create_word_serial()` gives the array
    inside it, which takes them a word at a time and saves the registers that hold them.

    Parameters
    ----------
    modulus : int
        Odd, of up to 2,048 bits. It need not be prime.
    word_width : int
        The bits of a word, at least 2.
    loadable : bool
        If true, the modulus comes from the `settings` port; see `with_modulus`.
    width : int, optional
        The most bits that a modulus may have; by default those of `modulus`.
    bypass : bool
        How a zero bit skips an addition: by a multiplexer after the adder (true), or by masking the
        addend (false). The first shares the adder's LUTs on an iCE40, the second on Xilinx parts.
        Results and cycles are the same.

    Raises
    ------
    InputError
        If the modulus is even or wider than `width`, or a parameter is out of range.
    """

    modulus: int
    word_width: int = 64
    loadable: bool = False
    width: int | None = None
    bypass: bool = False

    tuning = ("word_width",)
    scalable = False
    luts_a_bit = (4.47, 3.67)

    @classmethod
    def sized(cls, demand: Demand) -> Self:
        return cls(
            modulus=demand.modulus,
            word_width=demand.tuning.get("word_width", 32 if demand.target.has_slow_carries else 64),
            loadable=demand.loadable_bits is not None,
            width=demand.loadable_bits,
            bypass=demand.target.has_free_bypass,
        )

    def __post_init__(self) -> None:
        self._check_modulus()
        require_type("bypass", self.bypass, bool)
        require_integer("word_width", self.word_width, 2, MAX_WIDTH)

    @property
    def rounds(self) -> int:
        """The bits of `a` that are worked through, and the bits of the running total."""
        # The total stays below b + modulus, which is below three times the modulus.
        return self.modulus_bits + 2

    @property
    def word_count(self) -> int:
        """The words of an operand or a result, and the number of processing elements."""
        return -(-self.rounds // self.word_width)

    def by_words(self, word_width: int) -> Self | None:
        return self if word_width == self.word_width else None

    @property
    def a_stride(self) -> int:
        """The cycles from one word of `a` to the next."""
        return self.word_width

    @property
    def result_cycle(self) -> int:
        """When the result's first word is offered."""
        return self.word_count + self.rounds + 1

    @property
    def latency(self) -> int:
        return self.result_cycle + self.word_count

    @property
    def interval(self) -> int:
        return self.latency

    @property
    def dsp_count(self) -> int:
        return 0

    @property
    def radix(self) -> int:
        return 1 << self.rounds

    def create_word_serial(self) -> SystolicArray:
        """A new component that takes and gives words. Its period is `interval` too."""
        return SystolicArray(
            modulus=None if self.loadable else self.modulus,
            width=self.modulus_bits,
            rounds=self.rounds,
            word_width=self.word_width,
            bypass=self.bypass,
        )

    def create(self) -> wiring.Component:
        """A new component."""
        return _WholeOperands(self)


class _WholeOperands(UnitComponent):
    """Holds both operands and deals their words out to the array, in which the result then waits."""

    def __init__(self, config: SystolicMultiplier) -> None:
        self._config = config
        width = config.modulus_bits + 1
        super().__init__(dict.fromkeys("ab", width), width, config.setting_widths)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config = self._config
        m.submodules.array = array = config.create_word_serial()
        if config.loadable:
            m.d.comb += array.settings.eq(self.settings)

        held = Signal.like(self.i.payload, reset_less=True)
        padding = Const(0, config.word_count * config.word_width - len(held.a))
        index = Signal(range(2 * config.word_count))
        busy = Signal()
        m.d.comb += [
            self.i.ready.eq(~busy | (self.o.valid & self.o.ready)),
            array.i.valid.eq(busy),
            array.i.payload.word.eq(
                select_word(Cat(held.b, padding, held.a, padding), config.word_width, index)
            ),
            array.o.ready.eq(~array.last | self.o.ready),
            self.o.valid.eq(array.last),
            self.o.payload.value.eq(array.result),
        ]
        with m.If(self.i.ready):
            m.d.sync += [held.eq(self.i.payload), busy.eq(self.i.valid)]
        with m.If(array.i.valid & array.i.ready):
            m.d.sync += index.eq(Mux(index == 2 * config.word_count - 1, 0, index + 1))
        return m
