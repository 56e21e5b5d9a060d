"""What a design takes of a chip, without synthesis."""

import math
from collections.abc import Iterable
from typing import cast

from amaranth_pairing.arithmetic.interface import AreaTerm
from amaranth_pairing.cores import NamedCore
from amaranth_pairing.targets import Resources, Target

from .cycles import estimate_instructions, traces_for
from .datapaths import Memory, ProgramSize, traits_of

_USUAL_CONSTANTS = 32
# By Yosys's prices, a block costs as much as this many bits of multiplexer behind it, for each bit of width.
_MUX_BITS_A_BLOCK_BIT = 7


def estimate_luts(terms: Iterable[AreaTerm], target: Target) -> int:
    return round(sum(term.amount * term.luts[target.lut_inputs == 6] for term in terms))


def _blocks(memory: Memory, target: Target, *, is_rom: bool = False) -> int:
    """In the shape that synthesis would choose. Only a ROM's banks can lie side by side in one block."""
    (widest, depth), choices = target.ram_shape, []
    width = widest
    while width:
        banks = math.ceil(memory.depth / depth)
        blocks = (
            math.ceil(memory.width * banks / width) if is_rom else math.ceil(memory.width / width) * banks
        )
        choices.append((blocks * widest * _MUX_BITS_A_BLOCK_BIT + memory.width * (banks - 1), blocks))
        width, depth = width // 2, depth * 2
    return min(choices)[1] * memory.copies


def _slots(operands: Iterable[Iterable[str]], results: Iterable[Iterable[str]]) -> tuple[int, int]:
    """Operands of one name share a slot, and so do results."""
    return len(set().union(*operands)), len(set().union(*results))


def estimated_size(core: NamedCore) -> ProgramSize:
    """From the traced formulas, without compiling."""
    machine, entries = core.machine, core.entry_points
    # The values of a BLS24 pairing are twice as large, and its routines keep more of them.
    is_bls24 = getattr(core.curve, "family", None) == "BLS24"
    registers = min(4 * machine.registers, 2048) if is_bls24 else machine.registers
    instructions = estimate_instructions(traces_for(entries, machine), machine)
    slots = _slots((entry.inputs for entry in entries), (entry.outputs for entry in entries))
    return ProgramSize(instructions, registers, _USUAL_CONSTANTS, *slots)


def compiled_size(core: NamedCore) -> ProgramSize:
    program = core.program
    slots = _slots((entry.inputs for entry in program.entries), (entry.outputs for entry in program.entries))
    return ProgramSize(len(program.words), program.registers_used, len(program.constants), *slots)


def resources_of(core: NamedCore, size: ProgramSize) -> Resources:
    """With a program of that size. DSP blocks and block RAMs are counted; LUTs and flip-flops estimated."""
    machine, target, options = core.machine, core.description.family, core.description.datapath.describe()
    traits, is_loadable = traits_of(machine), bool(options.get("loadable"))
    depth = options["instructions"] if is_loadable else size.instructions
    width = round(machine.holding(size.registers).encoding.width * traits.microcode_share)
    microcode = Memory(width, cast(int, depth))
    brams = _blocks(microcode, target, is_rom=not is_loadable)
    brams += sum(_blocks(memory, target) for memory in traits.memories(size, target))
    luts = estimate_luts(traits.area, target)
    return Resources(luts=luts, ffs=round(luts * traits.ffs_a_lut), dsps=core.dsp_count, brams=brams)
