"""The option that gives the operands of a known answer."""

import argparse

from amaranth_pairing._fields import naming
from amaranth_pairing.cores import NamedCore
from amaranth_pairing.errors import UsageError
from amaranth_pairing.flow import KnownAnswer

from .files import read_document
from .operations import read_operands


def add_case_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--case",
        metavar="FILE",
        help="with the --image of your own program: a JSON object with the operands on which its first entry "
        "point is tested (default: 1, 2, 3 and so on)",
    )


def known_from_options(core: NamedCore | None, options: argparse.Namespace) -> KnownAnswer | None:
    """None stands for the core's default."""
    if options.case is None:
        return None
    if core is None or core.info.entries[0].name in core.built_in:
        raise UsageError("--case goes with the --image of a program of your own")
    name, case = read_document(options.case)
    with naming(name):
        operands = read_operands(case, core.info.entries[0], core.info.modulus)
    return KnownAnswer.of_core(core, operands)
