"""The `amaranth-pairing` command, for calling from Python. docs/reference/cli.md has its options.

    amaranth-pairing run pairing --device arty_a7_35 --entries pairing

commands/                    a module for each command
options                      the parser, and the way that a command fails
design, modulus              the options that choose a core, or a single multiplier
connection                   where it computes: in a simulator, or on a board
files, cases, program_file   reading JSON, the cases in it, and a user's Python
operations, results          what `run` does with each case, and how it prints that
known_case                   the known answer of `export` and `selftest`
protocol_options             what `precompile` and `verify` share
many                         `verify --many`: a line in and a line out for each item
summary                      rows of labels and texts
"""

import importlib
import importlib.metadata
from collections.abc import Sequence

from .options import ArgumentParser, run_command

__all__ = ["main"]

_PROGRAM = "amaranth-pairing"
_COMMANDS = ("run", "precompile", "verify", "compile", "explore", "report", "export", "selftest", "setup")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status. A failure is printed, not raised.

    `argv` holds the arguments after the program's name, and is by default the process's own.
    """

    def dispatch() -> int:
        # Within `run_command`, so that Ctrl-C during the slow imports is handled too.
        options = make_parser().parse_args(argv)
        return options.handler(options)

    return run_command(dispatch, _PROGRAM)


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog=_PROGRAM, description="Pairings and elliptic curves in Amaranth HDL, on an open FPGA flow."
    )
    parser.add_argument("--version", action="version", version=importlib.metadata.version(_PROGRAM))
    subparsers = parser.add_subparsers(title="commands", dest="command", required=True)
    for name in _COMMANDS:
        importlib.import_module(f".commands.{name}", __name__).add_parser(subparsers)
    return parser
