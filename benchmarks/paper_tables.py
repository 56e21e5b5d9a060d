"""The performance page's tables that hold our designs against the five papers."""

from collections.abc import Iterator

from cells import BOARDS, code, cycles_per_case, duration, seconds_apart, table, tenths
from projection import project
from records import Row

from amaranth_pairing.explore.papers import CORES, PaperDesign
from amaranth_pairing.flow import Resources

# Sakamoto et al., tables III and IV, routed: cores on a VU9P, their clock, and pairings a second.
ARRAYS = {"bls12-381": (7, 381, 90_055), "bn254n": (16, 393, 284_127)}
# Their routed 381-bit multiplier has 61,248 flip-flops in 17,286 slices.
PAPER_PACKING = 61_248 / (8 * 17_286)
# Bahadori and Järvinen's estimates of cycles, where they give one.
OTHER_PAIRINGS = {
    "r-ate": None,
    "ate": 386_747,
    "eta": 474_318,
    "tate": 580_323,
    "compressed-eta": 1_052_942,
    "compressed-tate": 1_319_417,
}
# Where each paper has its figures, by its first author.
SOURCES = {paper.author: paper.source for paper in CORES}

_PARTS = {
    "xcvu9p": "UltraScale+",
    "xc7z020": "Zynq 7020",
    "xc6vlx240t": "Virtex-6",
    "xc7vx690t": "Virtex-7",
    "Kintex-7": "Kintex-7",
}


def paper_of(row: Row) -> PaperDesign | None:
    """Only a design for a like part is comparable. The papers' are UltraScale+, or like the 7-series."""
    for paper in CORES:
        target = "xcup" if paper.device.startswith("xcvu") else "xc7"
        if (paper.core, paper.curve, target) == (row["core"], row["curve"], row["target"]):
            return paper
    return None


def _ours(row: Row, paper: PaperDesign) -> list[object]:
    cycles = cycles_per_case(row)
    return [
        f"`{row['core']}`, {row['curve']}",
        BOARDS[row["board"]].fpga if row["board"] else _PARTS[paper.device],
        f"{cycles:,.0f} ({cycles / paper.cycles:.0%})",
        row["dsps"],
        f"{row['luts']:,} LUTs",
        row["brams"],
        tenths(row["fmax_mhz"]) or "not routed",
        row["fmax_mhz"] and duration(seconds_apart(row)),
    ]


def _theirs(paper: PaperDesign) -> list[object]:
    return [
        f"*{paper.author}*",
        _PARTS[paper.device],
        paper.cycles,
        paper.dsps,
        paper.slices and f"{paper.slices:,} slices",
        paper.brams,
        paper.mhz,
        duration(paper.cycles / (paper.mhz * 1e6)),
    ]


def papers_table(rows: list[Row]) -> str:
    lines: list[list[object]] = []
    for row in rows:
        if paper := paper_of(row):
            lines += [_ours(row, paper), _theirs(paper)]
    return table("design | FPGA | cycles | DSP blocks | logic | RAM | MHz | time", lines)


def _array_rows(rows: list[Row]) -> Iterator[list[object]]:
    for row in rows:
        if (row["core"], row["target"]) == ("throughput", "xcup") and row["curve"] in ARRAYS:
            cores, mhz, rate = ARRAYS[row["curve"]]
            used = Resources(row["luts"], row["ffs"], row["dsps"], row["brams"])
            fit = project(used, packing=PAPER_PACKING)
            yield [row["curve"], mhz, fit.cores, fit.limit, fit.rate(mhz, cycles_per_case(row)), cores, rate]


def arrays_table(rows: list[Row]) -> str:
    return table(
        "curve | MHz | our cores | limited by | our pairings per second | the paper's cores "
        "| its pairings per second",
        _array_rows(rows),
    )


def other_pairings_table(rows: list[Row]) -> str:
    [entries] = (row["entries"] for row in rows if row["core"] == "programmable")
    return table(
        "pairing | cycles | Bahadori's estimate",
        ([code(name), entries[f"{name}-trusted"], theirs] for name, theirs in OTHER_PAIRINGS.items()),
    )
