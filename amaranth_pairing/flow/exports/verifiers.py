"""Which of the C driver's verifications a core can serve, and the numbers that they need."""

from collections.abc import Collection
from dataclasses import dataclass

from amaranth_pairing.cores import NamedCore
from amaranth_pairing.cores.interface import Core
from amaranth_pairing.curves import Curve, get_curve

_BLS, _BN = "bls12-381", "bn254"
_ENTRY_OF_SIGNATURE_GROUP = {2: "bls-verify", 1: "bls-g1-verify"}
_GROTH16_ENTRIES = ("groth16-verify", "g1-sum-multiples", "product-pair", "g1-check", "g2-check")


@dataclass(frozen=True)
class Verifiers:
    """`curve` has the standard generators. `entries` are the names of the toolkit's own entry points."""

    curve: Curve
    entries: Collection[str]

    @property
    def has_flags(self) -> bool:
        """Whether points have Zcash's three flag bits. Otherwise they are as in EIP-197."""
        return self.curve.name == _BLS

    @property
    def field_bytes(self) -> int:
        return -(-self.curve.p.bit_length() // 8)

    @property
    def signature_groups(self) -> list[int]:
        offered = _ENTRY_OF_SIGNATURE_GROUP.items() if self.has_flags else ()
        return [group for group, entry in offered if entry in self.entries]

    @property
    def uncompressed_groups(self) -> list[int]:
        """Those in which a BLS key or signature may come with its y."""
        return [group for group in (1, 2) if self.signature_groups and f"g{group}-on-curve" in self.entries]

    @property
    def kzg(self) -> bool:
        return "kzg-verify" in self.entries

    @property
    def groth16(self) -> bool:
        return all(entry in self.entries for entry in _GROTH16_ENTRIES)


def verifiers_of(core: Core) -> Verifiers | None:
    """None if it can serve none. A user's entry point never counts, whatever its name."""
    if not isinstance(core, NamedCore) or not isinstance(core.curve, Curve):
        return None
    for standard in map(get_curve, (_BLS, _BN)):
        if core.curve.is_same_as(standard):
            found = Verifiers(standard, core.built_in)
            return found if found.signature_groups or found.kzg or found.groth16 else None
    return None
