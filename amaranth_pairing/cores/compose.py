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
    """A core of your own composition. docs/composing.md has the parameters, and what suits what.

    Parameters
    ----------
    datapath : str
        "wide", "fused" or "serial".
    name : str, optional
        What messages call it; by default its datapath.
    multiplier : str or MultiplierConfig, optional
        A kind such as "qpmm", which is then sized for the datapath, or a configuration, even your own.
    dsp_budget : int, optional
        The most DSP blocks for all its multipliers together.
    curve, modulus : optional
        One of them, unless the multiplier or the entry points say; by default BLS12-381.
    target, tile : optional
        The FPGA family, by default the ECP5; and another shape of DSP block than the family's.
    entries : names, optional
        The toolkit's entry points, or groups of them. Without `entry_points`, all the usual ones by default.
    entry_points : sequence of EntryPoint, optional
        Your own.
    **parameters
        Those of the datapath, and of a multiplier that is given by its kind.

    Raises
    ------
    UsageError
        If a name or a parameter is unknown.
    InputError
        If the multiplier cannot serve the datapath or the modulus, or a parameter is out of range.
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


WideCore = functools.partial(compose, "wide")
FusedCore = functools.partial(compose, "fused")
SerialCore = functools.partial(compose, "serial")


def ProgrammableCore(*, multipliers: int = 3, dsp_budget: int = 12, **options: Option) -> NamedCore:
    """A wide core that loads its modulus and its program. Here `dsp_budget` is that of each multiplier."""
    require_integer("multipliers", multipliers, 1)
    require_integer("dsp_budget", dsp_budget, 1)
    usual = {"name": "programmable", "multiplier": "word-serial", "width": DEFAULT_WIDTH, "loadable": True}
    return compose_from(
        {"datapath": "wide", **usual, **options}, multipliers=multipliers, dsp_budget=multipliers * dsp_budget
    )


def compose_from(options: Options, **more: Option) -> NamedCore:
    """`compose`, with arguments that are only known at run time."""
    return cast(Callable[..., NamedCore], compose)(**{**options, **more})
