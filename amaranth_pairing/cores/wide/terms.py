"""How many terms the wide datapath's adder takes, and how large their factors may be."""

from amaranth_pairing._checks import require_integer
from amaranth_pairing.arithmetic import Gain, MultiplierConfig, TermAdder
from amaranth_pairing.arithmetic.multipliers.montgomery.reduction import loose_bound
from amaranth_pairing.compiler.machines.wide.machine import register_width

AUTO = "auto"
# A pairing takes this many issue slots a product, its own included, with an adder of so many terms.
# The fewest terms that leave the multiplier no wait are the smallest design of that speed.
_SLOTS_A_PRODUCT = {2: 10, 4: 3, 6: 2, 8: 2}

# By the bits of a term's shift. A sum's multiples of the modulus then fill a table of 16 rows, or of 64.
_SUM_GAINS = {1: Gain(7, 5), 2: Gain(25, 25)}
# A factor of BLS12-381 stays within 384 bits, which is sixteen digits of a DSP48.
_FACTOR_GAINS = {1: Gain(4, 3), 2: Gain(12, 10)}


def least_interval(terms: int) -> int:
    """That of the fastest multiplier which is worth its DSP blocks beside such an adder."""
    return min(_SLOTS_A_PRODUCT[terms], 4)


def terms_for(interval: float) -> int:
    """For a product in every `interval` cycles."""
    return next((terms for terms, slots in _SLOTS_A_PRODUCT.items() if slots <= interval), 8)


def factor_bound(modulus: int, shift_bits: int) -> int:
    """What a multiplier must take, for its operands to be sums."""
    return _adder(modulus, 4, shift_bits, loose_bound(modulus), pre_adds=True).factor_bound


def term_adder(multiplier: MultiplierConfig, terms: int, shift_bits: int) -> TermAdder:
    modulus = multiplier.modulus
    pre_adds = multiplier.operand_bound >= factor_bound(modulus, shift_bits)
    widest = max(loose_bound(modulus), multiplier.largest_result)
    return _adder(modulus, terms, shift_bits, widest, pre_adds=pre_adds)


def _adder(modulus: int, terms: int, shift_bits: int, widest: int, *, pre_adds: bool) -> TermAdder:
    require_integer("a_shift_bits, with more than two terms,", shift_bits, 1, 2)
    return TermAdder(
        modulus=modulus,
        terms=terms,
        shift_bits=shift_bits,
        gain=_SUM_GAINS[shift_bits],
        factor_gain=_FACTOR_GAINS[shift_bits] if pre_adds else None,
        wrap_width=register_width(modulus, widest),
    )
