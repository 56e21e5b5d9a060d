"""The language of programs, and the toolkit's own formulas in it. A formula is written once, over an
abstract field: it is both the integer model and the compiler's input. See docs/programs.md.

    @entry_point(curve="bls12-381")
    def same_exponent(P: G1, Q: G2, R: G1, S: G2) -> Flag:
        return pairing_product([(P, S), (-R, Q)]).is_one()

Each folder imports only from those above it.

language/  elements, flags, routines, loops and entry points
towers/    the extension fields
pairings/  Miller loops and the final exponentiation
groups/    group laws, secret scalars, subgroup tests and the Montgomery ladder
entries/   our own entry points
programs/  what a user's entry points are made of: G1, G2, GT and lists
"""

from .entries.groups import group_entry_points
from .entries.model import pairing
from .entries.other_pairings import OTHER_PAIRINGS, other_pairing_entry_points
from .entries.pairing import pairing_entry_points
from .entries.products import product_entry_points
from .entries.selection import ENTRY_GROUPS, select_entry_points
from .groups.group_law import Point, Weierstrass
from .language.blame import ProgramError
from .language.coordinates import select
from .language.field import Element, Flag, Word
from .language.program import EntryPoint, Outcome, Refusal
from .language.routines import repeat, routine
from .programs.functions import entry_point
from .programs.points import G1, G2, final_exponentiation, miller_loop, pair, pairing_product
from .programs.values import GT, Fpk, Scalar
from .towers.fp2 import Fp2
from .towers.fp4 import Fp4
from .towers.roots import square_root
from .towers.torus import decompress_gt

__all__ = [
    "ENTRY_GROUPS",
    "G1",
    "G2",
    "GT",
    "OTHER_PAIRINGS",
    "Element",
    "EntryPoint",
    "Flag",
    "Fp2",
    "Fp4",
    "Fpk",
    "Outcome",
    "Point",
    "ProgramError",
    "Refusal",
    "Scalar",
    "Weierstrass",
    "Word",
    "decompress_gt",
    "entry_point",
    "final_exponentiation",
    "group_entry_points",
    "miller_loop",
    "other_pairing_entry_points",
    "pair",
    "pairing",
    "pairing_entry_points",
    "pairing_product",
    "product_entry_points",
    "repeat",
    "routine",
    "select",
    "select_entry_points",
    "square_root",
]
