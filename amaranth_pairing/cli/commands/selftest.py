"""`amaranth-pairing selftest`: the first thing to run on a freshly loaded board."""

import argparse

from amaranth_pairing.flow import KnownAnswer
from amaranth_pairing.flow.selftest import self_test

from ..connection import add_connection_options, check_connection_options, connect_from_options
from ..design import Design, add_design_options, choose
from ..known_case import add_case_option, known_from_options
from ..options import Subparsers

_DESCRIPTION = """\
Check a freshly loaded board, given the design options that it was built with. Without --port, the same checks
run on simulated RTL.

It checks the core's identity, writes and reads a register, computes a known answer on every lane, and
aborts an operation and computes again. A core with the entry point `pairing` must also refuse a point that
is off the curve. Each check prints a line, and the first to fail ends the command with exit status 4.
"""


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("selftest", help="check a freshly loaded board", description=_DESCRIPTION)
    add_design_options(parser, image=True)
    add_case_option(parser)
    add_connection_options(parser)
    parser.set_defaults(handler=_handle)


def _handle(options: argparse.Namespace) -> int:
    check_connection_options(options)
    core, _ = choose(Design.of(options))
    known = known_from_options(core, options) or KnownAnswer.of_core(core)
    with connect_from_options(core, options) as driver:
        for name, finding in self_test(driver, known):
            print(f"ok  {name}: {finding}", flush=True)
    print("passed, in simulation" if options.port is None else f"passed, on the board at {options.port}")
    return 0
