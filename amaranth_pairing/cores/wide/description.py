"""The wide datapath's options, and the list of units that follows from them."""

import dataclasses
import json
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, cast

from amaranth_pairing._cache import digest
from amaranth_pairing._checks import require_integer, require_type
from amaranth_pairing.arithmetic import (
    ModularAdder,
    ModularInverter,
    MultiplierConfig,
    PolynomialMultiplier,
    UnitConfig,
)
from amaranth_pairing.arithmetic.adders.compact import CompactModularAdder
from amaranth_pairing.arithmetic.adders.loadable import LoadableAdder
from amaranth_pairing.arithmetic.adders.terms import LEAST_MODULUS, TERM_COUNTS
from amaranth_pairing.arithmetic.logic import LogicUnit
from amaranth_pairing.arithmetic.multipliers.adapted import within_bounds
from amaranth_pairing.arithmetic.multipliers.mipmm.adder import PolynomialAdder
from amaranth_pairing.arithmetic.multipliers.montgomery.reduction import loose_bound
from amaranth_pairing.arithmetic.multipliers.solinas.scaler import SolinasScaler
from amaranth_pairing.arithmetic.randomness import RandomSource
from amaranth_pairing.compiler import Program
from amaranth_pairing.compiler.isa import Instruction, Opcode
from amaranth_pairing.compiler.machine import operand_words
from amaranth_pairing.compiler.machines.wide.machine import WideMachine, register_width
from amaranth_pairing.compiler.machines.wide.polynomials import plain_offset
from amaranth_pairing.compiler.units import Loadable
from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.montgomery import MontgomeryCurve
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.formulas.groups.ladder import COORDINATE

from ..description import AnyCurve, Datapath, Description, Parameter
from ..interface import MAX_OPERAND_WORDS, WORD_BITS, CoreComponent, CoreInfo
from .datapath import WideDatapath, abort_bit, wipe_plan
from .load_map import LOAD_MAP_VERSION, MAX_SEGMENTS, SEGMENT_INSTRUCTIONS
from .load_plan import LoadPlan
from .terms import AUTO, factor_bound, least_interval, term_adder, terms_for

DEFAULT_WIDTH = 256
ABORTED = "the operation was aborted, and its results are wiped"

# The depth at which block RAM is widest on every family, and that of the least distributed RAM.
_BLOCK_REGISTERS, _DISTRIBUTED_REGISTERS = 512, 64
# As in Bahadori and Järvinen's processor.
_LOADABLE_DSP_BUDGET = 12
_MAX_MULTIPLIERS, _MAX_ADDERS, _MAX_REGISTERS = 32, 4, 4096


class _Site(NamedTuple):
    """What a further unit is made for. A register has `width` bits, and holds a value times `radix`."""

    modulus: int
    curve: AnyCurve | None
    width: int
    radix: int


def _scaler(site: _Site) -> UnitConfig:
    if not isinstance(site.curve, MontgomeryCurve):
        raise InputError("the scaler multiplies by a24, and so needs a Montgomery curve")
    return SolinasScaler(modulus=site.modulus, factor=site.curve.a24)


# The registry of further units. Core files store these names.
_UNITS: dict[str, Callable[[_Site], UnitConfig]] = {
    "logic": lambda site: LogicUnit(modulus=site.modulus, width=site.width),
    "inverter": lambda site: ModularInverter(modulus=site.modulus, factor=site.radix**2 % site.modulus),
    "randomness": lambda site: RandomSource(modulus=site.modulus),
    "scaler": _scaler,
}
_COPIES = ("multiplier", "adder")
_ADDERS = ("pipelined", "compact")


def _shift_bits_for(curve: AnyCurve | None) -> int:
    """With these the adder multiplies by the tower's constants in few steps."""
    factors = (curve.i2, *curve.xi) if isinstance(curve, Curve) else ()
    return 2 if any(abs(factor) > 2 for factor in factors) else 1


