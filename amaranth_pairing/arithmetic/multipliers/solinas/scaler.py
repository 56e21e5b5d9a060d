"""A product with one small constant, in adders alone."""

from collections.abc import Mapping
from dataclasses import dataclass

from amaranth_pairing._checks import require_integer, require_modulus
from amaranth_pairing.compiler.isa import Instruction, Opcode
from amaranth_pairing.compiler.units import RunState

from ...dsp.compressor import segment_edges
from ...interface import UnitConfig
from ...pipeline import Number, Pipeline, PipelineConfig
from .form import SolinasForm
from .reduction import Piece, reduce_pieces

_MAX_CHAIN = 80


@dataclass(frozen=True, kw_only=True)
class SolinasScaler(PipelineConfig, UnitConfig):
    """`value = factor * a mod modulus`, canonical, one per cycle. Each set bit of `factor` costs an adder.

    `create()` gives a pipelined unit whose operand is `a`. The modulus is as for `SolinasMultiplier`.
    """

    modulus: int
    factor: int

    operations = (Opcode.SCALE,)

    def __post_init__(self) -> None:
        require_modulus(self.modulus)
        require_integer("factor", self.factor, 1, self.modulus - 1)

    @property
    def interval(self) -> int:
        return 1

    def execute(self, instruction: Instruction, a: int, b: int, state: RunState) -> int:
        return a * self.factor % self.modulus

    @property
    def _operand_widths(self) -> dict[str, int]:
        return {"a": self.modulus.bit_length()}

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        width = self.modulus.bit_length()
        shifts = (n for n in range(self.factor.bit_length()) if self.factor >> n & 1)
        pieces = [Piece(operands["a"], shift, (1 << width) - 1) for shift in shifts]
        return reduce_pieces(pipe, SolinasForm(self.modulus), pieces, segment_edges(width, width, _MAX_CHAIN))
