"""Measure the designs into performance.json and operations.json, and rewrite the pages."""

import argparse
import platform
import re
import sys
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from measure_operations import measure_operations
from pages import write_pages
from records import OPERATIONS, PERFORMANCE, Options, Performance, Row, read_records, write_record
from software import signed_by_blst, time_software

from amaranth_pairing._tools import find_tool, progress
from amaranth_pairing.bus import CoreArray
from amaranth_pairing.cli.options import run_command
from amaranth_pairing.cores import NamedCore, get_core
from amaranth_pairing.errors import ToolError
from amaranth_pairing.flow import KnownAnswer, report
from amaranth_pairing.host import connect
from amaranth_pairing.protocols import Bls


class Design(NamedTuple):
    """It is routed if it has a `device`. `options` are for `get_core`, and `cores` makes an array."""

    core: str
    curve: str
    target: str
    device: str | None = None
    options: Options | None = None
    cores: int | None = None


def _fastest(
    core: str,
    target: str,
    board: str,
    multiplier: str,
    dsp_budget: int,
    cores: int | None = None,
    entries: str = "pairing",
) -> Design:
    """What `--device BOARD` chooses for these `--entries`, which a test holds it to."""
    options = Options(multiplier=multiplier, dsp_budget=dsp_budget, entries=entries)
    return Design(core, "bls12-381", target, board, options, cores)


DESIGNS = (
    Design("balanced", "bls12-381", "ecp5", "ulx3s"),
    Design("balanced", "bls12-381", "xc7", "arty_a7_100"),
    _fastest("balanced", "xc7", "arty_a7_100", "digit-fold", 240),
    _fastest("balanced", "xc7", "nexys_video", "digit-fold", 253, cores=2),
    _fastest("balanced", "xc7", "arty_a7_35", "digit-fold", 90),
    _fastest("balanced", "ecp5", "orangecrab", "word-serial", 28),
    _fastest("balanced", "gowin", "tang_primer_20k", "word-serial", 48),
    _fastest("lightweight", "ice40", "icebreaker", "word-serial", 8),
    Design("balanced", "bn254", "ecp5"),
    *(Design("throughput", curve, "xcup") for curve in ("bls12-381", "bn254", "bn254n")),
    Design("throughput", "bn254n", "xc7"),
    Design("lightweight", "bls12-381", "ice40", "icebreaker"),
    Design("lightweight", "bls12-381", "gowin", "tang_primer_20k"),
    *(
        Design("lightweight", curve, "xc7", "arty_a7_35")
        for curve in ("bls12-381", "bls12-461", "bls24-318", "gmt8-544")
    ),
    Design("lightweight", "bls24-559", "xc7", "arty_a7_100"),
    Design("programmable", "bn254b", "xc7", "arty_z7_20"),
    *(Design(core, "bn258", "xc7", "arty_a7_35") for core in ("few-dsp", "few-dsp-serial")),
    *(Design(core, "curve448", "xc7", "arty_a7_100") for core in ("x448", "x448-protected")),
    Design("x448", "curve448", "ecp5", "ulx3s"),
    *(Design(core, "curve25519", "xc7", "arty_a7_100") for core in ("x25519", "x25519-protected")),
)
# One for each board. Those that `DESIGNS` has too are routed only once.
VERIFIERS = (
    _fastest("balanced", "xc7", "nexys_video", "digit-fold", 253, cores=2, entries="bls"),
    _fastest("balanced", "xc7", "arty_a7_100", "digit-fold", 240, entries="bls"),
    Design("balanced", "bls12-381", "ecp5", "ulx3s"),
    _fastest("balanced", "xc7", "arty_a7_35", "digit-fold", 90, entries="bls"),
    _fastest("balanced", "ecp5", "orangecrab", "word-serial", 28, entries="bls"),
    _fastest("balanced", "gowin", "tang_primer_20k", "word-serial", 48, entries="bls"),
    _fastest("lightweight", "ice40", "icebreaker", "word-serial", 8, entries="bls"),
)


def _core_of(core: str, curve: str, target: str, options: Options | None) -> NamedCore:
    if options is None:
        return get_core(core, curve, target)
    multiplier, budget, entries = options["multiplier"], options["dsp_budget"], options["entries"]
    return get_core(core, curve, target, multiplier=multiplier, dsp_budget=budget, entries=entries)


