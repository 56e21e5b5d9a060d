"""Whole cores. Each is a frozen description: a datapath, its units, a target, a curve and entry points.
`get_core` makes one from a preset, and `compose` from a datapath. The guide is docs/designs.md.

    core = get_core("balanced", "bn254", "xc7", multiplier="word-serial", dsp_budget=11, entries=["pairing"])
    core = compose("fused", multiplier="montgomery", curve="bls12-381", target="xcup")
    m.submodules.core = core.create()

description, core        what a core is, and what follows from that: its microcode, image and hardware
compose, catalog         a core from options, and from a preset or an image
core_file                a description as TOML
wide/, fused/, serial/   the datapaths
interface, single        the host interface of every core, and one multiplier behind it
sequencer, wipe, delay   what the datapaths share
"""

from .catalog import CORE_NAMES, build_core, core_from_image, get_core
from .compose import FusedCore, ProgrammableCore, SerialCore, WideCore, compose
from .core import NamedCore
from .core_file import write_core_file
from .description import Description
from .interface import Core, CoreComponent, CoreInfo, CoreSignature, EntryInfo

__all__ = [
    "CORE_NAMES",
    "Core",
    "CoreComponent",
    "CoreInfo",
    "CoreSignature",
    "Description",
    "EntryInfo",
    "FusedCore",
    "NamedCore",
    "ProgrammableCore",
    "SerialCore",
    "WideCore",
    "build_core",
    "compose",
    "core_from_image",
    "get_core",
    "write_core_file",
]
