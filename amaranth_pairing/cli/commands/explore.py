"""`amaranth-pairing explore`: the fastest design for each area."""

import argparse
import dataclasses
import functools
import os
import shlex
from pathlib import Path

from amaranth_pairing._checks import require_modulus
from amaranth_pairing._tools import progress
from amaranth_pairing.cores.core_file import core_file_bytes
from amaranth_pairing.curves import get_curve
from amaranth_pairing.curves.montgomery import find_montgomery_curve
from amaranth_pairing.errors import InputError, ToolError, UsageError
from amaranth_pairing.explore.designs import DEFAULT_ENTRIES, build
from amaranth_pairing.explore.executors import dask_cluster, local_processes
from amaranth_pairing.explore.folder import PLOT, RESULTS, TABLE, Folder, core_file_name
from amaranth_pairing.explore.jobs import Subject
from amaranth_pairing.explore.plot import plot_bytes
from amaranth_pairing.explore.rows import Row, csv_bytes, rows_of
from amaranth_pairing.explore.runner import Runner, new_sweep, question_of
from amaranth_pairing.flow import Device, find_device
from amaranth_pairing.flow.devices import family_of
from amaranth_pairing.formulas import select_entry_points
from amaranth_pairing.targets import TARGET_NAMES, TARGETS

from ..design import CURVE_FORMS, add_constraints
from ..modulus import FORMS, read_modulus
from ..options import Subparsers

_DESCRIPTION = """\
Sweep whole cores for a curve, or multipliers for a modulus. It prints the Pareto front of time against area,
and writes sweep.csv, sweep.json, sweep.svg and a core file for each core on the front. Figures are estimates
unless you give --compile or --synthesise. Run the same command again to resume a sweep.

--device or --dsp-budget is required. If no design fits, the exit status is 3. If a job fails, the others of
its stage finish, and the status is 4.
"""
# One synthesis can take gigabytes.
_MOST_DEFAULT_JOBS, _MOST_JOBS = 4, 61
_MOST_COUNT = 1_000_000


def add_parser(subparsers: Subparsers) -> None:
    summary = "find the fastest core or multiplier for each area"
    parser = subparsers.add_parser("explore", help=summary, description=_DESCRIPTION)
    subject = parser.add_mutually_exclusive_group()
    subject.add_argument("--curve", help=f"a pairing curve: {CURVE_FORMS} (default: bls12-381)")
    subject.add_argument(
        "--modulus", metavar="P", help=f"sweep multipliers for this odd number of up to 2,048 bits, {FORMS}"
    )
    add = parser.add_argument
    add("--device", help="a board or a part, whose LUTs, flip-flops, DSP blocks and RAM the designs must fit")
    defaults = {"multiplier": "all", "dsp_budget": "the device's", "entries": ",".join(DEFAULT_ENTRIES)}
    add_constraints(parser, "--dsps", defaults=defaults)
    add("--target", help=f"the FPGA family: {', '.join(TARGET_NAMES)} (default: the device's, or ecp5)")
    add(
        "--compile",
        type=int,
        default=0,
        metavar="N",
        help="compile the cores of ranks 1 to N, for exact cycles. Each takes seconds (default: 0)",
    )
    add(
        "--synthesise",
        type=int,
        default=0,
        metavar="N",
        help="compile and synthesise the designs of ranks 1 to N. A core takes minutes (default: 0)",
    )
    clocks = ", ".join(f"{target.assumed_mhz:g} on {target.name}" for target in TARGETS)
    add("--mhz", type=float, help=f"the clock to assume for times (default: {clocks})")
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("sweep"),
        metavar="DIR",
        help="the folder to write (default: sweep)",
    )
    workers = parser.add_mutually_exclusive_group()
    workers.add_argument(
        "--jobs",
        type=int,
        metavar="N",
        help=f"local worker processes (default: one per processor core, up to {_MOST_DEFAULT_JOBS})",
    )
    workers.add_argument(
        "--dask", metavar="ADDRESS", help="run the jobs on this Dask scheduler's cluster, not locally"
    )
    parser.set_defaults(handler=_handle)


def _check_numbers(options: argparse.Namespace) -> None:
    counts = dict.fromkeys(("compile", "synthesise"), (0, _MOST_COUNT))
    for name, (least, most) in {**counts, "jobs": (1, _MOST_JOBS), "mhz": (0.001, 10_000)}.items():
        if (value := getattr(options, name)) is not None and not least <= value <= most:
            raise UsageError(f"--{name} must be from {least} to {most:,}, not {value!s:.20}")


