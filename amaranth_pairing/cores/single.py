"""One modular multiplier behind the host interface, so that every bus and driver works with it."""

from typing import cast

from amaranth.back.rtlil import convert  # pyright: ignore[reportMissingImports]
from amaranth.hdl import Cat, Module, Mux, Signal, Value
from amaranth.lib.wiring import Out

from amaranth_pairing._cache import digest
from amaranth_pairing.arithmetic import MultiplierConfig
from amaranth_pairing.arithmetic.interface import UnitComponent, add_unit
from amaranth_pairing.errors import InputError

from .interface import (
    MAX_OPERAND_WORDS,
    WORD_BITS,
    CoreComponent,
    CoreInfo,
    CoreSignature,
    EntryInfo,
    to_words,
)

_SLOTS = {"a": 1, "b": 2, "value": 3}


class SingleMultiplier:
    """The entry point `multiply` gives `value = multiplier.model(a, b)`, in the multiplier's own form."""

    def __init__(self, multiplier: MultiplierConfig) -> None:
        self.multiplier = multiplier
        sample = cast(UnitComponent, multiplier.create())
        sample._MustUse__silence = True  # pyright: ignore[reportAttributeAccessIssue] - only its ports are looked at
        bits = max(field.width for port in (sample.i, sample.o) for _, field in port.payload.shape())
        self.words = -(-bits // WORD_BITS)

    @property
    def info(self) -> CoreInfo:
        unit = self.multiplier
        if self.words > MAX_OPERAND_WORDS:
            raise InputError(
                f"an operand takes {self.words} words and a slot holds {MAX_OPERAND_WORDS}; use no bus"
            )
        entry = EntryInfo(
            name="multiply",
            number=0,
            inputs={name: _SLOTS[name] for name in "ab"},
            outputs={"value": _SLOTS["value"]},
            faults=tuple(f"{name} is not below the operand bound" for name in "ab"),
            cycles=unit.latency + 2,
            floor=unit.interval,
        )
        identity = int(digest(repr(unit))[:16], 16)
        return CoreInfo("multiplier", identity, unit.modulus, self.words, len(_SLOTS) + 1, (entry,))

    @property
    def cache_key(self) -> str:
        return convert(self.create(), emit_src=False)

    def create(self) -> CoreComponent:
        return _Slots(self.multiplier, self.words)


class _Slots(CoreComponent):
    def __init__(self, multiplier: MultiplierConfig, words: int) -> None:
        self._multiplier, self._words = multiplier, words
        super().__init__({"host": Out(CoreSignature())})

    def _too_large(self, m: Module, operand: Signal) -> Value:
        """Follows `operand` by a cycle, which keeps the carry chains a word long."""
        above, not_below = Signal(self._words), Signal(self._words)
        for index, limit in enumerate(to_words(self._multiplier.operand_bound - 1, self._words)):
            word = operand.word_select(index, WORD_BITS)
            m.d.sync += [above[index].eq(word > limit), not_below[index].eq(word >= limit)]
        return (above + not_below)[-1]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, unit = self.host, add_unit(m, "multiplier", self._multiplier)
        a, b, value = (Signal(self._words * WORD_BITS, name=name) for name in _SLOTS)

        m.d.sync += [host.read_valid.eq(host.read), host.read_data.eq(0)]
        with m.If(~host.busy & (host.word < self._words)), m.Switch(host.slot):
            for number, slot in enumerate((host.faults, a, b, value)):
                with m.Case(number):
                    m.d.sync += host.read_data.eq(slot.word_select(host.word, WORD_BITS))
                    if slot is a or slot is b:
                        with m.If(host.write):
                            m.d.sync += slot.word_select(host.word, WORD_BITS).eq(host.write_data)

        too_large, checking = Cat(self._too_large(m, a), self._too_large(m, b)), Signal()
        m.d.comb += [unit.i.payload.a.eq(a), unit.i.payload.b.eq(b)]
        m.d.sync += [checking.eq(0), unit.i.valid.eq(checking | unit.i.valid & ~unit.i.ready)]
        with m.If(host.start & ~host.busy & (host.entry == 0)):
            m.d.sync += [host.busy.eq(1), checking.eq(1)]
        with m.If(checking):
            m.d.sync += host.faults.eq(too_large)
        with m.If(unit.o.valid):
            m.d.sync += [value.eq(Mux(host.faults.any(), 0, unit.o.payload.value)), host.busy.eq(0)]
        return m
