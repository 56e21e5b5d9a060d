"""The fused datapath's options. Its widths and its threads follow from the multiplier."""

import dataclasses
from dataclasses import dataclass

from amaranth_pairing._checks import MAX_WIDTH, require_integer
from amaranth_pairing.arithmetic import ModularInverter, MultiplierConfig
from amaranth_pairing.arithmetic.multipliers.adapted import within_bounds
from amaranth_pairing.compiler import Program
from amaranth_pairing.compiler.machine import operand_words
from amaranth_pairing.compiler.machines.fused.isa import MAX_SHIFT, PORTS, WRITERS
from amaranth_pairing.compiler.machines.fused.machine import FusedMachine
from amaranth_pairing.errors import InputError

from ..description import Datapath, Description, Parameter
from ..interface import MAX_LANES, WORD_BITS, CoreComponent, CoreInfo
from ..wipe import with_wipe
from .datapath import FusedDatapath, wipe_plan
from .slots import slot_words
from .sums import factor_resolver, redundant_form, sum_resolver

# The depth at which block RAM is widest. A program that needs more gets more.
_REGISTERS = 512
# A product should arrive within about this many slots, or short routines spend their time waiting.
_MULTIPLIER_SLOTS = 7


def _require_suitable(multiplier: MultiplierConfig, description: Description) -> None:
    if multiplier.representation == "polynomial":
        raise InputError("the fused datapath cannot add polynomials; only the wide one has such an adder")
    if multiplier.interval != 1:
        within = "" if description.dsp_budget is None else f" within {description.dsp_budget} DSP blocks"
        raise InputError(
            "the fused datapath starts a product in every cycle, "
            f"and this multiplier takes one every {multiplier.interval}{within}"
        )


@dataclass(frozen=True, kw_only=True)
class Fused(Datapath):
    """The threads share `inverters` copies of `ModularInverter`."""

    kind = "fused"
    default_multiplier = "qpmm"

    inverters: int = 2

    def describe(self) -> dict[str, Parameter]:
        return {"inverters": self.inverters}

    def machine(self, description: Description) -> FusedMachine:
        modulus, demand = description.modulus, description.demand()
        bare = description.multiplier_for(demand)
        _require_suitable(bare, description)
        # A register holds a product or twice the modulus, and under its sign all that the host can write.
        widest = max(bare.largest_result, 2 * modulus)
        bits = modulus.bit_length()
        fold_bit = max(widest.bit_length(), operand_words(bits) * WORD_BITS - 1)
        if (width := fold_bit + 2) > MAX_WIDTH:
            raise InputError(f"a modulus of {bits} bits needs registers of {width}; the limit is {MAX_WIDTH}")
        # Two terms and the offset, each of the largest factor, with elements below 1.5 times 2^fold_bit.
        largest_factor = 5 << (fold_bit + MAX_SHIFT)
        roomy = description.multiplier_for(dataclasses.replace(demand, operand_bound=largest_factor))
        _require_suitable(roomy, description)
        multiplier = within_bounds(roomy, demand.target.tile, operands=largest_factor, results=1 << fold_bit)

        threads = max(-(-multiplier.latency // (_MULTIPLIER_SLOTS * WRITERS)) * WRITERS, PORTS)
        if threads > MAX_LANES:
            raise InputError(
                f"a latency of {multiplier.latency} needs {threads} threads; the limit is {MAX_LANES}"
            )
        require_integer("inverters", self.inverters, 1, threads)
        form = redundant_form(width)
        machine = FusedMachine(
            multiplier=multiplier,
            inverter=ModularInverter(modulus=modulus, factor=multiplier.radix**2),
            inverters=self.inverters,
            threads=threads,
            fold_bit=fold_bit,
            top_part=(form.partitions - 1) * width // form.partitions,
            resolve_cycles=sum_resolver(form).latency,
            factor_cycles=0,
            registers=_REGISTERS,
        )
        resolver = factor_resolver(form, machine.factor_offset, multiplier.operand_bound)
        return dataclasses.replace(machine, factor_cycles=resolver.latency)

    def complete(self, info: CoreInfo, program: Program, description: Description) -> CoreInfo:
        info = with_wipe(info, wipe_plan(program))
        # A wipe of everything holds its sweep until all slots are done.
        return dataclasses.replace(
            info, wipe_cycles=info.wipe_cycles and info.wipe_cycles + slot_words(program)
        )

    def create(self, program: Program, description: Description) -> CoreComponent:
        return FusedDatapath(program)
