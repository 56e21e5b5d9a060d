"""The source of randomness: it gathers a stream of random words into field elements."""

from dataclasses import dataclass

from amaranth.hdl import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing.compiler.isa import Instruction, Opcode
from amaranth_pairing.compiler.machine import HOST_WORD_BITS, operand_words
from amaranth_pairing.compiler.units import RunState
from amaranth_pairing.errors import InputError

from .interface import UnitComponent, UnitConfig

# A value that is 0 or repeats is drawn again, and a host sends the words of only one spare value.
_MIN_MODULUS_BITS = 16


class EntropyPool(wiring.Component):
    """Makes values of `bits` bits from a word per cycle, least significant first, and gives each out once.

    It drops a word whose low `bits` bits are 0, and a value that equals the one before. So no value is 0, and
    a stuck source gives no second one. That is no test of the source's quality. Reset clears it.

    Members
    -------
    i : In(stream)
        Random words. Those of a value that is waiting at `o` are all that it holds.
    o : Out(stream)
    """

    i: stream.Interface
    o: stream.Interface

    def __init__(self, bits: int) -> None:
        self._bits = bits
        super().__init__({"i": In(stream.Signature(HOST_WORD_BITS)), "o": Out(stream.Signature(bits))})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        count = -(-self._bits // HOST_WORD_BITS)
        words, gathered, differs = Signal(count * HOST_WORD_BITS), Signal(range(count)), Signal()
        m.d.comb += [self.i.ready.eq(~self.o.valid), self.o.payload.eq(words)]

        # The word that is shifted out had the same place in the previous value.
        changes = words[:HOST_WORD_BITS] ^ self.i.payload
        with m.If(self.o.valid):
            m.d.sync += self.o.valid.eq(~self.o.ready)
        with m.Elif(self.i.valid & self.i.payload[: self._bits].any()):
            m.d.sync += words.eq(Cat(words[HOST_WORD_BITS:], self.i.payload))
            with m.If(gathered == count - 1):
                last_bits = self._bits - (count - 1) * HOST_WORD_BITS
                m.d.sync += [
                    self.o.valid.eq(differs | changes[:last_bits].any()),
                    gathered.eq(0),
                    differs.eq(0),
                ]
            with m.Else():
                m.d.sync += [gathered.eq(gathered + 1), differs.eq(differs | changes.any())]
        return m


@dataclass(frozen=True, kw_only=True)
class RandomSource(UnitConfig):
    """`random`: a fresh value of one bit less than the modulus, and not 0.

    Its component also has a stream `random` of words, and `starved`, which is high while an instruction waits
    for a value. All else in the core then stands still.
    """

    modulus: int

    operations = (Opcode.RANDOM,)
    reset_clears = True

    def __post_init__(self) -> None:
        if (bits := self.modulus.bit_length()) < _MIN_MODULUS_BITS:
            raise InputError(f"randomness needs a modulus of at least {_MIN_MODULUS_BITS} bits, not {bits}")

    @property
    def latency(self) -> int:
        return 0

    @property
    def interval(self) -> int:
        return operand_words(self.modulus.bit_length()) + 1

    def execute(self, instruction: Instruction, a: int, b: int, state: RunState) -> int:
        if (value := next(state.randomness, None)) is None:
            raise InputError("the randomness has run out")
        return value

    def create(self) -> "RandomUnit":
        return RandomUnit(self.modulus.bit_length() - 1)


class RandomUnit(UnitComponent):
    random: stream.Interface
    starved: Signal

    def __init__(self, bits: int) -> None:
        self._bits = bits
        super().__init__({}, bits, random=In(stream.Signature(HOST_WORD_BITS)), starved=Out(1))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.pool = pool = EntropyPool(self._bits)
        wiring.connect(m, wiring.flipped(self.random), pool.i)
        m.d.comb += [
            pool.o.ready.eq(self.i.valid),
            self.starved.eq(self.i.valid & ~pool.o.valid),
            self.o.valid.eq(self.i.valid),
            self.o.payload.value.eq(Mux(self.i.valid, pool.o.payload, 0)),
        ]
        return m
