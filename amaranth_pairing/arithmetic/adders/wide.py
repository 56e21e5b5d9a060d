"""A wide addition within one cycle, on compacted carry chains."""

from collections.abc import Mapping
from dataclasses import dataclass

from amaranth.hdl import Cat, Value

from amaranth_pairing._checks import MAX_WIDTH, require_bit, require_integer, require_operand

from .._words import add_on_chain
from ..pipeline import Number, Pipeline, PipelineConfig

# Three bits of each operand fill a six-input LUT.
GROUP = 3
MAX_LEVELS = 3
BLOCK = GROUP**MAX_LEVELS


def _compact(pipe: Pipeline, a: Value, b: Value, name: str) -> tuple[Value, Value]:
    """Operands with one bit for each group of `a` and `b`, which kills, passes or makes a carry as it does.

    They are the group's carry out without and with a carry in.
    """
    lanes = [
        (pipe.wire(a[n::GROUP], f"{name}_a{n}"), pipe.wire(b[n::GROUP], f"{name}_b{n}")) for n in range(GROUP)
    ]
    (x, y), *higher = lanes
    without, with_carry = x & y, x | y
    for x, y in higher:
        without, with_carry = ((x & y) | ((x | y) & carry) for carry in (without, with_carry))
    return pipe.wire(without, f"{name}_without"), pipe.wire(with_carry, f"{name}_with")


def add_compact(
    pipe: Pipeline, a: Value, b: Value, carry: Value, name: str, levels: int = MAX_LEVELS
) -> Value:
    """`a + b + carry` within the cycle, one bit wider than `a` and `b`, which are equally wide."""
    if len(a) <= 2 * BLOCK:
        return pipe.wire(add_on_chain(a, b, carry), name)
    starts = range(BLOCK, len(a), BLOCK)
    # The lowest block ripples while the others are being compacted, and the highest feeds no other.
    lowest = pipe.wire(add_on_chain(a[:BLOCK], b[:BLOCK], carry), f"{name}_block0")
    x, y = a[BLOCK : starts[-1]], b[BLOCK : starts[-1]]
    for level in range(levels):
        x, y = _compact(pipe, x, y, f"{name}_level{level}")
    carries = pipe.wire(add_on_chain(x, y, lowest[-1]) ^ x ^ y, f"{name}_carries")
    blocks = [lowest]
    for start, carry_in in zip(starts, carries[:: BLOCK // GROUP**levels], strict=True):
        total = add_on_chain(a[start : start + BLOCK], b[start : start + BLOCK], carry_in)
        blocks.append(pipe.wire(total, f"{name}_block{len(blocks)}"))
    return Cat(*(block[:-1] for block in blocks), blocks[-1][-1])


@dataclass(frozen=True, kw_only=True)
class WideAdder(PipelineConfig):
    """`value = a + b + carry`, one result per cycle with a latency of one, and no long carry chain.

    As in the carry-compact adder that Awaludin et al. use (Preusser, Zabel and Spallek, 2011), LUTs
    compact the operands into shorter ones that carry alike, and those are added on a carry chain. Here
    that gives only the carry into every block of 27 bits. Each block is then an ordinary adder, which
    takes fewer LUTs than expanding the carries level by level. It is shaped for six-input LUTs.

    `create()` gives a pipelined unit whose operands are `a`, `b` and the bit `carry`. The result has
    `width + 1` bits. To subtract, invert `b` and set `carry`; the top bit then says that `a >= b`.

    Parameters
    ----------
    width : int
        The bits of `a` and `b`, up to 2,048. Up to 54 bits it is a plain adder.
    levels : int
        1 to 3. Each level makes the chain between the blocks three times shorter, for some more LUTs.

    Raises
    ------
    InputError
        If a parameter is out of range.
    """

    width: int
    levels: int = MAX_LEVELS

    def __post_init__(self) -> None:
        require_integer("width", self.width, 1, MAX_WIDTH)
        require_integer("levels", self.levels, 1, MAX_LEVELS)

    @property
    def interval(self) -> int:
        return 1

    def model(self, a: int, b: int, carry: int = 0) -> int:
        """The result, bit for bit."""
        require_operand("a", a, 1 << self.width)
        require_operand("b", b, 1 << self.width)
        require_bit("carry", carry)
        return a + b + carry

    @property
    def _operand_widths(self) -> dict[str, int]:
        return {"a": self.width, "b": self.width, "carry": 1}

    def _compute(self, pipe: Pipeline, operands: Mapping[str, Number]) -> Number:
        a, b, carry = (pipe.read(operands[name], 0) for name in ("a", "b", "carry"))
        return pipe.capture(add_compact(pipe, a, b, carry, "sum", self.levels), 0, "sum")
