"""The modular multipliers, a folder each, and the registry of their kinds.

`adapted` and `by_words` fit any multiplier to a datapath's bounds and to a narrow RAM. `unreduced` has the
bounds and the model that the systolic array and the ring share.
"""

from amaranth_pairing.errors import UsageError

from ..interface import SizedMultiplier
from .digit_fold.multiplier import DigitFoldMultiplier
from .mipmm.multiplier import PolynomialMultiplier
from .montgomery.multiplier import MontgomeryMultiplier
from .qpmm.multiplier import QPMMultiplier
from .solinas.multiplier import SolinasMultiplier
from .systolic.multiplier import SystolicMultiplier
from .word_serial.multiplier import WordSerialMultiplier

# Core files and sweeps store these names.
MULTIPLIERS: dict[str, type[SizedMultiplier]] = {
    "montgomery": MontgomeryMultiplier,
    "word-serial": WordSerialMultiplier,
    "systolic": SystolicMultiplier,
    "solinas": SolinasMultiplier,
    "qpmm": QPMMultiplier,
    "polynomial": PolynomialMultiplier,
    "digit-fold": DigitFoldMultiplier,
}


def multiplier_kind(name: str) -> type[SizedMultiplier]:
    if name not in MULTIPLIERS:
        raise UsageError(f"unknown multiplier {name!r:.40}; the known ones are {', '.join(MULTIPLIERS)}")
    return MULTIPLIERS[name]
