"""What the examples of users' programs share."""

import argparse
from collections.abc import Mapping
from typing import cast

from amaranth_pairing import UsageError
from amaranth_pairing._files import replace_file
from amaranth_pairing.cli.design import Design, Job, UsersProgram, add_design_options, choose
from amaranth_pairing.cores.core_file import is_core_file
from amaranth_pairing.flow.naming import fingerprint
from amaranth_pairing.formulas import EntryPoint
from amaranth_pairing.host import Result, connect

_CORE, _TARGET = "programmable", "ecp5"


def add_options(parser: argparse.ArgumentParser) -> None:
    add_design_options(
        parser, default_core=_CORE, default_curve="the example's own modulus; any other is refused"
    )
    parser.add_argument("--port", help="the serial port of a board with that core (default: simulate)")


def run_program(
    entry: EntryPoint, modulus: int, operands: Mapping[str, int], options: argparse.Namespace
) -> tuple[Result[dict[str, int]], list[tuple[str, str]]]:
    """Compile, write the image, and compute on the hardware. Returns the result, and rows to print."""
    design = Design.of(options)
    core, exact = choose(design, Job(_CORE, program=UsersProgram([entry], modulus)))
    if core.description.modulus != modulus:
        raise UsageError(f"the {options.name} example has a modulus of its own, and so takes no --curve")
    chosen = [word for word in (*exact.words(), core.description.family.name) if word not in (_CORE, _TARGET)]
    if is_core_file(design.core or _CORE):
        chosen.append(fingerprint(core.description.describe()))
    path = options.output / f"{'-'.join([options.name, *chosen])}.image.json"
    replace_file(path, core.image.to_bytes())
    with connect(core, port=options.port) as driver:
        result = cast(Result[dict[str, int]], driver.run(entry.name, operands))
    rows = [(name, hex(value)) for name, value in result.value.items()]
    cycles = f"{result.cycles:,}, {'on the board' if options.port else 'simulated'}"
    return result, [*rows, ("cycles", cycles), ("image", str(path))]
