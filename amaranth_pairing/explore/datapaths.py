"""What the estimates know of each datapath: its pace, its LUTs and its memories."""

from collections.abc import Callable
from typing import NamedTuple, cast

from amaranth_pairing.arithmetic.interface import AreaTerm, MultiplierConfig
from amaranth_pairing.compiler.isa import Opcode, Role
from amaranth_pairing.compiler.machine import HOST_WORD_BITS, Machine
from amaranth_pairing.compiler.machines.fused.machine import FusedMachine
from amaranth_pairing.compiler.machines.serial.machine import SerialMachine
from amaranth_pairing.compiler.machines.wide.machine import WideMachine
from amaranth_pairing.cores.fused.registers import bits_in_blocks
from amaranth_pairing.targets import Target

# A core's control costs as much as this many more bits of its datapath, or of the serial one's word.
_CONTROL_BITS, _SERIAL_CONTROL_WORDS = 40, 6.25
# What one more adder or inverter costs, beside the rest of its datapath.
_ADDER_SHARE, _INVERTER_SHARE = 0.2, 0.035
# What is left of a formula's additions with an adder of several terms: of their number, and of their depth.
_INSTRUCTIONS_AN_ADDITION, _LEVELS_AN_ADDITION = {4: 0.42, 6: 0.3, 8: 0.27}, 0.75
# Conversions and comparisons gain nothing, and they are a larger share of the code than of the cycles.
_WORDS_A_SLOT = 1.25
# Of the fused datapath's microcode, in two levels: a half for a long program, and two thirds for a short one.
_TWO_LEVEL_SHARE = 0.6


class Pace(NamedTuple):
    """A machine in steps of a cycle for each thread. An addition's `gap` is its share of an issue slot."""

    product_latency: float
    product_gap: float
    addition_latency: float
    addition_gap: float
    call: float
    # What a product takes from the additions' issue slot.
    product_slot: float
    inversion: float = 0
    # An adder that shifts its operands mostly applies a factor of two with the next sum.
    additions_a_doubling: float = 0.3
    instructions_an_addition: float = 1


class ProgramSize(NamedTuple):
    """`operands` and `results` count the host's slots."""

    instructions: int
    registers: int
    constants: int
    operands: int
    results: int


class Memory(NamedTuple):
    """A block RAM has one read port, so each further one takes a copy."""

    width: int
    depth: int
    copies: int = 1


class Traits(NamedTuple):
    """`memories` are those in block RAM, but for the microcode. That takes `microcode_share` of its bits."""

    pace: Pace
    area: list[AreaTerm]
    ffs_a_lut: float
    memories: Callable[[ProgramSize, Target], list[Memory]]
    microcode_share: float = 1


def _multiplier_area(machine: Machine) -> list[AreaTerm]:
    return cast(MultiplierConfig, machine.multiplier).area


