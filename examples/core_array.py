"""Throughput pairing cores behind job streams, as a Yosys netlist, by default for an UltraScale+ VU9P."""

import argparse
from dataclasses import replace

from amaranth_pairing._tools import progress
from amaranth_pairing.bus import CoreArray
from amaranth_pairing.cli.design import Design, Job, add_design_options, choose
from amaranth_pairing.cli.summary import Rows
from amaranth_pairing.flow.netlist import write_netlist

from ._boards import design_words

_CORE, _DEVICE = "throughput", "xcvu9p"


def add_options(parser: argparse.ArgumentParser) -> None:
    add_design_options(parser, default_core=_CORE, default_target="the device's, or xcup")
    parser.add_argument(
        "--cores", type=int, default=1, help="the number of cores in the array (default: %(default)s)"
    )


def build(options: argparse.Namespace) -> Rows:
    design = Design.of(options)
    if design.family is None:
        design = replace(design, core=design.core or _CORE, device=_DEVICE)
    core, exact = choose(design, Job(_CORE, cores=options.cores))
    target = core.description.family.name
    words = ["core_array", target, *design_words(exact, core, _CORE)]
    if options.cores != 1:
        words.append(f"{options.cores}cores")
    path = options.output / f"{'-'.join(words)}.v"
    array = CoreArray(core, options.cores)
    used = write_netlist(array, path, top="core_array", target=target, progress=progress)
    return [
        (
            "design",
            f"{options.cores} x {core.info.lanes} lanes, for {design.part.name if design.part else target}",
        ),
        *((label, f"{text}, synthesised") for label, text in used.rows(design.part)),
        ("netlist", f"{path}; it has yet to be placed and routed"),
    ]
