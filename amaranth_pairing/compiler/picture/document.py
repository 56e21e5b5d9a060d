"""The picture of a schedule as a document: one routine as SVG, or a routine and all that it calls as HTML."""

from collections import Counter
from typing import Literal
from xml.etree.ElementTree import Element, tostring

from amaranth_pairing.errors import UsageError

from ..program import Program
from .svg import add, anchor, svg_of
from .timeline import Timeline, timelines

# Each document starts with its own, by which `compile` knows a file that it may replace.
_MARK = "<!-- amaranth-pairing schedule -->\n"
OPENINGS = {"svg": _MARK, "html": f"<!DOCTYPE html>\n{_MARK}"}
_STYLE = (
    "body{font:14px sans-serif;margin:1em;background:white;color:black}"
    "table{border-collapse:collapse;margin-bottom:2em}td,th{padding:2px 10px;text-align:right}"
    "td:first-child,th:first-child{text-align:left}tr:nth-child(even){background:#f4f5f7}"
    "section{border-top:1px solid #ccd1d7;padding:1em 0}svg{display:block;max-width:100%;height:auto}"
    "rect:has(title):hover{stroke:black}"
)


def _table(body: Element, passes: dict[Timeline, int]) -> None:
    top = next(iter(passes))
    steps, table = f"{top.step}s", add(body, "table")
    heading = add(table, "tr")
    for text in ("routine", "passes", f"{steps} a pass", "share of the time, without calls", *top.busy):
        add(heading, "th", text)
    for line, count in passes.items():
        row = add(table, "tr")
        add(add(row, "td"), "a", line.routine.name, href=f"#{anchor(line)}")
        shares = (count * line.own_length / top.length, *(line.busy[unit] / line.length for unit in top.busy))
        for text in (f"{count:,}", f"{line.length:,}", *(f"{share:.1%}" for share in shares)):
            add(row, "td", text)


def _page(top: Timeline, lines: list[Timeline]) -> Element:
    passes = Counter({top: 1})
    for line in lines:
        for call in line.calls if line in passes else ():
            passes[call.callee] += passes[line] * call.passes
    ordered = {line: passes[line] for line in lines if line in passes}
    page, title = Element("html", lang="en"), f"The schedule of {top.routine.name}"
    head, body = add(page, "head"), add(page, "body")
    add(head, "meta", charset="utf-8")
    add(head, "title", title)
    add(head, "style", _STYLE)
    add(body, "h1", title)
    add(body, "p", "Under each unit is the share of a pass for which it is busy, calls included.")
    _table(body, ordered)
    add(body, "p", "Point at a bar to see its instruction. A call leads to its routine.")
    for line in ordered:
        add(body, "section", id=anchor(line)).append(svg_of(line, linked=True))
    return page


def draw_schedule(
    program: Program, routine: str | None = None, *, form: Literal["svg", "html"] = "svg"
) -> str:
    """A picture of which unit does what in each cycle of a routine, with each unit's utilisation.

    `routine` is a name from the listing; by default the first entry point. SVG shows that routine with its
    calls folded. HTML adds every routine that it reaches, with links from the calls, and a table of where
    the time goes. For a pairing that is a few megabytes. docs/compiler.md says how to read the picture.

    Raises `UsageError` if there is no such routine or form.
    """
    if not isinstance(program, Program):
        raise UsageError(f"a Program, such as core.program, is needed, not {type(program).__name__}")
    if form not in OPENINGS:
        raise UsageError(f"a schedule is drawn as svg or html, not {form!r:.40}")
    lines = timelines(program)
    top = next((line for line in lines if routine in (None, line.routine.name)), None)
    if top is None:
        names = ", ".join(dict.fromkeys(line.routine.name for line in lines))
        raise UsageError(f"there is no routine {routine!r:.80}; the program has {names}")
    root, method = (svg_of(top), "xml") if form == "svg" else (_page(top, lines), "html")
    return f"{OPENINGS[form]}{tostring(root, encoding='unicode', method=method)}\n"
