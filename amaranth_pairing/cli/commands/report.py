"""`amaranth-pairing report`: a core's area and clock."""

import argparse
import contextlib
import dataclasses
import json

from amaranth_pairing._checks import require_integer
from amaranth_pairing._tools import progress
from amaranth_pairing.bus.streams.array import MAX_CORES, CoreArray
from amaranth_pairing.cores import CoreInfo
from amaranth_pairing.cores.single import SingleMultiplier
from amaranth_pairing.errors import UsageError
from amaranth_pairing.flow.reporting import Report, check_request, report
from amaranth_pairing.targets import Resources

from ..design import Design, Job, add_design_options, choose, naming_what_fits
from ..modulus import add_multiplier_options, single_multiplier
from ..options import Subparsers
from ..summary import entry_rows, format_rows, path_rows, tool_rows

_DESCRIPTION = """\
Synthesise a core or a multiplier, without a bus, and print its LUTs, flip-flops, DSP blocks and block RAMs,
and each entry point's cycles. With --route it also gives the clock and the critical path. --target or
--device is required. Each stage's result is cached.
"""


def add_parser(subparsers: Subparsers) -> None:
    summary = "synthesise a core or a multiplier and give its area; with --route, its clock too"
    parser = subparsers.add_parser("report", help=summary, description=_DESCRIPTION)
    add_design_options(parser, image=True, default_target="the device's")
    add_multiplier_options(parser)
    parser.add_argument(
        "--cores", type=int, metavar="N", help=f"an array of N cores, from 1 to {MAX_CORES}, with its streams"
    )
    parser.add_argument(
        "--route",
        action="store_true",
        help="also place and route, on --device or else on the family's usual part. xcup cannot be routed",
    )
    parser.add_argument("--seed", type=int, default=1, help="the placer's seed (default: 1)")
    parser.add_argument("--json", action="store_true", help="print the report as one JSON object")
    parser.set_defaults(handler=_handle)


def _handle(options: argparse.Namespace) -> int:
    design = Design.of(options)
    if (target := design.family) is None:
        raise UsageError("a report needs --target or --device")
    check_request(target, design.part, options.route, options.seed)
    if options.cores is not None:
        require_integer("cores", options.cores, 1, MAX_CORES)
    job, refusal = Job(cores=options.cores), contextlib.nullcontext()
    if hardware := single_multiplier(design, options, options.cores or 1):
        core = SingleMultiplier(hardware)
    else:
        core, _ = choose(design, job)
        hardware = core
        refusal = naming_what_fits(design, core, job) if design.part else refusal
    progress("elaboration: started")
    with refusal:
        result = report(
            hardware.create() if options.cores is None else CoreArray(core, options.cores),
            target=target,
            device=design.part,
            route=options.route,
            seed=options.seed,
            progress=progress,
        )
    spelled = _as_json if options.json else _as_text
    print(spelled(core.info, options.cores, target, result))
    return 0


def _as_json(info: CoreInfo, cores: int | None, target: str, result: Report) -> str:
    first = info.entries[0]
    fields = {
        "core": info.name,
        "cores": cores or 1,
        "target": target,
        **dataclasses.asdict(result),
        "critical_path": [step._asdict() for step in result.critical_path],
        "entry": first.name,
        "cycles": first.cycles,
        "floor": first.floor,
        "cycles_source": "compiler",
        "entries": {entry.name: {"cycles": entry.cycles, "floor": entry.floor} for entry in info.entries},
    }
    return json.dumps(fields, default=str)


def _as_text(info: CoreInfo, cores: int | None, target: str, result: Report) -> str:
    used = Resources(result.luts, result.ffs, result.dsps, result.brams)
    rows = [
        ("core", f"{info.name}, {info.modulus.bit_length()}-bit modulus, for {target}"),
        *([("array", f"{cores} cores; the cycles are each one's")] if cores else []),
        *((label, f"{count} (synthesised)") for label, count in used.rows()),
    ]
    if result.logic_ns is not None:
        rows.append(("logic delay", f"{result.logic_ns:.2f} ns (synthesised, without wires)"))
    if result.fmax_mhz is not None:
        rows.append(("clock", f"{result.fmax_mhz:.2f} MHz (routed on {result.device}, seed {result.seed})"))
        rows += path_rows(result.critical_path)
    return format_rows(rows + entry_rows(info) + tool_rows(result))
