"""What describes an FPGA family, and the shape of its DSP tiles."""

from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, get_args

from amaranth_pairing._checks import require_integer
from amaranth_pairing.errors import InputError

from .device import Parts
from .nextpnr import Nextpnr
from .pll import Pll
from .synthesis import Synthesis

Block = Literal["multiplier", "DSP48E1", "DSP48E2", "luts"]
# The signed widths of the multiplier's two ports, and of the post-adder.
PORT_WIDTHS = {"DSP48E1": (25, 18, 48), "DSP48E2": (27, 18, 48)}


@dataclass(frozen=True)
class Tile:
    """The size of the product that one DSP block computes. Wider products are tiled with it.

    Parameters
    ----------
    a_digit, b_digit : int
        Unsigned digit widths for Karatsuba tiling. Differences of digits are multiplied too, so the
        block must be a signed multiplier one bit wider on each side.
    unsigned : (int, int), optional
        The widest unsigned product of one block, if that is more. Shapes too thin to gain from
        Karatsuba are tiled with it.
    block : str
        What does the multiplying: a bare "multiplier" that synthesis infers, a "DSP48E1" or "DSP48E2"
        with its adders and registers, or "luts".
    """

    a_digit: int
    b_digit: int
    unsigned: tuple[int, int] | None = None
    block: Block = "multiplier"

    def __post_init__(self) -> None:
        require_integer("a_digit", self.a_digit, 2)
        require_integer("b_digit", self.b_digit, 2)
        if self.unsigned is not None and not (isinstance(self.unsigned, tuple) and len(self.unsigned) == 2):
            raise TypeError(f"unsigned must be a tuple of two widths, not {self.unsigned!r}")
        for width in self.unsigned or ():
            require_integer("unsigned", width, 2)
        if self.block not in get_args(Block):
            raise InputError(f"block must be one of {', '.join(get_args(Block))}, not {self.block!r}")
        if ports := PORT_WIDTHS.get(self.block):
            wide, narrow = ports[0] - 1, ports[1] - 1
            for digits in ((self.a_digit, self.b_digit), self.schoolbook_digits):
                if max(digits) > wide or min(digits) > narrow:
                    raise InputError(
                        f"a {self.block} takes digits of at most {wide} and {narrow} bits, not {digits}"
                    )

    @property
    def has_adders(self) -> bool:
        """Whether the block has a pre-adder, a post-adder and registers that the multipliers use."""
        return self.block in ("DSP48E1", "DSP48E2")

    def dsp_count(self, multipliers: int) -> int:
        """The DSP blocks that this many tiles take."""
        return 0 if self.block == "luts" else multipliers

    @property
    def schoolbook_digits(self) -> tuple[int, int]:
        """The digit widths without Karatsuba: `unsigned`, or else `a_digit` and `b_digit`."""
        return self.unsigned or (self.a_digit, self.b_digit)


@dataclass(frozen=True)
class Target:
    """An FPGA family, as `get_target` gives it.

    Attributes
    ----------
    name
        What ``--target`` calls it.
    tile
        The `Tile` of its DSP blocks, which a multiplier's configuration takes.
    lut_inputs
        4 or 6.
    has_distributed_ram
        Whether its LUTs can serve as small RAMs.
    has_spram
        Whether it has the iCE40's large single-port RAMs.
    """

    name: str
    tile: Tile
    lut_inputs: int = 4
    has_distributed_ram: bool = True
    has_spram: bool = False
    _: KW_ONLY
    # A carry chain of more than 32 bits would limit the clock.
    has_slow_carries: bool = field(default=False, repr=False)
    # A multiplexer after an adder shares the adder's LUTs.
    has_free_bypass: bool = field(default=False, repr=False)
    # A flip-flop takes up a LUT too, unless that LUT feeds it alone.
    has_shared_cells: bool = field(default=False, repr=False)
    # Memories must fill their blocks, as `arithmetic.ram_guards` makes them.
    needs_whole_rams: bool = field(default=False, repr=False)
    # A build also leaves its netlist for openXC7 and Vivado.
    has_handover: bool = field(default=False, repr=False)
    # The width and depth of a block RAM at its widest, in the unit that `Resources` counts.
    ram_shape: tuple[int, int] = field(repr=False)
    # A DSP block's weight in an area: its share of a typical chip's LUTs, as in Sakamoto's equivalent slices.
    luts_a_dsp: int = field(repr=False)
    # The clock of a design that has not been routed: for estimates, and for a build that has to meet it.
    assumed_mhz: float = field(repr=False)
    cautious_mhz: float = field(repr=False)
    parts: Parts = field(repr=False)
    pll: type[Pll] = field(repr=False)
    synthesis: Synthesis = field(repr=False)
    # None for a family that no open tool routes.
    nextpnr: Nextpnr | None = field(default=None, repr=False)


# The ECP5's MULT18X18D.
DEFAULT_TILE = Tile(17, 17, unsigned=(18, 18))
#: The `Tile` for a multiplier without DSP blocks, on any family. A digit product is four levels of adders.
LUT_TILE = Tile(15, 15, unsigned=(16, 16), block="luts")


def require_tile(tile: object) -> None:
    if not isinstance(tile, Tile):
        raise TypeError(f'tile must be a Tile, such as get_target("xc7").tile, not {tile!r}')
