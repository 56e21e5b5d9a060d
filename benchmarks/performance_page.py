"""docs/performance.md, from the measurements of performance.json."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypedDict

from projection import project

from amaranth_pairing.explore.papers import CORES, PaperDesign
from amaranth_pairing.flow import Resources


class Options(TypedDict):
    multiplier: str
    dsp_budget: int
    entries: str


class Row(TypedDict):
    """One design's measurements. `entries` has the compiler's count for each entry point.

    `cores` is the size of an array, whose cycles are those of one core.
    """

    core: str
    curve: str
    target: str
    options: Options | None
    cores: int | None
    board: str | None
    lanes: int
    cycles: int
    validated: int | None
    floor: int
    dsps: int
    luts: int
    ffs: int
    brams: int
    logic_ns: float | None
    fmax_mhz: float | None
    device: str | None
    seed: int | None
    tools: dict[str, str]
    entries: dict[str, int]


class Timed(TypedDict):
    library: str
    rate: int


class Record(TypedDict):
    """All of performance.json. `software` is by curve, but for "bls": the verification of a signature."""

    processor: str
    tools: dict[str, str]
    software: dict[str, Timed]
    rows: list[Row]
    verifiers: list[Row]


# Sakamoto et al., tables III and IV, routed: cores on a VU9P, their clock, and pairings a second.
ARRAYS = {"bls12-381": (7, 381, 90_055), "bn254n": (16, 393, 284_127)}
# Their routed 381-bit multiplier has 61,248 flip-flops in 17,286 slices.
PAPER_PACKING = 61_248 / (8 * 17_286)

TEXT = Path(__file__).with_name("performance.md.in")


def paper_of(row: Row) -> PaperDesign | None:
    """Only a design for a like part is comparable. The papers' are UltraScale+, or like the 7-series."""
    for paper in CORES:
        target = "xcup" if paper.device.startswith("xcvu") else "xc7"
        if (paper.core, paper.curve, target) == (row["core"], row["curve"], row["target"]):
            return paper
    return None


def table(header: str, rows: Iterable[Iterable[object]]) -> str:
    def cell(value: object) -> str:
        return "" if value is None else f"{value:,.0f}" if isinstance(value, int | float) else str(value)

    lines = [f"| {header} |", "|---" * (header.count("|") + 1) + "|"]
    return "\n".join(lines + [f"| {' | '.join(map(cell, row))} |" for row in rows])


def name(row: Row) -> str:
    options = row["options"]
    size = f" with `{options['multiplier']}`, DSP budget {options['dsp_budget']}" if options else ""
    count = f"{row['cores']} of " if row["cores"] else ""
    return f"{count}`{row['core']}`{size}, {row['curve']}, `{row['target']}`"


def per_case(row: Row, key: str = "cycles") -> float:
    return row[key] and row[key] / row["lanes"]


def cycles_apart(row: Row) -> float:
    """From one result to the next, with every lane of every core at work."""
    return per_case(row) / (row["cores"] or 1)


def cycle_cells(row: Row) -> list[object]:
    paper = paper_of(row)
    return [
        name(row),
        row["lanes"],
        per_case(row),
        per_case(row, "validated"),
        per_case(row, "floor"),
        f"{row['cycles'] / row['floor'] - 1:.0%}",
        paper and f"{paper.author}: {paper.cycles:,}",
        paper and f"{per_case(row) / paper.cycles:.2f}",
    ]


def area_cells(row: Row) -> list[object]:
    paper = paper_of(row)
    return [
        name(row),
        *(row[key] for key in ("dsps", "luts", "ffs", "brams")),
        row["logic_ns"] and f"{row['logic_ns']:.1f}",
        *([paper.dsps, paper.slices, paper.brams] if paper else [None] * 3),
    ]


def duration(cycles: float, mhz: float) -> str:
    microseconds = cycles / mhz
    return f"{microseconds:,.0f} µs" if microseconds < 10_000 else f"{microseconds / 1000:,.1f} ms"