def _wide(general: Machine) -> Traits:
    machine = cast(WideMachine, general)
    multipliers, adders = machine.count(Role.MULTIPLIER), machine.count(Role.ADDER)
    product, addition = map(machine.timing, (Role.MULTIPLIER, Role.ADDER))
    product_gap, gap = machine.multiplier.interval / multipliers, 1 / adders
    pace = Pace(product.latency, product_gap, addition.latency, gap, machine.jump_steps, gap)
    if machine.offers(Opcode.INVERT):
        pace = pace._replace(inversion=machine.timing(Role.INVERTER).latency)
    if terms := machine.adder.terms - 2:
        share = _INSTRUCTIONS_AN_ADDITION[machine.adder.terms]
        pace = pace._replace(
            addition_latency=addition.latency * _LEVELS_AN_ADDITION,
            addition_gap=share,
            instructions_an_addition=share * _WORDS_A_SLOT,
        )

    bits = (machine.modulus.bit_length() + _CONTROL_BITS) * (1 + (adders - 1) * _ADDER_SHARE)
    if machine.loadable:
        datapath = AreaTerm("programmable core bit", bits, (16, 13.5))
    elif machine.forwarding:
        # From the X448 and X25519 rows of performance.json.
        datapath = AreaTerm("ladder core bit", bits, (39.5, 28))
    elif machine.multiplier.representation == "polynomial":
        datapath = AreaTerm("polynomial core bit", bits, (15.4, 8.9))
    else:
        datapath = AreaTerm("wide core bit", bits, (13.4, 5.68))
    # With several write ports, each read port looks up which of them wrote a register last.
    table = AreaTerm("port table entry", machine.registers * adders * (adders - 1), (7.3, 0.232))
    further = [
        AreaTerm("further term bit", terms * machine.width, (12.1, 6.33)),
        AreaTerm(
            "inverter bit",
            machine.offers(Opcode.INVERT) * machine.width * (not machine.forwarding),
            (1.54, 4.23),
        ),
    ]
    copies = [term._replace(amount=multipliers * term.amount) for term in _multiplier_area(machine)]

    def memories(size: ProgramSize, target: Target) -> list[Memory]:
        depth, banks = machine.holding(size.registers).registers, machine.adder.terms * adders**2
        whole = machine.operand_words - 1
        last = machine.width - whole * HOST_WORD_BITS
        lanes = [Memory(HOST_WORD_BITS, depth, banks * whole), Memory(last, depth, banks)]
        return [] if machine.forwarding else lanes

    return Traits(pace, [*copies, datapath, table, *further], 0.65 if machine.forwarding else 1.3, memories)


def _fused(general: Machine) -> Traits:
    machine = cast(FusedMachine, general)
    # A sum takes several addends at once, and the pre-adder and the accumulators hide others. A bundle
    # holds a product and several sums.
    pace = Pace(
        machine.product_slots, 1, 0.6, 0.2, 1, 0, machine.inversion_slots, instructions_an_addition=0.12
    )
    bits = machine.width + machine.inverters * machine.modulus.bit_length() * _INVERTER_SHARE

    def memories(size: ProgramSize, target: Target) -> list[Memory]:
        # Each lane has two banks of slots.
        rows = 2 << (machine.threads - 1).bit_length()
        return [
            Memory(bits_in_blocks(machine.width), size.registers, machine.threads),
            Memory(HOST_WORD_BITS, size.operands * rows, 2 * machine.operand_words),
            Memory(HOST_WORD_BITS * machine.operand_words, size.results * rows),
        ]

    area = [*_multiplier_area(machine), AreaTerm("fused core bit", bits, (162, 95.2))]
    return Traits(pace, area, 1.3, memories, _TWO_LEVEL_SHARE)


def _serial(general: Machine) -> Traits:
    machine = cast(SerialMachine, general)
    width, words = machine.multiplier.word_width, machine.multiplier.word_count
    # Each word is read twice and written once, and the multiplier takes the RAM's port as often.
    accesses, product = 3 * words, machine.multiplier.interval + 3
    addition = accesses + 4
    pace = Pace(
        product, product, addition, addition, 2 * machine.jump_steps, accesses, additions_a_doubling=1
    )

    # The multiplier that shares the adder's modulus counts as the core.
    config = cast(MultiplierConfig, machine.multiplier)
    is_wrapped, is_shared = len(config.parts) > 1, bool(config.settings)
    bits = _SERIAL_CONTROL_WORDS * width + (machine.modulus.bit_length() if is_shared else 0)
    area = [
        AreaTerm("serial core bit", bits, (4.54, 3.23)),
        *([] if is_shared else _multiplier_area(machine)),
    ]

    def memories(size: ProgramSize, target: Target) -> list[Memory]:
        stride = 1 << (words - 1).bit_length()
        constants = Memory(width, stride << (size.constants - 1).bit_length())
        if target.has_spram:
            # The registers are in SPRAM. The adder takes block RAMs only if some are to spare.
            return [constants]
        return [constants, Memory(width, stride * machine.holding(size.registers).registers)]

    return Traits(pace, area, 1.1 if is_wrapped else 0.85, memories)


_TRAITS = {"wide": _wide, "fused": _fused, "serial": _serial}


def traits_of(machine: Machine) -> Traits:
    return _TRAITS[machine.datapath](machine)
