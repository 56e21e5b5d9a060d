"""`amaranth-pairing run`: compute on simulated RTL or on a board."""

import argparse
import contextlib
import functools

from amaranth_pairing._text import without_keys
from amaranth_pairing.cores import NamedCore
from amaranth_pairing.cores.core_file import is_core_file
from amaranth_pairing.curves import Curve
from amaranth_pairing.errors import UsageError
from amaranth_pairing.formulas import OTHER_PAIRINGS
from amaranth_pairing.formulas.entries.selection import group_entries

from ..cases import read_cases
from ..connection import add_connection_options, check_connection_options, connect_from_options
from ..design import Design, Job, add_design_options, choose
from ..files import source_name
from ..operations import (
    Operation,
    Request,
    check_results,
    entry_results,
    ladder_results,
    multiple_results,
    pairing_results,
)
from ..options import Subparsers
from ..results import print_results

_LADDERS = ("x448", "x25519")
_OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(("pairing", *OTHER_PAIRINGS), pairing_results),
    "check": check_results,
    **dict.fromkeys(("g1-mul", "g2-mul"), multiple_results),
    **dict.fromkeys(_LADDERS, ladder_results),
}

_DESCRIPTION = """\
Compute on the hardware: simulated RTL, or a board with --port. A pairing core checks that coordinates
are below p, and that points are on their curves and in G1 or G2.

Each case prints its cycles and its value. A refused case does not stop the others. The exit status is then 3,
and standard error names the file, the first such case (counting from 1) and the cause.
"""
_OP_HELP = f"""\
pairing: the optimal ate pairing; {", ".join(OTHER_PAIRINGS)}: other pairings, on BN curves; check: whether a
product of pairings is 1; g1-mul, g2-mul: a multiple of a point; x448, x25519: RFC 7748's functions. With
--image, --entries or a core file, any entry point by its name
"""
_FILE_HELP = """\
JSON, or - for standard input: {"cases": [...]}, a list of cases, or one case. A pairing's is {"P": [x, y],
"Q": [x0, x1, y0, y1]}; on BLS24, Q has eight numbers. For check it is {"pairs": [...]} with such pairs,
for a multiple P or Q with a number "k", and for an entry point its operands by name. Numbers are "0x" hex or
decimal; null is the point at infinity. For x448 and x25519, a case is {"k": HEX, "u": HEX}, in the bytes of
RFC 7748 (default: a sample on the curve's generators or its base point; an entry point has none)
"""


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "run", help="compute on simulated RTL or on a board", description=_DESCRIPTION
    )
    parser.intermixed = True
    parser.set_defaults(handler=_run)
    parser.add_argument("operation", metavar="OP", help=_OP_HELP)
    parser.add_argument("file", metavar="FILE", nargs="?", help=_FILE_HELP)
    add_design_options(
        parser,
        image=True,
        default_core="balanced; programmable for the other pairings; x448 or x25519 for those",
    )
    parser.add_argument(
        "--trusted",
        action="store_true",
        help="skip the subgroup tests and, in pairings and products, the curve equations. A coordinate of p "
        "or more is still refused. It has no effect on x448, x25519 or an entry point that is run by name",
    )
    parser.add_argument("--json", action="store_true", help="print the results as one JSON document")
    add_connection_options(parser)


def _job(name: str) -> Job:
    if name in _LADDERS:
        return Job(name, (name,))
    if name in OTHER_PAIRINGS:
        return Job("programmable", (name, f"{name}-trusted"))
    if name == "check":
        return Job(needs=("product-pair", "product-pair-trusted", "product-finish"))
    return Job(needs=group_entries(name.removesuffix("-mul"))) if name in ("g1-mul", "g2-mul") else Job()


def _operation(name: str, core: NamedCore) -> Operation:
    # A user's entry point may have any name, ours included.
    if not core.built_in or (name not in core.built_in and name in core.image.entry_names):
        return entry_results
    operation = _OPERATIONS.get(name, entry_results)
    if operation in (check_results, multiple_results) and not isinstance(core.curve, Curve):
        raise UsageError(f"{name} needs a pairing core, not {core.info.name}")
    if name in OTHER_PAIRINGS and getattr(core.curve, "family", None) != "BN":
        raise UsageError(f"{name} is for BN curves")
    return operation


def _run(options: argparse.Namespace) -> int:
    check_connection_options(options)
    name, design = options.operation, Design.of(options)
    has_own_entries = design.image or design.entries or is_core_file(design.core or "")
    if name not in _OPERATIONS and not has_own_entries:
        known = ", ".join(_OPERATIONS)
        raise UsageError(f"unknown operation {without_keys(name)!r}; the known ones are {known}")
    cases = None if options.file is None else read_cases(options.file)
    core, _ = choose(design, _job(name))
    operation = _operation(name, core)
    with contextlib.ExitStack() as stack:
        # Connecting may build a model, which a file with no well-formed case should not wait for.
        driver = functools.cache(lambda: stack.enter_context(connect_from_options(core, options)))
        results = operation(Request(name, core, cases, driver, options.trusted))
        # The others take many starts, and so run one case at a time.
        lanes = core.info.lanes if operation in (pairing_results, entry_results) else 1
        print_results(results, source_name(options.file or "the sample"), lanes=lanes, as_json=options.json)
    return 0
