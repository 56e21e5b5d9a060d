"""Multipliers, reducers, adders and an inverter. Each is a frozen configuration that states its timing and
bounds, has a bit-exact model, and creates its hardware. docs/arithmetic.md helps to choose one.

    config = MontgomeryMultiplier(modulus=1009, dsp_budget=8)
    print(config.latency, config.interval, config.model(3, 5))
    m.submodules.multiplier = config.create()

interface, loadable    what a unit says of itself, and its ports
pipeline               the statically timed pipelines that most are made of
multipliers/, dsp/     modular multipliers, and the integer products inside them
adders/, inverter/     sums and inverses
logic, randomness      the other units of the wide datapath
"""

from amaranth_pairing.compiler.isa import Opcode
from amaranth_pairing.compiler.units import Gain
from amaranth_pairing.targets import LUT_TILE, TARGET_NAMES, Target, Tile, get_target

from .adders.modular import ModularAdder
from .adders.redundant import RedundantAdder, RedundantForm, RedundantResolver
from .adders.serial import SerialAdder, SerialOperation
from .adders.terms import TermAdder
from .adders.wide import WideAdder
from .dsp.karatsuba import KaratsubaMultiplier
from .interface import MultiplierConfig, UnitComponent, UnitConfig
from .inverter.inverter import ModularInverter
from .multipliers.digit_fold.multiplier import DigitFoldMultiplier
from .multipliers.mipmm.multiplier import PolynomialMultiplier
from .multipliers.montgomery.multiplier import MontgomeryMultiplier, MontgomeryReducer
from .multipliers.qpmm.multiplier import QPMMultiplier
from .multipliers.solinas.multiplier import SolinasMultiplier, SolinasReducer
from .multipliers.systolic.multiplier import SystolicMultiplier
from .multipliers.word_serial.multiplier import WordSerialMultiplier

__all__ = [
    "LUT_TILE",
    "TARGET_NAMES",
    "DigitFoldMultiplier",
    "Gain",
    "KaratsubaMultiplier",
    "ModularAdder",
    "ModularInverter",
    "MontgomeryMultiplier",
    "MontgomeryReducer",
    "MultiplierConfig",
    "Opcode",
    "PolynomialMultiplier",
    "QPMMultiplier",
    "RedundantAdder",
    "RedundantForm",
    "RedundantResolver",
    "SerialAdder",
    "SerialOperation",
    "SolinasMultiplier",
    "SolinasReducer",
    "SystolicMultiplier",
    "Target",
    "TermAdder",
    "Tile",
    "UnitComponent",
    "UnitConfig",
    "WideAdder",
    "WordSerialMultiplier",
    "get_target",
]
