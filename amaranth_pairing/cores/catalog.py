"""The presets, and the ways to make a core from one: with other options, a user's program or an image."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

from sympy import isprime

from amaranth_pairing._checks import MAX_WIDTH, require_type
from amaranth_pairing.arithmetic import MultiplierConfig
from amaranth_pairing.arithmetic.multipliers import multiplier_kind
from amaranth_pairing.compiler import Image
from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.montgomery import MONTGOMERY_CURVES, MontgomeryCurve
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.formulas import EntryPoint
from amaranth_pairing.targets import DEFAULT_TARGET, get_target

from .compose import DEFAULT_CURVE, STANDARD_ENTRIES, Option, Options, compose_from, datapath_of, find_curve
from .core import NamedCore
from .core_file import is_core_file, names_a_modulus, naming_the_file, read_core_file
from .description import AnyCurve

# For a part with little room for microcode.
_ESSENTIAL = ("pairing", "product-pair", "product-pair-trusted", "product-finish")
# The parameters of a wide core that follow from its curve unless they are given. An image records them.
_SIZES = ("a_shift_bits", "width", "multipliers", "adders", "registers")


@dataclass(frozen=True)
class Preset:
    """Arguments of `compose`, and those that replace them on some families, curves or moduli."""

    options: Options
    curve: str | MontgomeryCurve = DEFAULT_CURVE
    with_spram: Options = field(default_factory=dict)
    with_wide_luts: Options = field(default_factory=dict)
    on_bn: Options = field(default_factory=dict)
    modulo_a_prime: Options = field(default_factory=dict)

    def options_for(self, curve: AnyCurve | None, modulus: int | None, target: str) -> dict[str, Option]:
        family = get_target(target)
        return {
            "entries": STANDARD_ENTRIES,
            **self.options,
            **(self.with_spram if family.has_spram else {}),
            **(self.with_wide_luts if family.lut_inputs == 6 else {}),
            **(self.on_bn if isinstance(curve, Curve) and curve.family == "BN" else {}),
            **(self.modulo_a_prime if curve or _is_prime(modulus) else {}),
        }


def _is_prime(modulus: object) -> bool:
    """Whatever else is given as a modulus is refused later, with the reason."""
    return isinstance(modulus, int) and modulus.bit_length() <= MAX_WIDTH and isprime(modulus)


def _few_dsp(budget: int) -> Preset:
    return Preset(
        {"datapath": "wide", "multiplier": "polynomial", "dsp_budget": budget, "entries": _ESSENTIAL}, "bn258"
    )


def _ladders(curve: MontgomeryCurve) -> dict[str, Preset]:
    plain, protected, units = (
        curve.function,
        f"{curve.function}-protected",
        ("logic", "inverter", "randomness"),
    )
    shared = {
        "datapath": "wide",
        "multiplier": "solinas",
        "adder": "compact",
        "distributed_ram": True,
        "units": units,
    }
    return {
        # Six-input LUTs have the room for a24 in adders of its own.
        plain: Preset({**shared, "entries": [plain]}, curve, with_wide_luts={"units": (*units, "scaler")}),
        # A protected step has a product that waits for nothing, and so no use for a scaler.
        protected: Preset({**shared, "entries": [protected], "plain_values": True}, curve),
    }


PRESETS = {
    # The budget is every multiplier of an ECP5-85F. An Artix-7 100T has 240.
    "balanced": Preset(
        {"datapath": "wide", "multiplier": "digit-fold", "dsp_budget": 156, "terms": "auto"},
        modulo_a_prime={"units": ("inverter",)},
    ),
    "throughput": Preset({"datapath": "fused", "multiplier": "qpmm"}),
    "lightweight": Preset(
        {"datapath": "serial", "multiplier": "systolic"}, with_spram={"entries": _ESSENTIAL}
    ),
    "programmable": Preset(
        {"datapath": "wide", "multiplier": "word-serial", "multipliers": 3, "loadable": True},
        "bn254",
        # The first ones are in memory after configuration.
        on_bn={"entries": ("pairing", "tate", "tate-trusted", *STANDARD_ENTRIES, "other-pairings")},
    ),
    "few-dsp": _few_dsp(11),
    "few-dsp-serial": _few_dsp(7),
    **{name: preset for curve in MONTGOMERY_CURVES for name, preset in _ladders(curve).items()},
}
#: The names of the presets, which docs/cores.md compares.
CORE_NAMES = tuple(PRESETS)


def _curve_for(
    name: str, own: str | MontgomeryCurve, curve: AnyCurve | None, modulus: int | None
) -> AnyCurve | None:
    """A ladder preset has one curve, and the others take any that has a pairing."""
    if isinstance(own, MontgomeryCurve):
        if curve not in (None, own):
            raise UsageError(f"the {name} core is for {own.name} only, not {curve and curve.name}")
        if modulus not in (None, own.p):
            raise InputError(f"the {name} core works only modulo the prime of {own.name}, not {modulus}")
        return own
    if isinstance(curve, MontgomeryCurve):
        raise UsageError(f"{curve.name} has no pairing; it is for the {curve.function} core")
    return find_curve(own) if curve is None and modulus is None else curve


def _options_of(
    core: str | os.PathLike[str], curve: AnyCurve | None, modulus: int | None, target: str | None
) -> dict[str, Option]:
    """Those of a preset or a core file, for this curve and target or else its own."""
    if not is_core_file(core):
        return _preset_options(str(core), curve, modulus, target)
    stored = read_core_file(core)
    own_curve, own_modulus = cast(AnyCurve | None, stored.pop("curve", None)), stored.pop("modulus", None)
    if curve is None and modulus in (None, own_curve and own_curve.p):
        curve, modulus = own_curve, modulus or cast(int | None, own_modulus)
    own_target = cast(str, stored.pop("target", DEFAULT_TARGET.name))
    target = own_target if target is None else target
    if (preset := stored.pop("core", None)) is None:
        return {**stored, "curve": curve, "modulus": modulus, "target": target}
    with naming_the_file(core):
        return _changed(_preset_options(str(preset), curve, modulus, target), stored)


def _preset_options(
    core: str, curve: AnyCurve | None, modulus: int | None, target: str | None
) -> dict[str, Option]:
    if (name := core.lower()) not in PRESETS:
        known = ", ".join(CORE_NAMES)
        raise UsageError(f"unknown core {core!r}; the known ones are {known}, or give a .toml file")
    preset, target = PRESETS[name], DEFAULT_TARGET.name if target is None else target
    curve = _curve_for(name, preset.curve, curve, modulus)
    return {
        "name": name,
        "curve": curve,
        "modulus": modulus,
        "target": target,
        **preset.options_for(curve, modulus, target),
    }


def _changed(base: Options, changes: Options) -> dict[str, Option]:
    """What sized the base's multiplier does not carry over to another, but for a budget that suits it."""
    options, changes = dict(base), {key: value for key, value in changes.items() if value is not None}
    old = str(options.get("multiplier") or datapath_of(str(options["datapath"])).default_multiplier)
    new = changes.get("multiplier", old)
    is_other = not (isinstance(new, str) and new.lower() == old)
    if is_other or "dsp_budget" in changes:
        for key in multiplier_kind(old).tuning - datapath_of(str(options["datapath"]))().describe().keys():
            options.pop(key, None)
    if is_other and not (isinstance(new, str) and multiplier_kind(new.lower()).scalable):
        options.pop("dsp_budget", None)
    curve = options.get("curve")
    if new == "polynomial" and isinstance(curve, Curve) and curve.family != "BN":
        raise UsageError(
            f"the {options.get('name')} core's polynomial multiplier is for BN curves, such as bn258; "
            f"{curve.name} is a {curve.family} curve"
        )
    return {**options, **changes}