def measure(design: Design) -> Row:
    progress(f"== {' '.join(design[:3])}")
    core = _core_of(*design[:3], design.options)
    info, known = core.info, KnownAnswer.of_core(core)
    names = [known.entry] if info.holds_secrets else [f"{known.entry}-trusted", known.entry]
    cycles = []
    with connect(core, engine="verilator") as driver:
        for name in names:
            result = driver.run(name, known.inputs)
            # `--check` relies on the compiler's count.
            if (result.value, result.cycles) != (known.outputs, info.entry(name).cycles):
                raise ToolError(f"{name} gives another value or another count than its model")
            cycles.append(result.cycles)
    return _built(design, core, names[0], *cycles)


def measure_verifier(design: Design) -> Row:
    """Its cycles are those of one BLS signature, which blst has made."""
    progress(f"== signatures on {design.device}")
    core, (key, message, signature) = _core_of(*design[:3], design.options), signed_by_blst()
    with connect(core, engine="verilator") as driver:
        verdict, forged = (Bls(driver).verify(key, text, signature) for text in (message, b"another"))
    if not verdict or forged or verdict.cycles != core.info.entry("bls-verify").cycles:
        raise ToolError("bls-verify gives another verdict than blst, or another count than its model")
    return _built(design, core, "bls-verify", verdict.cycles)


def _built(design: Design, core: NamedCore, entry: str, cycles: int, validated: int | None = None) -> Row:
    info = core.info
    hardware = CoreArray(core, design.cores) if design.cores else core.create()
    is_routed = design.device is not None
    built = report(hardware, target=design.target, device=design.device, route=is_routed, progress=progress)
    return Row(
        core=design.core,
        curve=design.curve,
        target=design.target,
        options=design.options,
        cores=design.cores,
        board=design.device,
        lanes=info.lanes,
        cycles=cycles,
        validated=validated,
        floor=info.entry(entry).floor,
        dsps=built.dsps,
        luts=built.luts,
        ffs=built.ffs,
        brams=built.brams,
        logic_ns=built.logic_ns,
        fmax_mhz=built.fmax_mhz,
        device=built.device,
        seed=built.seed,
        tools=built.tools,
        entries={entry.name: entry.cycles for entry in info.entries},
    )


def processor() -> str:
    listing = Path("/proc/cpuinfo")
    found = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return found[1] if found else platform.processor() or platform.machine()


def regressions(rows: Iterable[Row]) -> Iterator[str]:
    """Each entry point that now takes more cycles a case than `rows` record, or is gone."""
    for row in rows:
        label = row["core"], row["curve"], row["target"]
        info = _core_of(*label, row.get("options")).info
        now = {entry.name: entry.cycles / info.lanes for entry in info.entries}
        for name, cycles in row["entries"].items():
            if name not in now:
                yield f"{' '.join(label)}: {name} is gone"
            elif now[name] > (before := cycles / row["lanes"]):
                yield f"{' '.join(label)}: {name} takes {now[name]:,.1f} cycles, up from {before:,.1f}"


def check() -> int:
    data = read_records().performance
    rows = data["rows"] + data["verifiers"]
    worse = list(regressions(rows))
    print("\n".join(worse) or f"No entry point of the {len(rows)} designs is slower than recorded.")
    return bool(worse)


def measure_all() -> Performance:
    software = time_software()
    rows = [measure(design) for design in DESIGNS]
    verifiers = [measure_verifier(design) for design in VERIFIERS]
    tools = {"Amaranth": version("amaranth"), "Verilator": find_tool("verilator").version}
    return Performance(processor=processor(), tools=tools, software=software, rows=rows, verifiers=verifiers)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--check", action="store_true", help="only fail if a cycle count is worse than recorded"
    )
    mode.add_argument("--pages", action="store_true", help="only rewrite the pages from the records")
    options = parser.parse_args()
    if options.check:
        return check()
    if not options.pages:
        write_record(PERFORMANCE, measure_all())
        write_record(OPERATIONS, measure_operations())
    write_pages()
    return 0


if __name__ == "__main__":
    sys.exit(run_command(main, "measure_performance"))
