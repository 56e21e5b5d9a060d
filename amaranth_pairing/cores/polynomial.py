"""The wide-word datapath around the MIPMM, after Brinci et al."""

from collections.abc import Sequence

from ..arithmetic import PolynomialMultiplier, Tile
from ..arithmetic.polynomial_adder import PolynomialAdder
from ..compiler.machine import register_width
from ..compiler.polynomial import PolynomialMachine, plain_offset
from ..formulas.program import EntryPoint
from .wide import OnWideDatapath, wide_machine

# The adder trims every sum, so an operand needs only a little more room than a product.
_HEADROOM = 2


class PolynomialCore(OnWideDatapath):
    """Runs any entry points modulo a BN prime whose seed is near a power of two, on few DSP blocks.

    `modulus`, `tile` and `dsp_budget` are those of `PolynomialMultiplier`.
    """

    def __init__(
        self, *, name: str, modulus: int, tile: Tile, dsp_budget: int, entry_points: Sequence[EntryPoint]
    ) -> None:
        multiplier = PolynomialMultiplier(
            modulus=modulus, tile=tile, dsp_budget=dsp_budget, headroom=_HEADROOM
        )
        width = register_width(modulus, max(multiplier.operand_bound, 2 * plain_offset(multiplier)))
        adder = PolynomialAdder(multiplier=multiplier, wrap_width=width)
        super().__init__(name, wide_machine(multiplier, adder, PolynomialMachine), entry_points)
