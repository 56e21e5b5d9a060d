"""A sweep as a table: each design's best figures with their sources, the Pareto front, and the papers."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from amaranth_pairing._text import printable
from amaranth_pairing.curves import CURVE_NAMES, get_curve

from . import papers
from .designs import DEFAULT_ENTRIES
from .results import Point, Sweep

PAPER = "paper"
FROM_SLICES = "LUTs are four times its slices"
# A paper's design is shown beside ours if the moduli differ in width by no more than this share.
_LIKE_WIDTH = 0.02


@dataclass(frozen=True, kw_only=True)
class Row:
    """One design. docs/formats.md describes the fields, which are the columns of `sweep.csv`."""

    design: str
    rank: int | None = None
    front: bool = False
    fits: bool | None = None
    cycles: int | None = None
    cycles_source: str | None = None
    floor: int | None = None
    latency: int | None = None
    lanes: int | None = None
    mhz: float | None = None
    mhz_source: str | None = None
    microseconds: float | None = None
    area: int | None = None
    area_source: str | None = None
    luts: int | None = None
    dsps: int | None = None
    brams: int | None = None
    ffs: int | None = None
    logic_ns: float | None = None
    curve: str | None
    bits: int
    modulus: str | None = None
    target: str
    preset: str | None = None
    build: str | None = None
    note: str | None = None


def pareto_front(points: Sequence[tuple[int, int]]) -> list[bool]:
    """For each point, whether no other is as small in both figures and smaller in one."""
    return [not any(x <= a and y <= b and (x, y) != (a, b) for x, y in points) for a, b in points]


def _microseconds(cycles: int, mhz: float) -> float:
    return float(f"{cycles / mhz:.4g}")


def _own_row(sweep: Sweep, point: Point) -> Row:
    question = sweep.question
    subject = f"curve={sweep.curve_argument!r}" if question.curve else f"modulus={question.modulus}"
    if question.entries != DEFAULT_ENTRIES:
        subject += f", entries={','.join(question.entries)!r}"
    row = Row(
        design=point.design,
        curve=question.curve,
        bits=int(question.modulus, 16).bit_length(),
        modulus=question.modulus,
        target=question.target,
        build=f"build({point.design!r}, {subject}, target={question.target!r})",
        note=point.refused,
    )
    if (estimated := point.estimated) is None:
        return row
    timed, sized, made = point.compiled or estimated, point.synthesised or estimated, point.synthesised
    used = {name: getattr(sized, name, 0) for name in vars(question.limits)}
    over = [name for name, limit in vars(question.limits).items() if limit is not None and used[name] > limit]
    notes = (point.refused, over and f"too many {' and '.join(over)}", made and f"Yosys {made.yosys}")
    return replace(
        row,
        fits=not over and not point.refused,
        cycles=timed.cycles,
        cycles_source="compiled" if point.compiled else "estimated" if question.curve else "configured",
        floor=timed.floor,
        latency=timed.latency,
        lanes=estimated.lanes,
        mhz=sweep.mhz,
        mhz_source="assumed",
        microseconds=_microseconds(timed.cycles, sweep.mhz),
        area=sized.luts + sweep.luts_a_dsp * sized.dsps,
        area_source="synthesised" if made else "estimated",
        luts=sized.luts,
        dsps=sized.dsps,
        brams=sized.brams,
        ffs=made.ffs if made else None,
        logic_ns=made.logic_ns if made else None,
        preset=estimated.preset,
        note="; ".join(note for note in notes if isinstance(note, str)) or None,
    )


def _with_front(rows: list[Row]) -> list[Row]:
    fitting = [row for row in rows if row.fits]
    on_front = pareto_front([(row.cycles or 0, row.area or 0) for row in fitting])
    front = {row.design for row, is_on in zip(fitting, on_front, strict=True) if is_on}
    return [replace(row, front=row.design in front) for row in rows]


def ranking(sweep: Sweep) -> list[str]:
    """The designs that fit: the front, and then the rest, each by time times area.

    Only estimates count, so that the order stays the same while the best are measured.
    """
    rows = _with_front([_own_row(sweep, Point(point.design, point.estimated)) for point in sweep.points])
    fitting = [row for row in rows if row.fits]
    fitting.sort(key=lambda row: (not row.front, (row.cycles or 0) * (row.area or 0)))
    return [row.design for row in fitting]


def _paper_rows(sweep: Sweep) -> list[Row]:
    question, bits = sweep.question, int(sweep.question.modulus, 16).bit_length()
    alike = [
        paper
        for paper in (papers.CORES if question.curve else papers.MULTIPLIERS)
        if question.times_a_pairing
        and abs(paper.bits - bits) <= _LIKE_WIDTH * bits
        and (
            paper.curve is None
            or (paper.curve in CURVE_NAMES and get_curve(paper.curve).family == question.family)
        )
    ]
    return [
        Row(
            design=paper.author,
            cycles=paper.cycles,
            cycles_source=PAPER,
            lanes=paper.lanes,
            mhz=paper.mhz,
            mhz_source=PAPER,
            microseconds=_microseconds(paper.cycles, paper.mhz),
            area=(paper.lut_sites or 0) + sweep.luts_a_dsp * paper.dsps,
            area_source=PAPER,
            luts=paper.lut_sites,
            dsps=paper.dsps,
            brams=paper.brams,
            curve=paper.curve,
            bits=paper.bits,
            target=paper.device,
            preset=paper.core,
            note=paper.source + _lut_remark(paper),
        )
        for paper in alike
    ]


def _lut_remark(paper: papers.PaperDesign) -> str:
    if paper.luts:
        return ""
    return f"; {FROM_SLICES}" if paper.slices else "; it gives no LUTs, so the area is more"


def rows_of(sweep: Sweep) -> list[Row]:
    """Our designs by rank, then those that have none, and then the papers' for a like modulus."""
    ranks = {design: rank for rank, design in enumerate(ranking(sweep), 1)}
    own = _with_front(
        [replace(_own_row(sweep, point), rank=ranks.get(point.design)) for point in sweep.points]
    )
    return sorted(own, key=lambda row: row.rank or len(own) + 1) + _paper_rows(sweep)


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, str):
        return value
    # Where a spreadsheet parts cells at semicolons, a formula could start after one.
    value = re.sub(r";(?=[\s\"]*[-+=@])", ";'", printable(value))
    # What starts like neither a word nor hex may be taken for a formula or a number.
    return value if value[:1].isalpha() or value.startswith("0x") else f"'{value}"


def csv_bytes(rows: Sequence[Row]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(field.name for field in fields(Row))
    writer.writerows(map(_cell, vars(row).values()) for row in rows)
    content = text.getvalue()
    # Without the mark, Excel reads a legacy encoding.
    return content.encode("ascii" if content.isascii() else "utf-8-sig")