def _subject(options: argparse.Namespace, device: Device | None) -> Subject:
    target = family_of(options.target, device).name
    if options.modulus is None:
        name = "bls12-381" if options.curve is None else options.curve
        if other := find_montgomery_curve(name):
            raise UsageError(
                f"{other.name} has no pairing; to sweep multipliers, give --modulus {other.p:#x}"
            )
        curve = get_curve(name)
        entries = tuple(options.entries or DEFAULT_ENTRIES)
        select_entry_points(curve, entries)
        return Subject(curve, curve.p, target, entries)
    if options.entries:
        raise UsageError("--entries is for a curve's cores; a multiplier has no entry points")
    if options.compile:
        raise UsageError("--compile is for a curve's cores; a multiplier's cycles are exact already")
    modulus = read_modulus(options.modulus)
    require_modulus(modulus)
    return Subject(None, modulus, target)


def _front_table(front: list[Row]) -> str:
    lines: list[tuple[str, ...]] = [
        ("rank", "design", "cycles", "", "area", "LUTs", "DSP", "RAM", "", "preset")
    ]
    for row in front:
        cycles, *sizes = (f"{figure:,}" for figure in (row.cycles, row.area, row.luts, row.dsps, row.brams))
        sources = (f"({row.cycles_source})", f"({row.area_source})")
        lines.append(
            (str(row.rank or ""), row.design, cycles, sources[0], *sizes, sources[1], row.preset or "")
        )
    columns = [
        [f"{cell:{align}{max(map(len, column))}}" for cell in column]
        for column, align in zip(zip(*lines, strict=True), "><><>>>><<", strict=True)
    ]
    return "\n".join("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))


def _core_files(subject: Subject, front: list[Row]) -> dict[str, bytes]:
    if (curve := subject.curve) is None:
        return {}
    make = functools.partial(build, curve=curve, target=subject.target, entries=subject.entries)
    return {row.design: core_file_bytes(make(row.design)) for row in front}


def _use(folder: Folder, row: Row, subject: Subject) -> str:
    command = ["run", "pairing"] if "pairing" in subject.entries else ["selftest"]
    return shlex.join(["amaranth-pairing", *command, "--core", str(folder.path / core_file_name(row.design))])


def _handle(options: argparse.Namespace) -> int:
    _check_numbers(options)
    if options.device is None and options.dsp_budget is None:
        raise UsageError("give --device, or a budget with --dsp-budget")
    device = None if options.device is None else find_device(options.device)
    subject = _subject(options, device)
    question = question_of(subject, device, options.dsp_budget, options.multiplier)
    folder = Folder(options.output, question)
    if (sweep := folder.stored) is None:
        progress("listing the designs")
        sweep = new_sweep(subject, question, subject.curve and (options.curve or subject.curve.name))
    sweep = dataclasses.replace(sweep, mhz=options.mhz or sweep.mhz)
    executor = functools.partial(
        local_processes, options.jobs or min(os.cpu_count() or 1, _MOST_DEFAULT_JOBS)
    )
    if options.dask is not None:
        executor = functools.partial(dask_cluster, options.dask)
    with Runner(sweep, subject, folder, executor, progress) as runner:
        runner.run(compiled=options.compile, synthesised=options.synthesise)
    sweep, rows = runner.sweep, rows_of(runner.sweep)
    plot = no_plot = None
    try:
        if any(point.estimated for point in sweep.points):
            plot = plot_bytes(sweep, rows)
    except ToolError as error:
        no_plot = error  # The table is of use without it.
    front = sorted((row for row in rows if row.front), key=lambda row: row.cycles or 0)
    cores = _core_files(subject, front)
    folder.publish(sweep, csv_bytes(rows), plot, cores)
    if front:
        print(_front_table(front))
    if cores:
        print(f"\nEach has a core file. To use the fastest: {_use(folder, front[0], subject)}")
    runner.check()
    if no_plot:
        raise no_plot
    if not front:
        raise InputError(f"no design fits; {folder.path / TABLE} has those that were tried")
    progress(f"{len(sweep.points)} designs are in {folder.path / RESULTS}, {TABLE} and {PLOT}")
    return 0
