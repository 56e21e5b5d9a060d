"""Designs by name, such as `wide-montgomery min_interval=5`. Stored sweeps hold these names for good.

A core's name is DATAPATH-MULTIPLIER, or DATAPATH for its default multiplier, and then arguments of `compose`.
On the wide datapath, `inverters=1` stands for the unit of that name.
"""

import inspect
import re
from collections.abc import Callable, Collection, Sequence
from typing import cast, overload

from amaranth_pairing._checks import require_integer
from amaranth_pairing.arithmetic import MultiplierConfig
from amaranth_pairing.arithmetic.multipliers import MULTIPLIERS, multiplier_kind
from amaranth_pairing.compiler.machine import HOST_WORD_BITS, operand_words
from amaranth_pairing.cores import NamedCore, ProgrammableCore
from amaranth_pairing.cores.compose import DATAPATHS, compose_from
from amaranth_pairing.curves import Curve, get_curve
from amaranth_pairing.errors import UsageError
from amaranth_pairing.targets import Target, get_target

PROGRAMMABLE = "programmable"
DEFAULT_ENTRIES = ("pairing",)
# The datapath and the multiplier of each kind of core.
CORE_KINDS = {
    **{f"{datapath}-{kind}": (datapath, kind) for datapath in DATAPATHS for kind in MULTIPLIERS},
    **{name: (name, datapath.default_multiplier) for name, datapath in DATAPATHS.items()},
    PROGRAMMABLE: ("wide", "word-serial"),
}


def design_name(kind: str, **parameters: int) -> str:
    return " ".join([kind, *(f"{name}={value}" for name, value in parameters.items())])


def kind_of(design: str) -> str:
    return design.strip().partition(" ")[0]


def multiplier_alone(kind: str, modulus: int, target: Target, **choices: int | None) -> MultiplierConfig:
    """With its class's defaults, but for those of the `choices` that it has."""
    config = cast(Callable[..., MultiplierConfig], multiplier_kind(kind))
    accepted = inspect.signature(config).parameters
    arguments = {"modulus": modulus, "tile": target.tile, **choices}
    return config(**{name: value for name, value in arguments.items() if name in accepted})


def _kind(design: str, kinds: Collection[str], what: str) -> str:
    if (name := kind_of(design)) not in kinds:
        raise UsageError(f"unknown design {name!r:.40}; those for {what} are {', '.join(kinds)}")
    return name


def _parameters(design: str, multiplier: str, *more: str) -> dict[str, int]:
    (name, *settings), kind, parameters = design.split(), MULTIPLIERS[multiplier], {}
    known = dict.fromkeys([*kind.tuning, *["dsp_budget"] * kind.scalable, *more])
    for setting in settings:
        match = re.fullmatch(r"(\w+)=([0-9]{1,9})", setting)
        if not match or match[1] not in known or match[1] in parameters:
            offered = " ".join(f"{parameter}=N" for parameter in known) or "no parameters"
            raise UsageError(f"cannot use {setting!r:.40}: the design {name} takes {offered}")
        parameters[match[1]] = int(match[2])
    return parameters


def _core(design: str, curve: Curve, target: str, entries: str | Sequence[str]) -> NamedCore:
    name = _kind(design, CORE_KINDS, "a curve")
    datapath, multiplier = CORE_KINDS[name]
    defaults = DATAPATHS[datapath]().describe()
    counts = [key for key, default in defaults.items() if type(default) is int or key == "word_width"]
    parameters = _parameters(design, multiplier, *counts, *["inverters"] * ("units" in defaults))
    options = {"name": name, "curve": curve, "target": target, "entries": entries, **parameters}
    if "units" in defaults and "inverters" in parameters:
        require_integer("inverters", parameters["inverters"], 0, 1)
        options["units"] = ("inverter",) * parameters["inverters"]
        del options["inverters"]
    if name == PROGRAMMABLE:
        width = operand_words(curve.p.bit_length()) * HOST_WORD_BITS
        return cast(Callable[..., NamedCore], ProgrammableCore)(width=width, **options)
    return compose_from(options, datapath=datapath, multiplier=multiplier)


@overload
def build(
    design: str, *, curve: Curve | str, target: str = ..., entries: str | Sequence[str] = ...
) -> NamedCore: ...
@overload
def build(design: str, *, modulus: int, target: str = ...) -> MultiplierConfig: ...
def build(
    design: str,
    *,
    curve: Curve | str | None = None,
    modulus: int | None = None,
    target: str = "ecp5",
    entries: str | Sequence[str] = DEFAULT_ENTRIES,
) -> NamedCore | MultiplierConfig:
    """The design that a row of a sweep names: a core for a `curve`, or a multiplier for a `modulus`.

    A core's name is ``DATAPATH-MULTIPLIER``, or ``DATAPATH`` for its default multiplier, and a multiplier's
    is its kind. Parameters follow, as in ``"serial-word-serial dsp_budget=8"``. The core has the entry points
    that `entries` names. A multiplier comes as its configuration, with ``canonical=False`` where it has that
    choice.

    Raises
    ------
    UsageError
        If a name is unknown, or not exactly one of `curve` and `modulus` is given.
    InputError
        If the design does not suit the modulus, or a parameter is out of range.
    """
    family = get_target(target)
    if curve is not None and modulus is None:
        return _core(design, curve if isinstance(curve, Curve) else get_curve(curve), target, entries)
    if curve is not None or modulus is None:
        raise UsageError("give either a curve or a modulus")
    kind = _kind(design, MULTIPLIERS, "a modulus")
    parameters = _parameters(design, kind)
    return multiplier_alone(
        kind, modulus, family, canonical=False, bypass=family.has_free_bypass, **parameters
    )