@dataclass(frozen=True, kw_only=True)
class Wide(Datapath):
    """The docstring of `compose` explains the parameters."""

    kind = "wide"
    default_multiplier = "montgomery"

    units: tuple[str | UnitConfig, ...] = ()
    multipliers: int = 1
    adders: int = 1
    adder: str | UnitConfig = "pipelined"
    terms: int | str = 2
    a_shift_bits: int | None = None
    registers: int | None = None
    distributed_ram: bool = False
    holds_secrets: bool | None = None
    plain_values: bool | None = None
    loadable: bool = False
    width: int | None = None
    instructions: int = 16384

    def describe(self) -> dict[str, Parameter]:
        return {
            "units": self.units,
            "multipliers": self.multipliers,
            "adders": self.adders,
            "adder": self.adder,
            "terms": self.terms,
            "a_shift_bits": self.a_shift_bits,
            "registers": self.registers,
            "distributed_ram": self.distributed_ram,
            "holds_secrets": self.holds_secrets,
            "plain_values": self.plain_values,
            "loadable": self.loadable,
            "width": self.width,
            "instructions": self.instructions,
        }

    def __post_init__(self) -> None:
        require_type("units", self.units, tuple)
        for what, unit, names in [
            *(("unit", u, (*_COPIES, *_UNITS)) for u in self.units),
            ("adder", self.adder, _ADDERS),
        ]:
            if not isinstance(unit, UnitConfig) and unit not in names:
                raise UsageError(f"unknown {what} {unit!r:.40}; the known ones are {', '.join(names)}")
        if not isinstance(self.terms, int | str) or self.terms not in (2, *TERM_COUNTS, AUTO):
            raise InputError(f'terms must be 2, 4, 6, 8 or "{AUTO}", not {self.terms!r:.20}')
        for name in ("distributed_ram", "holds_secrets", "plain_values", "loadable"):
            if (flag := getattr(self, name)) is not None:
                require_type(name, flag, bool)
        require_integer("multipliers", self.multipliers, 1, _MAX_MULTIPLIERS - self.units.count("multiplier"))
        require_integer("adders", self.adders, 1, _MAX_ADDERS - self.units.count("adder"))
        require_integer(
            "instructions", self.instructions, SEGMENT_INSTRUCTIONS, MAX_SEGMENTS * SEGMENT_INSTRUCTIONS
        )
        if self.instructions % SEGMENT_INSTRUCTIONS:
            raise InputError(
                f"instructions must be a multiple of {SEGMENT_INSTRUCTIONS}, not {self.instructions}"
            )
        if self.registers is not None:
            require_integer("registers", self.registers, 16, _MAX_REGISTERS)
            if self.registers.bit_count() != 1:
                raise InputError(f"registers must be a power of two, not {self.registers}")
        if self.width is not None:
            require_integer("width", self.width, 2, MAX_OPERAND_WORDS * WORD_BITS)
        if not self.loadable and (self.width is not None or self.instructions != Wide.instructions):
            raise UsageError("only a core that is loadable has the parameters width and instructions")

    def _holds_secrets(self, description: Description) -> bool:
        is_key_agreement = isinstance(description.curve, MontgomeryCurve)
        return is_key_agreement if self.holds_secrets is None else self.holds_secrets

    def _register_count(self, curve: AnyCurve | None) -> int:
        """A built-in program that needs more gets more. The values of a BLS24 pairing are twice as large."""
        if self.loadable:
            return 2048 if isinstance(curve, Curve) and curve.family == "BLS24" else _BLOCK_REGISTERS
        return _DISTRIBUTED_REGISTERS if self.distributed_ram else _BLOCK_REGISTERS

    def _shift_bits(self, description: Description) -> int:
        return _shift_bits_for(description.curve) if self.a_shift_bits is None else self.a_shift_bits

    def _terms(self, description: Description, multipliers: int, needs_two: bool) -> int:
        """`needs_two` says that some option of the core rules more out."""
        if isinstance(self.terms, int):
            return self.terms
        if needs_two or description.modulus < LEAST_MODULUS or not self._shift_bits(description):
            return 2
        try:
            fastest = self._multiplier(description, multipliers, TERM_COUNTS[-1])
        except InputError:
            return 2  # Sums for operands need a little more room. If two terms fail too, they say why.
        return 2 if fastest.representation == "polynomial" else terms_for(fastest.interval / multipliers)

    def _multiplier(self, description: Description, copies: int, terms: int) -> MultiplierConfig:
        modulus, budget = description.modulus, description.dsp_budget
        compares = self.adder == "pipelined" or (
            not isinstance(self.adder, str) and Opcode.DIFF in self.adder.operations
        )
        usual_budget = _LOADABLE_DSP_BUDGET if self.loadable else None
        width = self.width or max(DEFAULT_WIDTH, operand_words(modulus.bit_length()) * WORD_BITS)
        demand = dataclasses.replace(
            description.demand(),
            dsp_budget=usual_budget if budget is None else budget // copies,
            canonical=self.loadable or not compares,
            min_interval=least_interval(terms),
            operand_bound=factor_bound(modulus, self._shift_bits(description)) if terms > 2 else 0,
            loadable_bits=width if self.loadable else None,
        )
        try:
            multiplier = description.multiplier_for(demand)
        except InputError as error:
            if budget is None or copies == 1:
                raise
            raise InputError(
                f"{copies} multipliers share {budget} DSP blocks, and for each: {error}"
            ) from None
        if self.loadable or multiplier.representation == "polynomial":
            return multiplier
        if not compares:
            return within_bounds(multiplier, demand.target.tile, operands=modulus, results=modulus)
        # The compiler reduces whatever is out of a unit's bounds, but takes three instructions for each bit.
        if isinstance(description.multiplier, str):
            return within_bounds(
                multiplier, demand.target.tile, operands=loose_bound(modulus), results=2 * modulus
            )
        return multiplier

    def _loadable_adder(self, multiplier: MultiplierConfig) -> LoadableAdder:
        if not (multiplier.settings and hasattr(multiplier, "with_modulus")):
            raise InputError(
                "a loadable core needs a multiplier that takes its modulus at run time, as word-serial and "
                "systolic do"
            )
        bits = cast(Loadable, multiplier).modulus_bits
        if self.width not in (None, bits):
            raise InputError(f"the core's width is {self.width}, but the multiplier's {bits}")
        # A register holds a host's slot, and a product of the widest modulus that is not yet canonical.
        product_bits = bits + (multiplier.largest_result > multiplier.modulus)
        return LoadableAdder(
            modulus=multiplier.modulus, width=max(operand_words(bits) * WORD_BITS, product_bits)
        )

    def _adder(self, description: Description, multiplier: MultiplierConfig, terms: int) -> UnitConfig:
        modulus = description.modulus
        if terms > 2:
            if self.adder != "pipelined" or multiplier.representation == "polynomial":
                raise InputError(f"only the pipelined adder can take {terms} terms, and no polynomials")
            return term_adder(multiplier, terms, self._shift_bits(description))
        if not isinstance(self.adder, str):
            return self.adder
        if self.adder == "compact":
            # Six-input LUTs have the time for the faster form.
            return CompactModularAdder(modulus=modulus, parallel=description.family.lut_inputs == 6)
        if self.loadable:
            return self._loadable_adder(multiplier)
        if multiplier.representation == "polynomial":
            form = cast(PolynomialMultiplier, multiplier)
            widest = max(form.operand_bound, 2 * plain_offset(form))
            return PolynomialAdder(multiplier=form, wrap_width=register_width(modulus, widest))
        widest = max(loose_bound(modulus), multiplier.result_bound(*[multiplier.operand_bound] * 2))
        return ModularAdder(
            modulus=modulus,
            canonical=False,
            a_shift_bits=self._shift_bits(description),
            b_shift_bits=1,
            wrap_width=register_width(modulus, widest),
        )

    def machine(self, description: Description) -> WideMachine:
        if self.distributed_ram and not description.family.has_distributed_ram:
            raise UsageError(
                f"the {description.name} core needs distributed RAM, and {description.family.name} has none"
            )
        further = [unit for unit in self.units if unit not in _COPIES]
        if self.loadable and (self.adder != "pipelined" or further not in ([], ["logic"])):
            raise InputError(
                "of the further units and adders, only the logic unit can do without a built-in modulus"
            )
        if self.loadable and self._holds_secrets(description):
            raise InputError(
                "a loadable core cannot take every run for a secret one; "
                "give holds_secrets=False, and name the secret operands"
            )
        multipliers, adders = (
            self.multipliers + self.units.count("multiplier"),
            self.adders + self.units.count("adder"),
        )
        # The protected ladder's scalar must not pass the multiplier bare, on its way to Montgomery form.
        is_protected = any(name.endswith("-protected") for name in description.entries)
        plain_values = is_protected if self.plain_values is None else self.plain_values
        has_other_adders = adders > 1 or self.adder != "pipelined"
        needs_two = has_other_adders or self.loadable or self.distributed_ram or plain_values
        terms = self._terms(description, multipliers, needs_two)
        multiplier = self._multiplier(description, multipliers, terms)
        adder = self._adder(description, multiplier, terms)
        width = (
            getattr(adder, "wrap_width", None) or operand_words(description.modulus.bit_length()) * WORD_BITS
        )
        site = _Site(description.modulus, description.curve, width, 1 if plain_values else multiplier.radix)
        machine = WideMachine(
            units=(
                *[multiplier] * multipliers,
                *[adder] * adders,
                *(_UNITS[unit](site) if isinstance(unit, str) else unit for unit in further),
            ),
            registers=self.registers or self._register_count(description.curve),
            forwarding=self.distributed_ram,
            plain_values=plain_values,
            loadable=self.loadable,
        )
        if self.a_shift_bits not in (None, fixed := machine.adder.a_shift_bits):
            raise InputError(f"this core's adder has a_shift_bits = {fixed}, and no choice of it")
        return machine

    def load_plan(self, program: Program) -> LoadPlan:
        return LoadPlan(program, self.instructions // SEGMENT_INSTRUCTIONS)

    def accept(self, program: Program, description: Description) -> Program:
        if self.loadable:
            self.load_plan(program).check(description.name)
        if not self._holds_secrets(description):
            return program
        if abort_bit(program) >= WORD_BITS:
            raise InputError(f"a core that holds secrets takes at most {WORD_BITS - 1} faults an entry point")
        # Every operand is secret then, but for a key agreement's public coordinate.
        public = COORDINATE if isinstance(description.curve, MontgomeryCurve) else None
        entries = (
            dataclasses.replace(e, secrets=tuple(n for n in e.inputs if n != public or n in e.secrets))
            for e in program.entries
        )
        return dataclasses.replace(program, entries=tuple(entries))

    def complete(self, info: CoreInfo, program: Program, description: Description) -> CoreInfo:
        machine, holds_secrets = cast(WideMachine, program.machine), self._holds_secrets(description)
        plan, load_plan = wipe_plan(program, holds_secrets), self.load_plan(program)
        wipe_cycles = plan.cycles if plan else 0
        draws = _draws(program) if machine.offers(Opcode.RANDOM) else [0] * len(program.entries)
        entries = []
        for entry, compiled, drawn in zip(info.entries, program.entries, draws, strict=True):
            unused = ["no fault has this bit"] * (abort_bit(program) - len(entry.faults))
            entries.append(
                dataclasses.replace(
                    entry,
                    faults=(*entry.faults, *unused, ABORTED) if holds_secrets else entry.faults,
                    # A forwarded result is stored a cycle after it can be read.
                    cycles=entry.cycles
                    + machine.forwarding
                    + (wipe_cycles if holds_secrets or entry.secrets else 0),
                    random_words=drawn * info.operand_words,
                    resident=not self.loadable or load_plan.is_resident(compiled),
                )
            )
        identity = info.identity ^ holds_secrets
        if self.loadable:
            hardware = json.dumps([machine.describe(), self.instructions, LOAD_MAP_VERSION], sort_keys=True)
            identity = int(digest(hardware)[:16], 16)
        return dataclasses.replace(
            info,
            identity=identity,
            entries=tuple(entries),
            holds_secrets=holds_secrets,
            loads=self.loadable,
            wipe_cycles=wipe_cycles + holds_secrets,  # an abort takes a cycle to stop the engine
        )

    def create(self, program: Program, description: Description) -> CoreComponent:
        plan = self.load_plan(program) if self.loadable else None
        return WideDatapath(program, holds_secrets=self._holds_secrets(description), load_plan=plan)


def _draws(program: Program) -> list[int]:
    """How many random values each entry point takes."""
    issued = program.count(lambda step: Counter([cast(Instruction, step).opcode]))
    return [issued[entry.routine][Opcode.RANDOM] for entry in program.entries]
