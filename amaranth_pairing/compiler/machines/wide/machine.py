"""What the compiler knows of the wide datapath: its list of units, and their timing."""

import dataclasses
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self, cast

from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.language.field import Op

from ...isa import OPCODE_BITS, WAIT_BITS, Encoding, Opcode, Role
from ...machine import HOST_WORD_BITS, Machine, MachineDescription, operand_words
from ...schedule import Timing
from ...trace import Costs
from ...units import Adder, FactorUnit, Loadable, Multiplier, TermUnit, Unit

# A register must not be read in the very cycle in which it is written: block RAM leaves that undefined.
READ_MARGIN = 2

# The issue slots for each product from which formulas trade products for additions, by the adder's terms.
_CHEAP_ADDITIONS = {2: 10, 4: 4, 6: 3, 8: 3}
# With fewer for each product, an adder of two terms fills so many that unrolled loops pack them better.
_SPARE_SLOTS = 12
_SHORT_INTERVAL = 4
# The instruction that each of the formulas' optional operations needs.
_NEEDS = {
    Op.INVERT: Opcode.INVERT,
    Op.BITS: Opcode.AND,
    Op.LACKS: Opcode.TEST,
    Op.CHOOSE: Opcode.SELECT,
    Op.RANDOM: Opcode.RANDOM,
}


def role_of(unit: Unit) -> Role:
    return unit.operations[0].value.role


def register_width(modulus: int, bound: int) -> int:
    """Room for anything the host can write and for values below `bound`, under a sign bit for flags."""
    return max(operand_words(modulus.bit_length()) * HOST_WORD_BITS, (bound - 1).bit_length()) + 1


