"""The word-serial, high-radix Montgomery multiplier."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from amaranth.hdl import Const, Signal, Value

from amaranth_pairing._checks import require_integer, require_operand, require_type
from amaranth_pairing.targets.target import DEFAULT_TILE, Tile, require_tile

from ...dsp.blocks import DspPipelineConfig
from ...interface import Demand, SizedMultiplier
from ...loadable import LoadableModulus
from ...pipeline import Number, Pipeline
from .row import RowPlan, montgomery_row, plan_row
from .sparse_pipeline import SparsePipeline


@dataclass(frozen=True, kw_only=True)
class WordSerialMultiplier(LoadableModulus, DspPipelineConfig, SizedMultiplier):
    """`value = a * b / radix mod modulus`, on anything from one DSP block to one row of them across `a`.

    As in Bahadori and Järvinen's programmable pairing processor, one multiply-accumulate unit takes
    turns at the product and at its reduction. Theirs is a square of 64 by 64 bits. Ours is a row of
    blocks that keep their own sums, which needs no adder tree and never waits for a quotient. For
    each digit of k bits::

        sum = (sum >> k) + a * b[i] + (sum mod 2^k) * (2^-k mod modulus)

    and a last, ordinary Montgomery step brings the sum below twice the modulus. A row narrower than
    `a` takes it a word at a time. The interval is `words * (2 * digits + 1) + 2`.

    `create()` gives a pipelined unit whose operands are `a` and `b`, both below `operand_bound`.
    Its results are valid operands.

    Parameters
    ----------
    modulus : int
        Odd, of up to 2,048 bits. It need not be prime.
    tile : Tile
        The shape of a DSP block; by default the ECP5's.
    dsp_budget : int, optional
        The most blocks to use, from 1 up; with a tile of LUTs, the most tiles. Without it the row
        spans `a`.
    canonical : bool
        If true, operands and results are below the modulus. If false, both are below twice the
        modulus, which saves the final subtraction but may take one more digit.
    loadable : bool
        If true, the component takes the modulus from its `settings` port, and serves every odd one
        of up to `width` bits; see `with_modulus`.
    width : int, optional
        The bits of the widest modulus; by default those of `modulus`.

    Raises
    ------
    InputError
        If the modulus is even, out of range or wider than `width`, or the budget is below 1.
    """

    modulus: int
    tile: Tile = DEFAULT_TILE
    dsp_budget: int | None = None
    canonical: bool = True
    loadable: bool = False
    width: int | None = None

    luts_a_bit, luts_a_block = (2.61, 2.11), (105, 38)

    @classmethod
    def sized(cls, demand: Demand) -> Self:
        return cls(
            modulus=demand.modulus,
            tile=demand.target.tile,
            dsp_budget=demand.dsp_budget,
            canonical=demand.canonical,
            loadable=demand.loadable_bits is not None,
            width=demand.loadable_bits,
        )

    def __post_init__(self) -> None:
        self._check_modulus()
        require_tile(self.tile)
        require_type("canonical", self.canonical, bool)
        if self.dsp_budget is not None:
            require_integer("dsp_budget", self.dsp_budget, 1)

    @cached_property
    def _plan(self) -> RowPlan:
        return plan_row(self.modulus_bits, self.tile, self.dsp_budget, self.canonical)

    @property
    def interval(self) -> int:
        return self._plan.interval

    @property
    def dsp_count(self) -> int:
        """DSP blocks. Synthesis may move the product of a very short digit into LUTs."""
        return self.tile.dsp_count(self._plan.lanes)

    @property
    def radix(self) -> int:
        """Montgomery's R, a power of two. It depends on `width`, `tile` and `canonical`."""
        return 1 << (self._plan.digit_width * self._plan.digits)

    @property
    def operand_bound(self) -> int:
        return self.modulus if self.canonical else 2 * self.modulus

    @cached_property
    def _constants(self) -> dict[str, int]:
        base = 1 << self._plan.digit_width
        return {
            "modulus": self.modulus,
            "base_inverse": pow(base, -1, self.modulus),
            "quotient_factor": -pow(self.modulus, -1, base) % base,
        }

    @property
    def settings(self) -> dict[str, int]:
        """`modulus`, `base_inverse` = 2^-k mod modulus and `quotient_factor` = -1/modulus mod 2^k."""
        return dict(self._constants) if self.loadable else {}

    def result_bound(self, a_bound: int, b_bound: int) -> int:
        """Results are below this when the operands are below these."""
        if self.canonical:
            return self.modulus
        # A step adds its digit times quotient_factor * modulus; the last adds a digit times the modulus.
        last_weight = self.radix >> self._plan.digit_width
        multiple = (last_weight - 1) * self._constants["quotient_factor"] + self.radix - last_weight
        return ((a_bound - 1) * (b_bound - 1) + multiple * self.modulus) // self.radix + 1

    def model(self, a: int, b: int) -> int:
        """The result, bit for bit."""
        require_operand("a", a, self.operand_bound)
        require_operand("b", b, self.operand_bound)
        base, total = 1 << self._plan.digit_width, 0
        for _ in range(self._plan.digits):
            b, digit = divmod(b, base)
            total = total // base + a * digit + total % base * self._constants["base_inverse"]
        total = (total + total * self._constants["quotient_factor"] % base * self.modulus) // base
        return total - self.modulus if self.canonical and total >= self.modulus else total

    @property
    def _operand_widths(self) -> dict[str, int]:
        return dict.fromkeys("ab", self.modulus_bits + (not self.canonical))

    @property
    def _constant_widths(self) -> dict[str, int]:
        return {
            "modulus": self.modulus_bits,
            "base_inverse": self.modulus_bits,
            "quotient_factor": self._plan.digit_width,
        }

    @property
    def setting_widths(self) -> dict[str, int]:
        return self._constant_widths if self.loadable else {}

    def _lay_out(self) -> tuple[Pipeline, dict[str, Signal], Number]:
        pipe = SparsePipeline(self.interval)
        pipe.settings = {name: Signal(width, name=name) for name, width in self.setting_widths.items()}
        ports = {name: Signal(width, name=name) for name, width in self._operand_widths.items()}
        return pipe, ports, self._compute(pipe, {name: pipe.number(ports[name], 0, name) for name in ports})

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        if not isinstance(pipe, SparsePipeline):
            raise TypeError(f"pipe must be a SparsePipeline, not {pipe!r}")
        constants: Mapping[str, Value] = pipe.settings or {
            name: Const(self._constants[name], width) for name, width in self._constant_widths.items()
        }
        a, b = (pipe.read(operands[name], 1) for name in "ab")
        return montgomery_row(pipe, self._plan, a, b, **constants)[: len(a)]
