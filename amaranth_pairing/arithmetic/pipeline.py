"""Statically timed pipelines, and the stream component that wraps one.

Cycle 0 is the cycle in which an operation is accepted. Every value knows the cycles in which it is
valid, and reading it later adds the registers that keep it. A generator therefore states only what
it computes; its latency is whatever comes out, and cannot disagree with the hardware.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from amaranth.hdl import Cat, Const, Elaboratable, EnableInserter, Module, Mux, Signal, Value
from amaranth.lib.wiring import Out

from .interface import UnitComponent

if TYPE_CHECKING:
    from amaranth.hdl._ast import Assign

# Amaranth's simulator cannot compile multiplexers nested about 50 deep.
_MAX_NESTING = 32


@dataclass(eq=False)
class _Copy:
    """A value, the cycles in which it is valid, and the register that takes it over after them."""

    value: Value
    name: str
    first: int
    last: int
    successor: _Copy | None = None


@dataclass(frozen=True)
class Number:
    """An unsigned integer whose parts may be ready in different cycles. Slice it like a signal."""

    parts: tuple[tuple[_Copy, int, int], ...]  # (source, start, stop), least significant first

    def __len__(self) -> int:
        return sum(stop - start for _, start, stop in self.parts)

    def __getitem__(self, bits: slice) -> Number:
        low, high, _ = bits.indices(len(self))
        parts = []
        for source, start, stop in self.parts:
            if max(low, 0) < min(high, stop - start):
                parts.append((source, start + max(low, 0), min(start + high, stop)))
            low, high = low - (stop - start), high - (stop - start)
        return Number(tuple(parts))

    @staticmethod
    def join(numbers: Sequence[Number]) -> Number:
        return Number(tuple(part for number in numbers for part in number.parts))

    @property
    def ready(self) -> int:
        """The first cycle in which all of it can be read."""
        return max((source.first for source, _, _ in self.parts), default=0)


def _either(values: Sequence[Value]) -> Value:
    """Their bitwise OR, as a balanced tree."""
    half = len(values) // 2
    return _either(values[:half]) | _either(values[half:]) if half else values[0]


class Pipeline:
    """Collects the logic of a pipeline whose operations are at least `interval` cycles apart."""

    def __init__(self, interval: int) -> None:
        self.interval = interval
        self.comb: list[Assign] = []
        self.sync: list[Assign] = []
        self.submodules: dict[str, Elaboratable] = {}
        # The fields of the `settings` port. They are steady, so they can be used in any cycle.
        self.settings: dict[str, Signal] = {}
        # Outputs beside the result. They all leave in the `tap_cycle`.
        self.taps: dict[str, Number] = {}
        self._pulses = [Signal(name="at0")]

    @property
    def tap_cycle(self) -> int:
        return max((tap.ready for tap in self.taps.values()), default=0)

    def at(self, cycle: int) -> Signal:
        """High when some operation is in its cycle number `cycle`."""
        while len(self._pulses) <= cycle:
            pulse = Signal(name=f"at{len(self._pulses)}")
            self.sync.append(pulse.eq(self._pulses[-1]))
            self._pulses.append(pulse)
        return self._pulses[cycle]

    def during(self, cycles: range, name: str) -> Value:
        """High when some operation is in one of `cycles`, which start at 1 or later."""
        if not cycles:
            return Const(0)
        flag = Signal(name=name)
        self.sync.append(flag.eq(Cat(self.at(cycle - 1) for cycle in cycles).any()))
        return flag

    def wire(self, value: Value, name: str, width: int | None = None) -> Signal:
        signal = Signal(value.shape() if width is None else width, name=name)
        self.comb.append(signal.eq(value))
        return signal

    def register(self, value: Value, name: str, width: int | None = None) -> Signal:
        """`value`, a cycle later. Data needs no reset: only the pulses say what is valid."""
        signal = Signal(value.shape() if width is None else width, name=name, reset_less=True)
        self.sync.append(signal.eq(value))
        return signal

    def number(self, value: Value, cycle: int, name: str) -> Number:
        """`value`, which is valid in `cycle` alone."""
        return Number(((_Copy(value, name, cycle, cycle), 0, len(value)),) if len(value) else ())

    def unchanging(self, value: Value) -> Number:
        """`value`, which is valid in every cycle."""
        return Number(((_Copy(value, "unchanging", 0, 1 << 30), 0, len(value)),))

    def constant(self, value: int, width: int | None = None) -> Number:
        return self.unchanging(Const(value, max(value.bit_length(), 1) if width is None else width))

    def capture(self, value: Value, cycle: int, name: str) -> Number:
        """`value` as it is in `cycle`, from a register that keeps it for a whole interval."""
        return Number(((self._keep(_Copy(value, name, cycle, cycle)), 0, len(value)),))

    def _keep(self, source: _Copy) -> _Copy:
        if source.successor is None:
            first = source.last + 1
            kept = Signal(len(source.value), name=f"{source.name}_c{first}", reset_less=True)
            update = source.value if self.interval == 1 else Mux(self.at(source.last), source.value, kept)
            self.sync.append(kept.eq(update))
            source.successor = _Copy(kept, source.name, first, source.last + self.interval)
        return source.successor

    def read(self, number: Number, cycle: int) -> Value:
        if cycle < number.ready:
            raise ValueError(f"a value that is ready in cycle {number.ready} is read in cycle {cycle}")
        bits = []
        for source, start, stop in number.parts:
            while source.last < cycle:
                source = self._keep(source)
            bits.append(source.value[start:stop])
        return Cat(bits)

    def sequence(self, steps: Sequence[Number | None], cycle: int, name: str) -> Value:
        """A register that holds `steps[s]` in cycle `cycle + s`, where None is 0."""
        *earlier, last = [(cycle + s - 1, step) for s, step in enumerate(steps) if step is not None]
        width = max(len(step) for step in steps if step is not None)
        if len(earlier) >= _MAX_NESTING:
            gated = [Mux(self.at(when), self.read(step, when), 0) for when, step in (*earlier, last)]
            return self.register(_either(gated), name, width)
        if len(earlier) + 1 < len(steps):
            earlier.append(last)
            value: Value = Const(0)
        else:
            value = self.read(last[1], last[0])
        for when, step in earlier:
            value = Mux(self.at(when), self.read(step, when), value)
        return self.register(value, name, width)

    def steady(self, number: Number, cycle: int, name: str) -> Value:
        """A register that holds `number` for a whole interval from `cycle` on."""
        return self.read(self.capture(self.read(number, cycle - 1), cycle - 1, name), cycle)


class PipelineConfig(ABC):
    """What the configurations of all statically timed units share."""

    @property
    @abstractmethod
    def interval(self) -> int:
        """The initiation interval: the least number of cycles from one accepted operation to the next."""

    @property
    @abstractmethod
    def _operand_widths(self) -> dict[str, int]: ...

    @property
    def setting_widths(self) -> dict[str, int]:
        """The width of each field of the `settings` port.

        :meta private:
        """
        return {}

    @abstractmethod
    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number: ...

    def _lay_out(self) -> tuple[Pipeline, dict[str, Signal], Number]:
        pipe = Pipeline(self.interval)
        pipe.settings = {name: Signal(width, name=name) for name, width in self.setting_widths.items()}
        ports = {name: Signal(width, name=name) for name, width in self._operand_widths.items()}
        result = self._compute(pipe, {name: pipe.number(port, 0, name) for name, port in ports.items()})
        return pipe, ports, result

    @cached_property
    def _latency(self) -> int:
        return max(self._lay_out()[2].ready, 1)

    @property
    def latency(self) -> int:
        """The cycles from the one that accepts operands to the one that offers their result."""
        return self._latency

    def create(self) -> PipelinedUnit:
        """A new component."""
        return PipelinedUnit(self)


class PipelinedUnit(UnitComponent):
    """The hardware of a configuration, which `create()` makes.

    Operands are accepted at most every `interval` cycles, and results leave in order `latency` cycles
    later, whatever the data. While a result waits for `o.ready` the whole pipeline stands still, so
    `i.ready` depends combinationally on `o.ready`; tie `o.ready` to 1 and that logic disappears.
    Reset drops the operations in flight.

    Members
    -------
    i : In(stream)
        Operands, in the payload fields that the configuration names.
    o : Out(stream)
        The result, in the payload field `value`.
    settings : In, only where the configuration has `settings`
        Values that stay the same while operations are in flight, such as a modulus loaded at run time.
    """

    def __init__(self, config: PipelineConfig) -> None:
        self._pipe, self._ports, result = config._lay_out()
        self._result = self._pipe.read(result, config.latency)
        self._done = self._pipe.at(config.latency)
        self._occupied = self._pipe.during(range(1, config.interval), "occupied")
        self._taps = {
            name: self._pipe.read(tap, self._pipe.tap_cycle) for name, tap in self._pipe.taps.items()
        }
        taps = {name: Out(len(value)) for name, value in self._taps.items()}
        super().__init__(config._operand_widths, len(result), config.setting_widths, **taps)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        advance = Signal()
        stages = Module()
        stages.d.comb += self._pipe.comb
        stages.d.sync += self._pipe.sync
        for name, submodule in self._pipe.submodules.items():
            stages.submodules[name] = submodule  # pyright: ignore[reportArgumentType]
        m.d.comb += [signal.eq(self.setting(name)) for name, signal in self._pipe.settings.items()]
        m.submodules.stages = EnableInserter(advance)(stages)
        m.d.comb += [port.eq(self.i.payload[name]) for name, port in self._ports.items()]
        m.d.comb += [getattr(self, name).eq(value) for name, value in self._taps.items()]
        m.d.comb += [
            advance.eq(self.o.ready | ~self.o.valid),
            self.i.ready.eq(advance & ~self._occupied),
            self._pipe.at(0).eq(self.i.valid & ~self._occupied),
            self.o.valid.eq(self._done),
            self.o.payload["value"].eq(self._result),
        ]
        return m
