"""What all units share: the stream ports, and the way that a unit describes itself."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Literal, NamedTuple, Protocol, Self, cast

from amaranth.hdl import Const, Module, ResetInserter, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from amaranth_pairing._checks import require_integer
from amaranth_pairing.compiler.isa import Instruction, Opcode
from amaranth_pairing.compiler.units import RunState
from amaranth_pairing.targets import Target

Representation = Literal["plain", "montgomery", "polynomial"]


class AreaTerm(NamedTuple):
    """Something that LUTs grow with, and the LUTs that each one of it takes, of four inputs and of six.

    benchmarks/measure_estimates.py fits those to syntheses, by the term's name.
    """

    name: str
    amount: float
    luts: tuple[float, float]


class UnitComponent(wiring.Component):
    """The ports of every unit: streams `i` and `o`, and `settings` if anything is loaded at run time.

    A core that waits for randomness stops its units by `EnableInserter`, which does not reach into an
    `Instance`. So it also sets their attribute `hold`, which is then high while they must stand still.
    """

    i: stream.Interface
    o: stream.Interface
    settings: Signal
    hold: Value = Const(0)

    def __init__(
        self,
        operand_widths: Mapping[str, int],
        result_width: int,
        setting_widths: Mapping[str, int] | None = None,
        **others: wiring.Member,
    ) -> None:
        members = {
            "i": In(stream.Signature(data.StructLayout(dict(operand_widths)))),
            "o": Out(stream.Signature(data.StructLayout({"value": result_width}))),
        }
        if setting_widths:
            members["settings"] = In(data.StructLayout(dict(setting_widths)))
        super().__init__(members | others)

    def elaborate(self, platform: object) -> Module:
        raise NotImplementedError

    def setting(self, name: str) -> Value:
        return Value.cast(cast("data.View[data.StructLayout]", self.settings)[name])


class _Creates(Protocol):
    def create(self) -> wiring.Component: ...


def add_unit(
    m: Module,
    name: str,
    config: _Creates,
    *,
    settings: Mapping[str, Value] | None = None,
    hold: Value | None = None,
    reset: Value | None = None,
) -> UnitComponent:
    """Add a unit whose results are always taken. Without `settings`, a loadable one keeps its own."""
    # A user's component has these ports, but need not be of this class.
    unit = cast(UnitComponent, config.create())
    unit.hold = Const(0) if hold is None else hold
    m.submodules[name] = unit if reset is None else ResetInserter(reset)(unit)
    m.d.comb += unit.o.ready.eq(1)
    if "settings" in unit.signature.members:
        values = settings or cast(UnitConfig, config).settings
        m.d.comb += [
            UnitComponent.setting(unit, key).eq(values[key]) for key in cast(UnitConfig, config).settings
        ]
    return unit


class UnitConfig(ABC):
    """The base of everything that the wide datapath's list of units can hold.

    `create()` gives a component with a stream `i` and a stream `o` (field `value`). The datapath fills those
    fields of `i` that the component has: the operands `a` and `b`; the instruction's `a_shift`, `b_shift`,
    `subtract`, `wrap` and `take`; and a bit that is named as an instruction is, such as `test`. A unit of
    latency 0 must give 0 while it has nothing to do.
    """

    modulus: int
    # The instructions that it offers. All are of one role.
    operations: tuple[Opcode, ...]
    # The operands that one instruction can give it. An adder with more is a `compiler.units.TermUnit`.
    terms = 2
    # Its first stage only registers its operands.
    registers_operands = False
    # To subtract, it takes the complement of `b`.
    complements_b = False
    # A reset leaves no value in it. Any other unit is wiped by operations on zeros.
    reset_clears = False

    @property
    @abstractmethod
    def latency(self) -> int: ...

    @property
    @abstractmethod
    def interval(self) -> int: ...

    @property
    def dsp_count(self) -> int:
        return 0

    @abstractmethod
    def execute(self, instruction: Instruction, a: int, b: int, state: RunState) -> int:
        """What an instruction makes of these register values, bit for bit."""

    @abstractmethod
    def create(self) -> wiring.Component:
        """A new component."""

    @property
    def settings(self) -> dict[str, int]:
        """The fields of the `settings` port for this modulus; empty if the modulus is built in."""
        return {}

    @property
    def parts(self) -> tuple["UnitConfig", ...]:
        """This unit, and those that it wraps."""
        return (self,)


class MultiplierConfig(UnitConfig):
    """The base of the modular multipliers' configurations: `value = a * b / radix mod modulus`.

    `create()` gives a component with a stream `i` (fields `a` and `b`) and a stream `o` (field `value`).
    While `o.ready` is high, it accepts operands whenever the last came at least `interval` cycles ago,
    and offers their result `latency` cycles later. Neither figure depends on the data. A stalled result
    stays until it is taken, and reset drops the operations in flight.

    A multiplier whose modulus is loaded at run time also has an input `settings`, which must show the
    configuration's `settings` from before an operation is accepted until its result is taken.
    """

    operations = (Opcode.MUL,)
    # For `area`, with four inputs and with six. These are on the high side of the toolkit's own.
    luts_a_bit: ClassVar[tuple[float, float]] = (5, 6)
    luts_a_block: ClassVar[tuple[float, float]] = (100, 50)

    @property
    @abstractmethod
    def dsp_count(self) -> int: ...

    @property
    @abstractmethod
    def radix(self) -> int:
        """Montgomery's R, or 1 for plain residues."""

    @property
    @abstractmethod
    def operand_bound(self) -> int:
        """Operands must be below this."""

    @abstractmethod
    def result_bound(self, a_bound: int, b_bound: int) -> int:
        """Results are below this when the operands are below these."""

    @abstractmethod
    def model(self, a: int, b: int) -> int:
        """The result, bit for bit."""

    def execute(self, instruction: Instruction, a: int, b: int, state: RunState) -> int:
        return self.model(a, b)

    @property
    def largest_result(self) -> int:
        """All results are below this."""
        return self.result_bound(self.operand_bound, self.operand_bound)

    @property
    def area(self) -> list[AreaTerm]:
        """An estimate of its LUTs: the adder tree behind each DSP block, and the width of everything else."""
        kind = type(self).__name__
        return [
            AreaTerm(f"{kind} bit", self.modulus.bit_length(), self.luts_a_bit),
            AreaTerm(f"{kind} block", self.dsp_count, self.luts_a_block),
        ]

    def by_words(self, word_width: int) -> Self | None:
        """This multiplier, if it takes and gives such words by itself; see `compiler`'s `WordMultiplier`."""
        return None

    @property
    def representation(self) -> Representation:
        return "plain" if self.radix == 1 else "montgomery"

    def encode(self, residue: int) -> int:
        """The operand that stands for a residue."""
        require_integer("residue", residue)
        return residue * self.radix % self.modulus

    def decode(self, value: int) -> int:
        """The residue, below the modulus, that an operand or a result stands for."""
        require_integer("value", value)
        return value * pow(self.radix, -1, self.modulus) % self.modulus


@dataclass(frozen=True, kw_only=True)
class Demand:
    """What a datapath would like of its multiplier. Where one falls short, an adapter makes up for it.

    `operand_bound` is that of the operands that it will get. It gets at most one pair in `min_interval`
    cycles. With `loadable_bits`, it takes any modulus of up to so many bits at run time. `tuning` has the
    user's choices among the multiplier's own parameters.
    """

    modulus: int
    target: Target
    dsp_budget: int | None = None
    operand_bound: int = 0
    canonical: bool = False
    min_interval: int = 1
    loadable_bits: int | None = None
    tuning: Mapping[str, int] = field(default_factory=dict)


class SizedMultiplier(MultiplierConfig):
    """A multiplier that the registry can name, because it sizes itself for a datapath."""

    # The parameters that a description may set, beside the budget.
    tuning: ClassVar[tuple[str, ...]] = ()
    # Whether it comes in sizes that a DSP budget chooses from.
    scalable: ClassVar[bool] = True

    @classmethod
    @abstractmethod
    def sized(cls, demand: Demand) -> Self: ...
