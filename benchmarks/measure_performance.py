"""Measure every preset, and write performance.json and its page. With --check, only compare cycles."""

import argparse
import json
import platform
import re
import sys
import time
import timeit
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from cryptography.hazmat.primitives.asymmetric import x448, x25519
from performance_page import Options, Record, Row, Timed, render

from amaranth_pairing._files import replace_paths
from amaranth_pairing._tools import find_tool, progress
from amaranth_pairing.bus import CoreArray
from amaranth_pairing.cli.options import run_command
from amaranth_pairing.cores import NamedCore, get_core
from amaranth_pairing.errors import ToolError
from amaranth_pairing.flow import KnownAnswer, report
from amaranth_pairing.host import connect

DATA = Path(__file__).with_name("performance.json")
PAGE = Path(__file__).parents[1] / "docs/performance.md"


class Design(NamedTuple):
    """It is routed if it has a `device`. `options` are for `get_core`, and `cores` makes an array."""

    core: str
    curve: str
    target: str
    device: str | None = None
    options: Options | None = None
    cores: int | None = None


def _fastest(
    core: str, target: str, board: str, multiplier: str, dsp_budget: int, cores: int | None = None
) -> Design:
    """What `--device BOARD --entries pairing` chooses, which a test holds it to."""
    options = Options(multiplier=multiplier, dsp_budget=dsp_budget, entries="pairing")
    return Design(core, "bls12-381", target, board, options, cores)


DESIGNS = (
    Design("balanced", "bls12-381", "ecp5", "ulx3s"),
    Design("balanced", "bls12-381", "xc7", "arty_a7_100"),
    _fastest("balanced", "xc7", "arty_a7_100", "digit-fold", 240),
    _fastest("balanced", "xc7", "nexys_video", "digit-fold", 253, cores=2),
    _fastest("balanced", "xc7", "arty_a7_35", "digit-fold", 90),
    _fastest("balanced", "ecp5", "orangecrab", "word-serial", 28),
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
        cycles=cycles[0],
        validated=cycles[1] if cycles[1:] else None,
        floor=info.entry(names[0]).floor,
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


def time_software() -> dict[str, Timed]:
    """The best of many short runs, in one thread's processor time, so that other work matters little."""
    try:
        import blspy  # pyright: ignore[reportMissingImports]
    except ImportError:
        raise ToolError("timing blst needs blspy, which is built for Python 3.12 at the latest") from None

    def rate(operation: Callable[[], object]) -> int:
        return round(10 / min(timeit.repeat(operation, number=10, repeat=100, timer=time.thread_time)))

    key448, key25519 = x448.X448PrivateKey.generate(), x25519.X25519PrivateKey.generate()
    peer448, peer25519 = key448.public_key(), key25519.public_key()
    P, Q = blspy.G1Element.generator(), blspy.G2Element.generator()
    blst = f"blst (blspy {version('blspy')})"
    openssl = f"OpenSSL (cryptography {version('cryptography')})"
    return {
        "bls12-381": {"library": blst, "rate": rate(lambda: P.pair(Q))},
        "curve448": {"library": openssl, "rate": rate(lambda: key448.exchange(peer448))},
        "curve25519": {"library": openssl, "rate": rate(lambda: key25519.exchange(peer25519))},
    }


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


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a cycle count is worse than recorded")
    if parser.parse_args().check:
        rows = json.loads(DATA.read_text())["rows"]
        worse = list(regressions(rows))
        print("\n".join(worse) or f"No entry point of the {len(rows)} designs is slower than recorded.")
        return bool(worse)
    software = time_software()
    rows = [measure(design) for design in DESIGNS]
    tools = {"Amaranth": version("amaranth"), "Verilator": find_tool("verilator").version}
    data = Record(processor=processor(), tools=tools, software=software, rows=rows)
    texts = {DATA: json.dumps(data, indent=1) + "\n", PAGE: render(data)}
    replace_paths({path: text.encode() for path, text in texts.items()})
    return 0


if __name__ == "__main__":
    sys.exit(run_command(main, "measure_performance"))
