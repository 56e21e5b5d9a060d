"""docs/performance.md: the text of performance.md.in, with tables of the records."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from blst_table import blst_table, fastest_by_board
from cells import code, cycles_per_case, duration, seconds_apart, table, tenths
from paper_tables import PAPER_PACKING, SOURCES, arrays_table, other_pairings_table, papers_table
from records import Build, Calls, Records, Row, Units

TEXT = Path(__file__).with_name("performance.md.in")


def designs_table(rows: Iterable[Row]) -> str:
    def cells(row: Row) -> tuple[object, ...]:
        options = row["options"]
        size = (code(options["multiplier"]), options["dsp_budget"]) if options else (None, None)
        return code(row["board"]), code(row["core"]), *size, row["cores"]

    header = "board | `--core` | `--multiplier` | `--dsp-budget` | `--cores`"
    return table(header, dict.fromkeys(map(cells, rows)))


def _board_cells(row: Row, *cycles: int | None) -> list[object]:
    area = row["dsps"], row["luts"], row["brams"]
    return [code(row["board"]), *cycles, *area, tenths(row["fmax_mhz"]), 1 / seconds_apart(row)]


def pairings_table(rows: Iterable[Row]) -> str:
    return table(
        "board | cycles, trusted | validated | DSP blocks | LUTs | RAM | MHz | pairings per second",
        (_board_cells(row, row["cycles"], row["validated"]) for row in rows),
    )


def signatures_table(rows: Iterable[Row]) -> str:
    return table(
        "board | cycles | DSP blocks | LUTs | RAM | MHz | checks per second",
        (_board_cells(row, row["cycles"]) for row in rows),
    )


def cycles_table(rows: list[Row]) -> str:
    """Targets on which a core takes the same cycles share a line."""
    targets: dict[tuple[object, ...], list[str]] = {}
    for row in rows:
        lanes, validated = row["lanes"], row["validated"]
        cycles = cycles_per_case(row), validated and validated / lanes, row["floor"] / lanes
        excess = f"{row['cycles'] / row['floor'] - 1:.0%}"
        line = code(row["core"]), row["curve"], lanes, *cycles, excess
        targets.setdefault(line, []).append(f"`{row['target']}`")
    return table(
        "core | curve | target | lanes | trusted | validated | floor | above it",
        ([core, curve, ", ".join(names), *figures] for (core, curve, *figures), names in targets.items()),
    )


def area_table(rows: list[Row]) -> str:
    def cells(row: Row) -> list[object]:
        area = row["dsps"], row["luts"], row["ffs"], row["brams"]
        return [code(row["core"]), row["curve"], code(row["target"]), *area, tenths(row["logic_ns"])]

    header = "core | curve | target | DSP blocks | LUTs | flip-flops | RAM | logic delay, ns"
    return table(header, map(cells, rows))


def time_table(rows: list[Row]) -> str:
    def cells(row: Row) -> list[object]:
        timing = tenths(row["fmax_mhz"]), duration(seconds_apart(row))
        return [code(row["core"]), row["curve"], row["device"], *timing]

    routed = (row for row in rows if row["fmax_mhz"])
    return table("core | curve | part | MHz (routed) | time (projected)", map(cells, routed))


def groups_table(cores: list[Calls]) -> str:
    header = " | ".join(["call", *(f"`{core['core']}`, {core['curve']}" for core in cores)])
    labels = cores[0]["cycles"]
    return table(header, ([label, *(core["cycles"][label] for core in cores)] for label in labels))


def verifications_table(cores: list[Calls]) -> str:
    names = list(dict.fromkeys(core["core"] for core in cores))
    lines: dict[tuple[str, str], dict[str, int]] = {}
    for core in cores:
        for label, cycles in core["cycles"].items():
            lines.setdefault((label, core["curve"]), {})[core["core"]] = cycles
    return table(
        " | ".join(["verification", "curve", *(f"`{name}`" for name in names)]),
        ([*start, *map(cycles.get, names)] for start, cycles in lines.items()),
    )


def units_table(counts: list[Units]) -> str:
    cycles = {(count["multipliers"], count["adders"]): count["cycles"] for count in counts}
    multipliers = sorted({count["multipliers"] for count in counts})
    return table(
        "multipliers | one adder | two adders",
        ([number, cycles.get((number, 1)), cycles.get((number, 2))] for number in multipliers),
    )


def builds_table(builds: list[Build]) -> str:
    def cells(build: Build) -> list[object]:
        start, built = [code(build["example"]), code(build["board"]), build["mhz"]], build["built"]
        if built is None:
            return [*start, "not measured", None, None, None, None]
        area = built["dsps"], built["luts"], built["ffs"], built["brams"]
        return [*start, tenths(built["fmax_mhz"]) or "not routed", *area]

    header = "example | board | clock, MHz | reaches, MHz | DSP blocks | LUTs | flip-flops | RAM"
    return table(header, map(cells, builds))


def _versions(tool_sets: Iterable[Mapping[str, str]]) -> list[str]:
    return list(dict.fromkeys(f"{tool} {version}" for tools in tool_sets for tool, version in tools.items()))


def render(records: Records) -> str:
    data, operations, builds = records
    rows, software = data["rows"], data["software"]
    presets = [row for row in rows if not row["options"]]
    pairings, verifiers = (fastest_by_board(designs).values() for designs in (rows, data["verifiers"]))
    libraries = dict.fromkeys(timed["library"] for timed in software.values())
    return TEXT.read_text(encoding="utf-8").format(
        blst=blst_table(data),
        designs=designs_table([*pairings, *verifiers]),
        pairings=pairings_table(pairings),
        signatures=signatures_table(verifiers),
        cycles=cycles_table(presets),
        area=area_table(presets),
        times=time_table(presets),
        software={job: duration(1 / timed["rate"]) for job, timed in software.items()},
        groups=groups_table(operations["groups"]),
        verifications=verifications_table(operations["verifications"]),
        other_pairings=other_pairings_table(presets),
        units=units_table(operations["programmable"]),
        builds=builds_table(builds),
        papers=papers_table(presets),
        sources=SOURCES,
        packing=PAPER_PACKING,
        arrays=arrays_table(presets),
        processor=data["processor"],
        tools=", ".join([*_versions([data["tools"], *(row["tools"] for row in rows)]), *libraries]),
    )
