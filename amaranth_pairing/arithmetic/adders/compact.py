"""A modular adder with the least latency, for formulas that wait for every sum."""

from collections.abc import Mapping
from dataclasses import dataclass

from amaranth.hdl import Cat, Const, Mux

from amaranth_pairing._checks import require_modulus
from amaranth_pairing.compiler.isa import Instruction, Opcode
from amaranth_pairing.compiler.units import RunState

from ..interface import UnitConfig
from ..pipeline import Number, Pipeline, PipelineConfig
from .wide import add_compact

# A third level would shorten a chain that is already faster than a level of four-input LUTs.
_LEVELS = 2


@dataclass(frozen=True, kw_only=True)
class CompactModularAdder(PipelineConfig, UnitConfig):
    """`value = a ± b mod modulus`, canonical, one per cycle, in two whole-word additions.

    The second corrects the first a cycle later or, if `parallel`, beside it and one LUT deeper.

    `create()` gives a pipelined unit whose operands are `a`, `b` and `subtract`. To subtract, give the
    complement of `b`, which is free in the register that feeds the unit. The exact result must lie
    between `-modulus` and `2 * modulus`, so adding 0 reduces any value as wide as the modulus.
    """

    modulus: int
    parallel: bool = False

    operations = (Opcode.ADD, Opcode.SUB)
    complements_b = True
    a_shift_bits = b_shift_bits = 0
    wrap_width = None

    def __post_init__(self) -> None:
        require_modulus(self.modulus)

    @property
    def interval(self) -> int:
        return 1

    @property
    def operand_bound(self) -> int:
        return self.modulus

    @property
    def result_bound(self) -> int:
        return self.modulus

    def execute(self, instruction: Instruction, a: int, b: int, state: RunState) -> int:
        return (a - b if instruction.opcode is Opcode.SUB else a + b) % self.modulus

    @property
    def _operand_widths(self) -> dict[str, int]:
        return {**dict.fromkeys("ab", self.modulus.bit_length()), "subtract": 1}

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        width, cycle = self.modulus.bit_length(), 0 if self.parallel else 1
        a, b, carry = (pipe.read(operands[name], 0) for name in ("a", "b", "subtract"))
        total = pipe.read(pipe.number(add_compact(pipe, a, b, carry, "sum", _LEVELS), 0, "sum"), cycle)

        subtract = pipe.read(operands["subtract"], cycle)
        correction = pipe.wire(Mux(subtract, self.modulus, (1 << width) - self.modulus), "correction", width)
        if self.parallel:
            x = pipe.wire(a ^ b ^ correction, "bits")
            y = pipe.wire(Cat(carry, a & b | correction & (a | b)), "carries")
        else:
            x, y = correction, total
        corrected = add_compact(pipe, x, y[:-1], Const(0, 1), "corrected", _LEVELS)
        out_of_range = pipe.register(Mux(subtract, ~total[-1], y[-1] | corrected[-1]), "out_of_range")
        choices = pipe.register(corrected[:-1], "corrected_late"), pipe.register(total[:-1], "sum_late")
        return pipe.number(pipe.wire(Mux(out_of_range, *choices), "result"), cycle + 1, "result")
