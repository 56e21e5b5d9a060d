"""A core from options."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import cast

from amaranth_pairing._checks import require_integer, require_modulus, require_type
from amaranth_pairing.arithmetic import MultiplierConfig, UnitConfig
from amaranth_pairing.arithmetic.multipliers import multiplier_kind
from amaranth_pairing.curves import Curve, get_curve
from amaranth_pairing.curves.montgomery import MontgomeryCurve, find_montgomery_curve
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.formulas import EntryPoint
from amaranth_pairing.targets import Tile, get_target

from .core import NamedCore
from .description import AnyCurve, Datapath, Description
from .fused.description import Fused
from .serial.description import Serial
from .wide.description import DEFAULT_WIDTH, Wide

DATAPATHS: dict[str, type[Datapath]] = {datapath.kind: datapath for datapath in (Wide, Fused, Serial)}
DEFAULT_CURVE = "bls12-381"
BASIC_ENTRIES = ("pairing", "products", "groups")
STANDARD_ENTRIES = (*BASIC_ENTRIES, "verifications")

# Any of the arguments of `compose`.
Option = (
    int | str | Tile | AnyCurve | UnitConfig | EntryPoint | Sequence[str | UnitConfig | EntryPoint] | None
)
Options = Mapping[str, Option]


def find_curve(curve: AnyCurve | str) -> AnyCurve:
    if isinstance(curve, Curve | MontgomeryCurve):
        return curve
    return (find_montgomery_curve(curve) if isinstance(curve, str) else None) or get_curve(curve)


def datapath_of(kind: str) -> type[Datapath]:
    if kind not in DATAPATHS:
        raise UsageError(f"unknown datapath {kind!r:.40}; the known ones are {', '.join(DATAPATHS)}")
    return DATAPATHS[kind]


def _one_modulus(claims: dict[str, int | None]) -> int:
    (source, modulus), *others = [(name, claim) for name, claim in claims.items() if claim is not None]
    require_modulus(modulus)
    for other, claim in others:
        if claim != modulus:
            raise InputError(f"{source} is {modulus!s:.40}, but {other} is {claim!s:.40}")
    return modulus


def _check_multiplier(multiplier: MultiplierConfig) -> None:
    require_type("multiplier", multiplier, MultiplierConfig)
    for name in ("latency", "interval", "radix"):
        require_integer(f"a multiplier's {name}", getattr(multiplier, name), 1)
    if math.gcd(multiplier.radix, multiplier.modulus) != 1:
        raise InputError("a multiplier's radix must have no factor in common with its modulus")


def entry_names(entries: str | Sequence[str]) -> tuple[str, ...]:
    names = entries.split(",") if isinstance(entries, str) else entries
    for name in names:
        require_type("each of entries", name, str)
    return tuple(name.strip().lower() for name in names)


def compose(
    datapath: str,
    *,
    name: str | None = None,
    multiplier: str | MultiplierConfig | None = None,
    dsp_budget: int | None = None,
    curve: AnyCurve | str | None = None,
    modulus: int | None = None,
    target: str | None = None,
    tile: Tile | None = None,
    entries: str | Sequence[str] | None = None,
    entry_points: EntryPoint | Sequence[EntryPoint] | None = None,
    **parameters: Option,
) -> NamedCore:
    """Describe a core, starting from a datapath. docs/designs.md says how to choose its parts.

    Parameters
    ----------
    datapath : str
        "wide", "fused" or "serial".
    name : str, optional
        What messages and file names call the core. The default is its datapath.
    multiplier : str or MultiplierConfig, optional
        A kind, which is then sized for the datapath, or a configuration, which may be your own. The default
        is "montgomery" on the wide datapath, "qpmm" on the fused one and "systolic" on the serial one.
    dsp_budget : int, optional
        The most DSP blocks for all its multipliers together.
    curve, modulus : optional
        Give one of them, unless the multiplier or the entry points imply it. The default is BLS12-381.
    target : str, optional
        The FPGA family. The default is "ecp5".
    tile : Tile, optional
        A shape of DSP block to use in place of the family's.
    entries : str or sequence of str, optional
        The toolkit's entry points to build in, by name or by group. Without `entry_points`, the default is
        "pairing", "products", "groups" and "verifications", or a Montgomery curve's function.
    entry_points : EntryPoint or sequence of EntryPoint, optional
        Your own entry points.
    **parameters
        Those of the datapath and of the multiplier, which are listed below.

    Raises
    ------
    UsageError
        If a name or a parameter is unknown.
    InputError
        If the multiplier cannot serve the datapath or the modulus, or a parameter is out of range.


    .. rubric:: Parameters of the wide datapath

    ``units``
        Further units, as `UnitConfig` objects or by name: "logic", "inverter", "randomness", "scaler", or
        one more "multiplier" or "adder". They replace a preset's, such as the inverter of ``balanced``.
    ``multipliers``
        How many multipliers take products in turn, from 1 (the default) to 32.
    ``adders``
        From 1 (the default) to 4. Each further adder has its own part of the instruction, two read ports
        and a write port, so the register file grows with the square of their number.
    ``adder``
        "pipelined" (the default), "compact" or a configuration. The compact adder has the least latency,
        but cannot compare, and so needs the "logic" unit.
    ``terms``
        How many terms the pipelined adder takes: 2 (the default), 4, 6, 8 or "auto". "auto" takes 2 for a
        product in every 10 cycles or more, 4 down to every 3 cycles, 6 down to every 2, and otherwise 8.
        More than two terms need a single pipelined adder, block RAM, a built-in modulus above 64 and a
        multiplier of integers. Without those, or with ``plain_values``, "auto" is 2.
    ``a_shift_bits``
        The width of the shift by which the pipelined adder scales a term. The default is 1, or 2 if the
        curve's constants call for it. Programs with constant factors of 4 and more gain from 2.
    ``registers``
        A power of two from 16 to 4,096. The default is 512, or 64 in distributed RAM, or 2,048 on a
        loadable core for a BLS24 curve. A built-in program that needs more gets more.
    ``distributed_ram``
        If true, the registers are in LUTs, and forward a result to the next operand. It allows one adder.
    ``holds_secrets``
        If true, every operand is secret but a Montgomery curve's ``u``, every run ends with a wipe, and
        the core has an ``abort`` port. The default is true on a Montgomery curve.
    ``plain_values``
        If true, values stay out of Montgomery form, so that the bits of a secret need not pass through the
        multiplier. That costs two products for one. The default is true for a protected ladder.
    ``loadable``
        If true, the host loads the modulus and the program at run time. The default is false.
    ``width``
        On a loadable core, the bits of the widest modulus. Any odd modulus up to that works. The default
        is 256, or the next multiple of 32 that holds the modulus.
    ``instructions``
        On a loadable core, the size of the instruction memory, a multiple of 256. The default is 16,384.
        A program may be larger, up to 131,070 instructions and 64 entry points.

    .. rubric:: Parameters of the fused datapath

    ``inverters``
        How many inverters the threads share. The default is 2.

    .. rubric:: Parameters of the serial datapath

    ``word_width``
        The bits of a RAM word and of a processing element of the systolic multiplier: 32, 64 or 128.
        The default is 64, or 32 on the iCE40.
    ``queue_depth``
        How many instructions the host's queue holds, up to 1,024. The default is 32, or 2 on the iCE40.
        Only a core with the systolic multiplier has a queue.
    ``ice40``
        If true, the registers are in SPRAM, and the units are shaped for the iCE40. The default follows
        the target.

    .. rubric:: Parameters of a multiplier that is given by its kind

    ``min_interval``
        For "montgomery" and "digit-fold", the shortest initiation interval to build.
    ``word_width``
        For "systolic", the bits of a processing element.
    ``pe_latency``
        For "qpmm", the pipeline stages of a processing element, from 1 to 4 (the default). Fewer stages
        shorten the latency and slow the clock.
    """
    kind = datapath_of(datapath)
    own = (entry_points,) if isinstance(entry_points, EntryPoint) else tuple(entry_points or ())
    for entry in own:
        if not isinstance(entry, EntryPoint):
            raise InputError(f"a program is made of EntryPoint objects, not of {type(entry).__name__}")
    if isinstance(multiplier := kind.default_multiplier if multiplier is None else multiplier, str):
        multiplier = multiplier.lower()
        tunable, claims = multiplier_kind(multiplier).tuning, {}
    else:
        _check_multiplier(multiplier)
        tunable, claims = (), {"the multiplier's modulus": multiplier.modulus}

    claims |= {f"the prime of {entry.name}'s curve": entry.curve.p for entry in own if entry.curve}
    if curve is None and modulus is None and not claims:
        curve = DEFAULT_CURVE
    if curve is None:
        # A key agreement needs its protections, even where only its entry point names the curve.
        curve = next((entry.curve for entry in own if isinstance(entry.curve, MontgomeryCurve)), None)
    found = None if curve is None else find_curve(curve)
    modulus = _one_modulus({"the modulus": modulus, "the curve's prime": found and found.p, **claims})
    if entries is None and entry_points is None:
        entries = (found.function,) if isinstance(found, MontgomeryCurve) else STANDARD_ENTRIES

    known = kind().describe()
    given = {key: tuple(v) if isinstance(v, list) else v for key, v in parameters.items() if v is not None}
    tuning = {key: given.pop(key) for key in tunable if key in given and key not in known}
    if unknown := [key for key in given if key not in known]:
        raise UsageError(
            f"the {name or datapath} core has no parameter {unknown[0]!s:.40}; "
            f"it has {', '.join(dict.fromkeys([*known, *tunable]))}"
        )
    for key, value in (tuning | ({} if dsp_budget is None else {"dsp_budget": dsp_budget})).items():
        require_integer(key, value, 0)
    if tile is not None:
        require_type("tile", tile, Tile)
    require_type("name", name := datapath if name is None else name, str)

    description = Description(
        name=name,
        datapath=cast(Callable[..., Datapath], kind)(**given),
        multiplier=multiplier,
        dsp_budget=dsp_budget,
        tuning=tuple(cast(dict[str, int], tuning).items()),
        target=None if target is None else get_target(target),
        tile=tile,
        modulus=modulus,
        curve=found,
        entries=entry_names(entries or ()),
        entry_points=own,
    )
    core = NamedCore(description)
    _ = core.machine
    return core


#: `compose` for the wide datapath. It takes the same keyword arguments.
WideCore = functools.partial(compose, "wide")
#: `compose` for the fused datapath. It takes the same keyword arguments.
FusedCore = functools.partial(compose, "fused")
#: `compose` for the serial datapath. It takes the same keyword arguments.
SerialCore = functools.partial(compose, "serial")


def ProgrammableCore(*, multipliers: int = 3, dsp_budget: int = 12, **options: Option) -> NamedCore:
    """Describe a wide core that loads its modulus and its program at run time.

    Parameters
    ----------
    multipliers : int
        How many word-serial multipliers take products in turn.
    dsp_budget : int
        The most DSP blocks for *each* multiplier. In `compose` and `get_core` it is for all together.
    **options
        The other arguments of `compose`, such as ``adders``, ``registers`` and ``instructions``.
        ``width`` is 256 unless it is given.
    """
    require_integer("multipliers", multipliers, 1)
    require_integer("dsp_budget", dsp_budget, 1)
    usual = {"name": "programmable", "multiplier": "word-serial", "width": DEFAULT_WIDTH, "loadable": True}
    return compose_from(
        {"datapath": "wide", **usual, **options}, multipliers=multipliers, dsp_budget=multipliers * dsp_budget
    )


def compose_from(options: Options, **more: Option) -> NamedCore:
    """`compose`, with arguments that are only known at run time."""
    return cast(Callable[..., NamedCore], compose)(**{**options, **more})
