"""Our entry points by name, and the groups of them that `--entries` takes.

Core files store these names, so none may be dropped or renamed.
"""

from collections.abc import Mapping, Sequence

from amaranth_pairing.curves import Curve
from amaranth_pairing.curves.montgomery import MontgomeryCurve
from amaranth_pairing.errors import UsageError

from ..groups.ladder import ladder_entry_point
from ..language.program import EntryPoint
from .groups import group_entry_points
from .other_pairings import OTHER_PAIRINGS, other_pairing_entry_points
from .pairing import pairing_entry_points
from .products import product_entry_points
from .verifications import verification_entry_points


def _and_trusted(*names: str) -> tuple[str, ...]:
    return tuple(name + suffix for name in names for suffix in ("", "-trusted"))


_G1 = ("g1-check", "g1-on-curve", "g1-add", "g1-multiply", "g1-affine", "g1-decompress")
_G2 = tuple(name.replace("g1", "g2") for name in _G1)
# A point that comes uncompressed needs one of these.
_ON_CURVES = ("g1-on-curve", "g2-on-curve")

# The group of whatever a curve has of `verification_entry_points`, which may be nothing.
VERIFICATIONS = "verifications"
#: The names of the entry points in each group that `entries=` and `--entries` take; see docs/designs.md.
#: The group `verifications` depends on the curve, and is not listed here.
ENTRY_GROUPS: Mapping[str, tuple[str, ...]] = {
    "pairing": _and_trusted("pairing"),
    "products": (
        *_and_trusted("product-pair"),
        "product-finish",
        *_and_trusted("product-pairs"),
        "product-join",
    ),
    "groups": (*_G1, *_G2, "gt-check", "gt-power"),
    "hashing": ("g1-hash", "g1-map", "g2-hash", "g2-map"),
    "bls": ("bls-verify", *_ON_CURVES),
    "bls-g1": ("bls-g1-verify", *_ON_CURVES),
    "bls-all": (
        *("bls-verify", "bls-g1-verify", "g1-keys", "g1-hash", "g2-hash"),
        *("product-pair-trusted", "product-finish", *_G1, *_G2),
    ),
    "groth16": (
        *("groth16-verify", "groth16-weigh", "g1-sum-multiples", "weighted-sum"),
        *_and_trusted("product-pair"),
        *("product-join", "product-finish", "g1-check", "g2-check", "g1-add", "g1-affine"),
    ),
    "kzg": ("kzg-verify",),
    "other-pairings": _and_trusted(*OTHER_PAIRINGS),
}


def select_entry_points(curve: Curve | MontgomeryCurve, names: Sequence[str]) -> tuple[EntryPoint, ...]:
    """The entry points of these groups or names, in the order given and each once. Case does not matter.

    A Montgomery curve has its function, such as "x448", and the protected form of it, "x448-protected".
    Raises `UsageError` for a name that the curve does not have.
    """
    offered = _ladders(curve) if isinstance(curve, MontgomeryCurve) else _pairing_work(curve)
    chosen: dict[str, EntryPoint] = {}
    for given in [names] if isinstance(names, str) else names:
        name = str(given).strip().lower()
        if name not in offered:
            raise UsageError(
                f"{curve.name} has no entry point or group {given!r:.40}; "
                f"the known ones are {', '.join(offered)}"
            )
        for entry in offered[name]:
            if chosen.setdefault(entry.name, entry) is not entry:
                raise UsageError(f"a core holds {entry.name} plain or protected, not both")
    return tuple(chosen.values())


def group_entries(group: str) -> tuple[str, ...]:
    """The names of the entry points for "g1" or for "g2"."""
    return _G1 if group == "g1" else _G2


def how_to_add(name: str) -> str:
    """A clause for the message that a core lacks this entry point; empty if no group has it."""
    groups = [group for group, members in ENTRY_GROUPS.items() if name in members]
    return f"; to add it, name {' or '.join(groups)} in --entries (in Python, entries=)" if groups else ""


def _ladders(curve: MontgomeryCurve) -> dict[str, tuple[EntryPoint, ...]]:
    plain, protected = ladder_entry_point(curve), ladder_entry_point(curve, protected=True)
    return {curve.function.lower(): (plain,), f"{curve.function.lower()}-protected": (protected,)}


def _pairing_work(curve: Curve) -> dict[str, tuple[EntryPoint, ...]]:
    entries = pairing_entry_points(curve) + product_entry_points(curve) + group_entry_points(curve)
    entries += verification_entry_points(curve)
    if curve.family == "BN":
        entries += other_pairing_entry_points(curve)
    by_name = {entry.name: entry for entry in entries}
    groups = {
        group: tuple(by_name[name] for name in members)
        for group, members in ENTRY_GROUPS.items()
        if by_name.keys() >= set(members)
    }
    groups[VERIFICATIONS] = verification_entry_points(curve)
    return groups | {name: (entry,) for name, entry in by_name.items() if name not in groups}