def _compose_over(core: str | os.PathLike[str], base: Options, changes: Options) -> NamedCore:
    with naming_the_file(core):
        return compose_from(_changed(base, changes))


def get_core(
    name: str | os.PathLike[str] = "balanced",
    curve: AnyCurve | str | None = None,
    target: str | None = None,
    *,
    multiplier: str | MultiplierConfig | None = None,
    dsp_budget: int | None = None,
    entries: str | Sequence[str] | None = None,
    **parameters: Option,
) -> NamedCore:
    """Describe a core, starting from a preset or a core file.

    Parameters
    ----------
    name : str or path
        One of `CORE_NAMES`, or a core file, whose name ends in ``.toml``.
    curve : str, Curve or MontgomeryCurve, optional
        The default is BN254 on ``programmable``, bn258 on the few-DSP cores, and otherwise BLS12-381.
        The X448 and X25519 cores have one curve each.
    target : str, optional
        The FPGA family. The default is the core file's, or "ecp5".
    multiplier, dsp_budget, entries, **parameters : optional
        As for `compose`. Any that is given replaces the preset's or the file's.

    Raises
    ------
    UsageError
        If a name is unknown, or the core is not for that curve.
    InputError
        If the multiplier cannot serve the datapath or the curve.
    """
    base = _options_of(name, None if curve is None else find_curve(curve), None, target)
    return _compose_over(
        name, base, {"multiplier": multiplier, "dsp_budget": dsp_budget, "entries": entries, **parameters}
    )