@dataclass(frozen=True, kw_only=True)
class WideMachine(Machine):
    """One instruction a cycle, over a register file with one write port, and a read port for each term.

    Parameters
    ----------
    units : tuple of Unit
        Copies of the multiplier take products in turn. Each copy of the adder after the first has its own
        part of the instruction, two read ports and a write port.
    forwarding : bool
        Whether the registers are distributed RAM, which forwards a result to the next operand.
    plain_values : bool
        Keep values out of Montgomery form, at two products for one.
    loadable : bool
        Whether a host loads the program. Constants must then fit its operands, and the sequencer may stop
        after any instruction, for as long as it takes the units to finish.
    """

    datapath = "wide"

    units: tuple[Unit, ...]
    multiplier: Multiplier = field(init=False, repr=False)
    forwarding: bool = False
    plain_values: bool = False
    loadable: bool = False

    def __post_init__(self) -> None:
        for unit in self.units:
            roles = {opcode.value.role for opcode in unit.operations}
            if len(roles) != 1 or Role.SEQUENCER in roles:
                raise InputError(f"{type(unit).__name__} must offer instructions of one kind of unit")
        object.__setattr__(self, "multiplier", self.unit_for(Opcode.MUL))
        for unit in self.units:
            self._check(unit)
        if (self.multiplier.representation == "polynomial") != self.offers(Opcode.TERM):
            raise InputError(f"the adder cannot work on values in {self.multiplier.representation} form")
        if self.offers(Opcode.TERM) and (self.offers(Opcode.SCALE) or self.plain_values):
            raise InputError("polynomials cannot be kept as plain values, or go through a scaler")
        if self.forwarding and self.count(Role.ADDER) > 1:
            raise InputError("registers in distributed RAM have one write port, and so one adder")
        if self.term_unit:
            self._check_terms(self.term_unit)
        if self.offers(Opcode.DIFF):
            if self.width < (needed := register_width(self.modulus, self.adder.operand_bound)):
                raise InputError(f"the adder's wrap_width must be at least {needed}, not {self.width}")
        elif not self.offers(Opcode.TEST):
            raise InputError("an adder that cannot compare needs the logic unit beside it")
        elif self.multiplier.result_bound(self.modulus, self.modulus) > self.modulus:
            raise InputError("an adder that cannot compare needs a multiplier with canonical results")

    def _check_terms(self, adder: TermUnit) -> None:
        if self.forwarding or self.loadable or self.plain_values or self.count(Role.ADDER) > 1:
            raise InputError(
                f"an adder of {adder.terms} terms must be the only one, in a core with block RAM, "
                "a built-in modulus and no plain_values"
            )
        if adder.factor_gain and adder.factor_bound > self.multiplier.operand_bound:
            raise InputError("the pre-adder's sums could pass the multiplier's operand bound")

    def _check(self, unit: Unit) -> None:
        role = role_of(unit)
        if unit.modulus != self.modulus:
            raise InputError(f"the multiplier's modulus is {self.modulus}, but the {role}'s {unit.modulus}")
        if role not in (Role.MULTIPLIER, Role.ADDER) and self.count(role) > 1:
            raise InputError(f"a core has at most one {role} unit")
        if unit != self.by_role[role]:
            raise InputError(f"a core's {role}s must be copies of one unit")
        if role in (Role.SCALER, Role.INVERTER) and not hasattr(unit, "factor"):
            raise InputError(f"the {role} must state its factor")
        if role is Role.ADDER and unit.interval != 1 and self.count(role) > 1:
            raise InputError("several adders must each take an addition in every cycle")

    @cached_property
    def _offered(self) -> dict[Opcode, Unit]:
        return {opcode: unit for unit in reversed(self.units) for opcode in unit.operations}

    def offers(self, opcode: Opcode) -> bool:
        return opcode in self._offered

    def unit_for(self, opcode: Opcode) -> Unit:
        if not self.offers(opcode):
            raise InputError(f"no unit of this core offers `{opcode.name.lower()}`")
        return self._offered[opcode]

    def factor_of(self, opcode: Opcode) -> int:
        return cast(FactorUnit, self.unit_for(opcode)).factor

    def count(self, role: Role) -> int:
        return sum(role_of(unit) is role for unit in self.units)

    @cached_property
    def by_role(self) -> dict[Role, Unit]:
        """One unit for each role that any has."""
        return {role: unit for role in Role for unit in self.units if role_of(unit) is role}

    @property
    def adder(self) -> Adder:
        return cast(Adder, self.unit_for(Opcode.ADD))

    @cached_property
    def term_unit(self) -> TermUnit | None:
        """The adder, if it takes more than two terms."""
        return cast(TermUnit, self.adder) if self.adder.terms > 2 else None

    @cached_property
    def pre_adder(self) -> TermUnit | None:
        """The adder, if the multiplier's operands pass through it."""
        return self.term_unit if self.term_unit and self.term_unit.factor_gain else None

    @property
    def all_units(self) -> tuple[Unit, ...]:
        return self.units

    @property
    def _modulus_bits(self) -> int:
        return cast(Loadable, self.multiplier).modulus_bits if self.loadable else self.modulus.bit_length()

    @property
    def operand_words(self) -> int:
        return operand_words(self._modulus_bits)

    @property
    def width(self) -> int:
        """The bits in a register."""
        return self.adder.wrap_width or self.operand_words * HOST_WORD_BITS

    @property
    def costs(self) -> Costs:
        product, addition = map(self.timing, (Role.MULTIPLIER, Role.ADDER))
        gap, adders = product.interval / product.copies, self.count(Role.ADDER)
        inversion = self.timing(Role.INVERTER).latency / gap if self.offers(Opcode.INVERT) else None
        has_spare_slots = bool(self.term_unit) or gap >= _SPARE_SLOTS
        return Costs(
            cheap_additions=gap * adders >= _CHEAP_ADDITIONS[self.adder.terms],
            extras=frozenset(op for op, opcode in _NEEDS.items() if self.offers(opcode)),
            product_latency=round((product.latency + 2 * addition.latency) / gap),
            inversion_cost=None if inversion is None else round(inversion),
            overlaps_passes=has_spare_slots and adders == 1 and not (self.forwarding or self.loadable),
        )

    @property
    def encoding(self) -> Encoding:
        return Encoding(
            self.registers,
            opcode_bits=max(OPCODE_BITS, *(opcode.value.code.bit_length() for opcode in self._offered)),
            wait_bits=WAIT_BITS,
            shift_bits=(self.adder.a_shift_bits, self.adder.b_shift_bits),
            sides=self.count(Role.ADDER) - 1,
            terms=self.adder.terms - 2,
        )

    @property
    def read_cycles(self) -> int:
        """From an instruction to its operands in their registers. Block RAM takes a cycle of its own."""
        return 2 if self.forwarding else 3

    def operand_cycle(self, role: Role) -> int:
        """A unit that begins with registers of its own takes its operands straight from distributed RAM."""
        if role is Role.MULTIPLIER and self.pre_adder:
            return self.read_cycles + self.pre_adder.factor_latency
        return self.read_cycles - (self.forwarding and self.by_role[role].registers_operands)

    def delay(self, role: Role) -> int:
        """The registers between a unit and the write port. All but multipliers and adders share one."""
        if role not in (Role.MULTIPLIER, Role.ADDER):
            return 1
        # A product takes the issue slot once, and the write port once. If the latencies differ by whole
        # intervals, both fall on the same addition and the others go through. Short intervals need that slot.
        interval = self.multiplier.interval
        pre_adding = self.pre_adder.factor_latency if self.pre_adder else 0
        offset = (pre_adding + self.multiplier.latency - self.adder.latency) % interval
        if offset == 0 or interval > _SHORT_INTERVAL or self.forwarding:
            return 0
        if role is Role.ADDER:
            return int(offset == 1)
        return interval - offset if offset > 1 else 0

    def write_cycle(self, role: Role) -> int:
        """From an instruction to its result at the write port."""
        return self.operand_cycle(role) + self.by_role[role].latency + self.delay(role)

    def timing(self, role: Role) -> Timing:
        latency, interval = self.write_cycle(role) - self.forwarding, self.by_role[role].interval
        if role is Role.ADDER:
            return Timing(latency, interval, side_slots=self.count(role) - 1)
        return Timing(latency, interval, copies=self.count(role))

    def floor(self, products: int) -> int:
        return super().floor(products) // self.count(Role.MULTIPLIER)

    def holding(self, registers: int) -> Self:
        return self if self.loadable else super().holding(registers)

    def with_modulus(self, modulus: int) -> Self:
        if not self.loadable:
            return self
        loaded = {unit: cast(Loadable, unit).with_modulus(modulus) for unit in self.by_role.values()}
        return dataclasses.replace(self, units=tuple(loaded[unit] for unit in self.units))

    def describe(self) -> MachineDescription:
        description = super().describe() | self.encoding.describe()
        for role in self.by_role:
            timing = self.timing(role)
            description |= {f"{role}_latency": timing.latency, f"{role}_interval": timing.interval}
        for opcode in filter(self.offers, (Opcode.SCALE, Opcode.INVERT)):
            description[f"{opcode.value.role}_factor"] = hex(self.factor_of(opcode))
        description["adder_bound"] = hex(self.adder.operand_bound)
        if unit := self.term_unit:
            gains = {"sum_gain": unit.gain, "factor_gain": unit.factor_gain or (0, 0)}
            description |= {
                "terms": unit.terms,
                **{key: f"+{up} -{down}" for key, (up, down) in gains.items()},
            }
        if self.loadable:
            # The bounds follow the modulus. What stays is whether a product needs a reduction.
            if self.multiplier.largest_result > self.modulus:
                description["lazy_products"] = 1
            for key in ("modulus", "operand_bound", "result_bound", "adder_bound"):
                del description[key]
            description["width"] = self._modulus_bits
        return description | {
            "multipliers": self.count(Role.MULTIPLIER),
            "adders": self.count(Role.ADDER),
            "register_bits": self.width,
            "jump_cycles": self.jump_steps,
            "loadable": int(self.loadable),
        }
