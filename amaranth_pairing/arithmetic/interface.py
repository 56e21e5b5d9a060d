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
    """A base for the component of a unit of your own. It declares the ports that every unit has.

    Parameters
    ----------
    operand_widths : mapping
        The name and width of each field of `i`.
    result_width : int
        The width of the field `value` of `o`.
    setting_widths : mapping, optional
        The name and width of each field of `settings`.
    **others
        Further members of the signature.

    Members
    -------
    i : In(stream)
        The operands.
    o : Out(stream)
        The result.
    settings : In(struct)
        What is loaded at run time. It exists only with `setting_widths`.

    Attributes
    ----------
    hold : Value
        High while the unit must stand still. A core that waits for randomness stops its units with
        `EnableInserter`, which does not reach an `Instance`, so enable such a primitive only while this is
        low. The core sets it before it elaborates the unit.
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
        """The field of the `settings` port with this name."""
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
    """The base of the units of the wide datapath. docs/designs.md shows how to add your own.

    `create()` gives a component with a stream `i` and a stream `o` (field `value`). The datapath fills those
    fields of `i` that the component has: the operands `a` and `b`; the instruction's `a_shift`, `b_shift`,
    `subtract`, `wrap` and `take`; and a bit that is named as an instruction is, such as `test`. A unit of
    latency 0 must give 0 while it has nothing to do.

    Attributes
    ----------
    modulus : int
        The modulus that it works with.
    operations : tuple of Opcode
        The instructions that it offers. All must belong to one kind of unit.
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
    def latency(self) -> int:
        """The cycles from the one that accepts operands to the one that offers their result."""

    @property
    @abstractmethod
    def interval(self) -> int:
        """The initiation interval: the least number of cycles from one accepted operation to the next."""

    @property
    def dsp_count(self) -> int:
        """DSP blocks. Synthesis may need fewer where a digit is tiny or a constant trivial."""
        return 0

    @abstractmethod
    def execute(self, instruction: Instruction, a: int, b: int, state: RunState) -> int:
        """The model of an instruction: its result for these register values, bit for bit.

        `instruction.opcode` is the `Opcode`. `state` holds what units keep between instructions: the
        `condition` bit, and the iterator `randomness`.
        """

    @abstractmethod
    def create(self) -> wiring.Component:
        """A new component."""

    @property
    def settings(self) -> dict[str, int]:
        """The fields of the `settings` port for this modulus; empty if the modulus is built in."""
        return {}

    @property
    def parts(self) -> tuple["UnitConfig", ...]:
        """This unit, and those that it wraps.

        :meta private:
        """
        return (self,)


class MultiplierConfig(UnitConfig):
    """The base of the modular multipliers' configurations: `value = a * b / radix mod modulus`.

    `create()` gives a component with a stream `i` (fields `a` and `b`) and a stream `o` (field `value`).
    While `o.ready` is high, it accepts operands whenever the last came at least `interval` cycles ago,
    and offers their result `latency` cycles later. Neither figure depends on the data. A stalled result
    stays until it is taken, and reset drops the operations in flight.

    A multiplier whose modulus is loaded at run time also has an input `settings`, which must show the
    configuration's `settings` from before an operation is accepted until its result is taken.

    Attributes
    ----------
    luts_a_bit, luts_a_block : (float, float)
        The LUTs per bit of the modulus and per DSP block, each with four-input and with six-input LUTs.
        `area` estimates from them whether a core fits a part. The defaults are on the high side.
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
        """Montgomery's R, or 1 for plain residues. It can depend on every parameter, so never assume it."""

    @property
    @abstractmethod
    def operand_bound(self) -> int:
        """Operands must be below this. `model` checks that, and the hardware does not."""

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
        """An estimate of its LUTs, from `luts_a_bit` and `luts_a_block`.

        Each term has a `name`, an `amount`, and in `luts` the cost of one, with four and with six inputs.
        """
        kind = type(self).__name__
        return [
            AreaTerm(f"{kind} bit", self.modulus.bit_length(), self.luts_a_bit),
            AreaTerm(f"{kind} block", self.dsp_count, self.luts_a_block),
        ]

    def by_words(self, word_width: int) -> Self | None:
        """This multiplier, if it takes and gives such words by itself; see `compiler`'s `WordMultiplier`.

        :meta private:
        """
        return None

    @property
    def representation(self) -> Representation:
        """How an operand stands for a residue: "plain", "montgomery" or "polynomial"."""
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
    def sized(cls, demand: Demand) -> Self:
        """The configuration that best meets a datapath's demand.

        :meta private:
        """