def build_core(
    entry_points: EntryPoint | Sequence[EntryPoint],
    modulus: int | AnyCurve | str | None = None,
    *,
    core: str | os.PathLike[str] = "programmable",
    target: str | None = None,
    curve: AnyCurve | str | None = None,
    entries: str | Sequence[str] = (),
    **options: Option,
) -> NamedCore:
    """Describe a preset's hardware with your own entry points. docs/programs.md says how to write them.

    It raises the same errors as `get_core`.

    Parameters
    ----------
    entry_points : EntryPoint or sequence of EntryPoint
        Your program.
    modulus : int, optional
        A curve can stand in its place. It may be left out if an entry point or the core file names one.
    core : str or path
        A preset or a core file.
    entries : str or sequence of str
        The toolkit's entry points to build in beside yours. They need a curve.
    target, curve, **options : optional
        As for `get_core`. The core's image records them.
    """
    if isinstance(modulus, str | Curve | MontgomeryCurve):
        if curve is not None:
            raise UsageError("give one curve, not two")
        curve, modulus = modulus, None
    own = entry_points if isinstance(entry_points, Sequence) else [entry_points]
    if curve is None and modulus is None:
        curve = next((entry.curve for entry in own if isinstance(entry, EntryPoint) and entry.curve), None)
    found = None if curve is None else find_curve(curve)
    if isinstance(found, MontgomeryCurve) and modulus is None and not entries and not is_core_file(core):
        # Any preset can compute modulo its prime, and a ladder preset knows its own curve.
        found, modulus = None, found.p
    if found is None and modulus is None and not names_a_modulus(core):
        raise UsageError("build_core needs a modulus or a curve")
    base = _options_of(core, found, modulus, target)
    return _compose_over(core, base, {"entry_points": own, "entries": entries, **options})


def _check_description(stored: Options) -> None:
    """A value of the wrong type is a mistake in a caller's arguments, but bad input in a file."""
    try:
        compose_from(stored, entry_points=())
    except (TypeError, UsageError) as error:
        raise InputError(f"the image is malformed: {error}") from None


def core_from_image(
    image: Image, *, core: str | os.PathLike[str] | None = None, target: str | None = None, **options: Option
) -> NamedCore:
    """The core that ``image`` was compiled for, with that image as its program.

    ``core``, ``target`` and ``options`` replace those that the image records, and are as for `build_core`.

    Raises
    ------
    InputError
        If the image is for other hardware, or for a core with a unit or a tile of your own. For such a
        core, use `NamedCore.with_image`.
    """
    require_type("image", image, Image)
    target = image.target if target is None else target
    # A preset may have changed since, and the image's description has not.
    names_its_own = core is None or (str(core).lower() == image.core.lower() and not options)
    if names_its_own and image.description:
        base = {**image.description, "curve": image.curve, "modulus": image.modulus}
        _check_description(base)
        base["target"] = target or base["target"]
    elif core is None and (image.core.lower() not in PRESETS or image.target is None):
        raise InputError(
            f"the image is for a core that was put together in Python ({image.core!r:.40}), not a named one; "
            "make that core again, and call its with_image"
        )
    else:
        base = {**_options_of(core or image.core, image.curve, image.modulus, target), "entries": ()}
    if base["datapath"] == image.machine.get("datapath") == "wide":
        sizes = _SIZES[1:] if base.get("loadable") else _SIZES[:1]
        base |= {key: image.machine[key] for key in sizes if image.machine.get(key)}
    return _compose_over(core or "", base, {**options, "entry_points": ()}).with_image(image)