def time_cells(row: Row, software: dict[str, Timed]) -> list[object]:
    paper, timed, mhz = paper_of(row), software.get(row["curve"]), row["fmax_mhz"]
    return [
        name(row),
        f"{mhz:.1f} MHz on the {row['device']}" if mhz else "not routed",
        mhz and duration(cycles_apart(row), mhz),
        paper and f"{paper.mhz} MHz on the {paper.device}",
        paper and duration(paper.cycles, paper.mhz),
        timed and f"{timed['library'].partition(' ')[0]}: {duration(1e6, timed['rate'])}",
    ]


def board_rows(rows: list[Row], blst: Timed) -> Iterator[list[object]]:
    """Each board's fastest BLS12-381 design, the fastest board first."""
    routed = [
        (cycles_apart(row) / row["fmax_mhz"], row)
        for row in rows
        if row["fmax_mhz"] and row["curve"] == "bls12-381"
    ]
    boards = set()
    for microseconds, row in sorted(routed, key=lambda timed: timed[0]):
        if row["board"] not in boards:
            boards.add(row["board"])
            ratio = microseconds * blst["rate"] / 1e6
            yield [
                f"`{row['board']}`",
                name(row),
                duration(microseconds, 1),
                1e6 / microseconds,
                f"{ratio:,.2f}",
            ]


def verifier_cells(row: Row, blst: Timed) -> list[object]:
    mhz = row["fmax_mhz"] or 0
    microseconds = cycles_apart(row) / mhz
    return [
        f"`{row['board']}`",
        name(row),
        *(row[key] for key in ("dsps", "luts", "brams", "cycles")),
        f"{mhz:.1f}",
        duration(microseconds, 1),
        1e6 / microseconds,
        f"{microseconds * blst['rate'] / 1e6:,.2f}",
    ]


def array_rows(rows: list[Row]) -> Iterator[list[object]]:
    for row in rows:
        if (row["core"], row["target"]) == ("throughput", "xcup") and row["curve"] in ARRAYS:
            cores, mhz, rate = ARRAYS[row["curve"]]
            used = Resources(*(row[key] for key in ("luts", "ffs", "dsps", "brams")))
            fit = project(used, packing=PAPER_PACKING)
            yield [
                row["curve"],
                mhz,
                f"{fit.cores}, by {fit.limit}",
                fit.rate(mhz, per_case(row)),
                cores,
                rate,
            ]


def render(data: Record) -> str:
    rows, software = data["rows"], data["software"]
    versions = [*data["tools"].items(), *(tool for row in rows for tool in row["tools"].items())]
    tools = dict.fromkeys(f"{tool} {version}" for tool, version in versions)
    libraries = dict.fromkeys(timed["library"] for timed in software.values())
    return TEXT.read_text(encoding="utf-8").format(
        tools=", ".join([*tools, *libraries]),
        processor=data["processor"],
        packing=PAPER_PACKING,
        blst=duration(1e6, software["bls12-381"]["rate"]),
        boards=table(
            "board | design | time (projected) | pairings a second | ours over blst's",
            board_rows(rows, software["bls12-381"]),
        ),
        blst_signature=duration(1e6, software["bls"]["rate"]),
        blst_signatures=software["bls"]["rate"],
        verifiers=table(
            "board | design | DSP blocks | LUTs | RAM | cycles (simulated) | MHz (routed) | time (projected) "
            "| verifications a second | ours over blst's",
            (verifier_cells(row, software["bls"]) for row in data["verifiers"]),
        ),
        cycles=table(
            "design | lanes | trusted (simulated) | [validated](validation.md) (simulated) | floor "
            "| above the floor | the paper's | ours over the paper's",
            map(cycle_cells, rows),
        ),
        area=table(
            "design, synthesised | DSP blocks | LUTs | flip-flops | RAM | logic, ns "
            "| the paper's DSP blocks | slices | RAM",
            map(area_cells, rows),
        ),
        times=table(
            "design | clock (routed) | time (projected) | the paper's clock | its time | software (timed)",
            (time_cells(row, software) for row in rows),
        ),
        arrays=table(
            "curve | MHz | cores | pairings a second (projected) | the paper's cores | its pairings a second",
            array_rows(rows),
        ),
    )
