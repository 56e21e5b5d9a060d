"""Default names, which tell different designs apart."""

from amaranth_pairing._cache import digest
from amaranth_pairing.cores import CORE_NAMES, NamedCore, get_core
from amaranth_pairing.cores.interface import Core
from amaranth_pairing.curves import CURVE_NAMES, Curve, get_curve
from amaranth_pairing.curves.montgomery import MONTGOMERY_CURVES, MontgomeryCurve
from amaranth_pairing.errors import ToolkitError
from amaranth_pairing.targets import DEFAULT_TARGET

from .exports.text import identifier

_WORD_LETTERS = 20


def fingerprint(*facts: object) -> str:
    """Eight hex digits for what a name cannot spell out."""
    return digest(*map(repr, facts))[:8]


def target_of(core: Core) -> str | None:
    """The family that a named core was made for."""
    target = getattr(core, "target", None)
    return target.name if target else None


def curve_label(curve: Curve | MontgomeryCurve) -> str:
    """A listed curve's name. Any other's says too little: it may lack the seed's sign, or the tower."""
    if _is_listed(curve):
        return curve.name
    return f"{identifier(curve.name)[:_WORD_LETTERS]}_{fingerprint(curve)}"


def export_name(core: Core, bus: str, rates: tuple[float, int] | None) -> str:
    """`CORE_CURVE_BUS` for a named core on a listed curve. `rates` are a UART's, if they are unusual."""
    info, curve, target = core.info, getattr(core, "curve", None), target_of(core)
    words = [info.name[:_WORD_LETTERS], curve.name[:_WORD_LETTERS] if curve else ""]
    if target not in (None, DEFAULT_TARGET.name):
        words.append(target)
    if rates or not _is_preset(core):
        words.append(fingerprint(_hardware(core), curve, rates and (float(rates[0]), rates[1])))
    name = identifier(" ".join([*words, "bare" if bus == "none" else bus]))
    return name if name[0].isalpha() else f"core_{name}"


def _is_listed(curve: Curve | MontgomeryCurve) -> bool:
    return curve in MONTGOMERY_CURVES or (curve.name in CURVE_NAMES and get_curve(curve.name) == curve)


def _is_preset(core: Core) -> bool:
    if not (isinstance(core, NamedCore) and core.info.name in CORE_NAMES and core.target):
        return False
    if core.curve is None or not _is_listed(core.curve):
        return False
    try:
        preset = get_core(core.info.name, core.curve, core.target.name)
    except ToolkitError:
        return False  # Only another multiplier suits this curve or family.
    # The first test spares compiling the preset.
    return (core.machine, core.built_in) == (preset.machine, preset.built_in) and _hardware(
        core
    ) == _hardware(preset)


def _hardware(core: Core) -> tuple[object, ...]:
    """The identity leaves out a queue, and the program of a core that can load another."""
    image = getattr(core, "image", None) if core.info.loads else None
    return core.info.name, core.info.identity, core.info.queue_depth, image and image.checksum
