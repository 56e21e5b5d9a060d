"""The picture of a schedule, against the instruction-level model."""

import functools
import itertools
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from amaranth_pairing import UsageError
from amaranth_pairing.compiler import draw_schedule, run_model
from amaranth_pairing.compiler.isa import Opcode
from amaranth_pairing.compiler.machines.fused.isa import Arrival
from amaranth_pairing.compiler.picture.timeline import timelines
from amaranth_pairing.cores import build_core
from amaranth_pairing.formulas import entry_point, repeat, routine
from tests.compiler.programs import PlainMultiplier, core_for, entry
from tests.formulas.test_functions import modulus_of

SVG = "{http://www.w3.org/2000/svg}"
NOTE = re.compile(r"(.+?), (?:cycle|slot)s? (\d+)(?: to (\d+))?(?:, ready in (\d+))?; address (\d+): (.*)")
MACHINES = {
    "balanced": {},
    "programmable": {"adders": 2, "width": 32},
    "few-dsp": {},
    "lightweight": {},
    "x25519": {},
}


@routine
def spread(x, y):
    return [(x + n * y) * (x - y) for n in range(1, 5)]


@entry_point
def work(x, y):
    a, b, c, d = spread(x, y)
    return repeat(13, lambda z, w: z * z + w, a * b + c, d - x) * y**-1


@functools.cache
def program_of(name):
    return build_core(work, modulus_of(name), core=name, **MACHINES.get(name, {})).program


def unfolded(line, start=0):
    """Every activity of a run, with the step at which its pass begins."""
    yield from ((start, activity) for activity in line.activities)
    for call in line.calls:
        for number in range(call.passes):
            yield from unfolded(call.callee, start + call.start + number * call.callee.length)


def bars(root):
    """Each bar's rectangle, and the parts of its note."""
    notes = ((rect, NOTE.fullmatch(rect.findtext(f"{SVG}title", ""))) for rect in root.iter(f"{SVG}rect"))
    return [(rect, note.groups()) for rect, note in notes if note]


def texts(root):
    return [text.text for text in root.iter(f"{SVG}text")]


@pytest.mark.parametrize("name", MACHINES)
def test_every_result_is_ready_when_the_model_writes_it(name):
    program = program_of(name)
    line, run = timelines(program)[0], run_model(program, "work", {"x": 2, "y": 3})
    # The model counts from the start, and the serial datapath reads a word in the cycle after its write.
    offset = program.machine.jump_steps - (name == "lightweight")
    drawn = [
        (offset + start + work.ready, work.address, work.text)
        for start, work in unfolded(line)
        if work.unit != "sequencer"
    ]
    written = [(w.cycle, w.address, w.instruction.text().partition(" |")[0]) for w in run.writes]
    assert line.calls and sorted(drawn) == sorted(written)
    assert line.length == run.cycles


def test_the_fused_machines_sums_and_products_are_in_the_models_slots():
    program = program_of("throughput")
    line, run, machine = timelines(program)[0], run_model(program, "work", {"x": 2, "y": 3}), program.machine
    drawn = {(work.unit, start + work.start, work.address) for start, work in unfolded(line)}
    ready = {start + work.ready for start, work in unfolded(line) if work.unit == "multiplier"}
    checked = set()
    for write, writer in itertools.product(run.writes, range(4)):
        slot, late = divmod(write.cycle - 1 - machine.write_cycles[writer], machine.threads)
        if not late and writer < 3:
            assert (f"sum {writer + 1}", slot - 1, write.address) in drawn
            checked.add("sum")
        elif not late and write.instruction.arrival is Arrival.PRODUCT:
            assert slot - 1 in ready
            checked.add("product")
    assert checked == {"sum", "product"}
    assert (line.length * machine.threads, len(ready)) == (run.cycles, program.entries[0].routine.products)
    assert line.busy["inverters"] == machine.inversion_slots


@pytest.mark.parametrize("name", [*MACHINES, "throughput"])
def test_a_unit_does_one_thing_at_a_time_and_its_utilisation_counts_the_calls(name):
    program = program_of(name)
    line, steps = timelines(program)[0], {}
    for start, work in unfolded(line):
        steps.setdefault(work.unit, []).extend(range(start + work.start, start + work.start + work.length))
    if name == "programmable":
        # Each routine numbers the multipliers from its own first product, but they take turns throughout.
        starts = sorted(at + work.start for at, work in unfolded(line) if work.unit.startswith("mul"))
        for turn in range(3):
            interval = program.machine.multiplier.interval
            steps[f"multiplier {turn + 1}"] = [at + n for at in starts[turn::3] for n in range(interval)]
        assert steps["adder 1"] and steps["adder 2"]
    shown = texts(ElementTree.fromstring(draw_schedule(program)))
    for unit, busy in steps.items():
        assert len(set(busy)) == len(busy), unit
        assert f"{len(busy) / line.length:.1%} busy: {len(busy):,} {line.step}s, with calls" in shown, unit


@pytest.mark.parametrize("name", ["balanced", "programmable", "lightweight"])
def test_bars_stand_in_their_units_row_at_the_cycle_of_the_listing(name):
    program = program_of(name)
    root = ElementTree.fromstring(draw_schedule(program, "spread"))
    body = program.listing().partition("\nspread: ")[2].partition("\n\n")[0]
    listed = {
        int(address): int(cycle)
        for address, cycle in re.findall(r"(\d+) +@(\d+) +(?!nop *(?:wait|$))\w", body)
    }
    labels = [(float(t.get("x")), float(t.get("y")), t.text) for t in root.iter(f"{SVG}text")]
    ticks = [
        (x - 2, y, int(text.replace(",", ""))) for x, y, text in labels if re.fullmatch(r"[\d,]{2,}|0", text)
    ]
    (left, _, zero), (right, _, later) = ticks[:2]
    pixels, first = (right - left) / (later - zero), {}
    for rect, (unit, start, end, _, address, _) in bars(root):
        x, y = float(rect.get("x")), float(rect.get("y"))
        assert [text for at, row, text in labels if at < left and 0 < row - y < 16] == [unit]
        if (unit, address) not in first:
            origin = min((y - row, at, cycle) for at, row, cycle in ticks if row < y)
            assert origin[2] + (x - origin[1]) / pixels == pytest.approx(int(start), abs=0.05)
            assert float(rect.get("width")) <= max((int(end or start) + 1 - int(start)) * pixels, 0.5)
            first[unit, address] = int(start)
    assert {int(address): cycle for (_, address), cycle in first.items()} == listed


def test_long_routines_stay_small():
    def chain(x):
        for _ in range(300):
            x = x * x
        return [repeat(100_000, lambda y: y * y, x)]

    program = core_for(entry(chain, 1, 1), multiplier=PlainMultiplier(101, latency=60)).program
    root = ElementTree.fromstring(draw_schedule(program))
    assert program.entries[0].routine.cycles > 6_000_000
    listed = re.findall(r"(\d+) +@\d+ +mul ", program.listing().partition("\nf: ")[2])
    assert len(listed) >= 300 and {note[4] for _, note in bars(root) if note[0] == "multiplier"} == set(
        listed
    )
    assert texts(root).count("cycle") < 50


def test_a_long_wait_is_folded():
    root = ElementTree.fromstring(draw_schedule(program := program_of("x25519")))
    [(first, last)] = {(int(note[1]), int(note[2])) for _, note in bars(root) if note[0] == "inverter"}
    assert last + 1 - first == program.machine.unit_for(Opcode.INVERT).interval > 500
    assert texts(root).count("cycle") <= 3


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data)


def test_the_page_has_each_routine_and_where_the_time_goes():
    program = program_of("balanced")
    page = Page(draw_schedule(program, form="html"))
    sections = [tag["id"] for name, tag in page.tags if name == "section"]
    assert len(sections) == 1 + len(program.routines)
    assert {tag["href"] for name, tag in page.tags if name == "a"} == {f"#{name}" for name in sections}
    rows = [
        page.text[page.text.index(routine.name) :][:4]
        for routine in (program.entries[0].routine, *program.routines)
    ]
    assert sum(float(share.rstrip("%")) for *_, share in rows) == pytest.approx(100, abs=0.5)
    assert [passes for name, passes, *_ in rows if name == "lambda"] == ["13"]
    assert [name for name, _ in Page(draw_schedule(program, "spread", form="html")).tags].count(
        "section"
    ) == 1


def test_names_stay_text():
    name = '</title><script>&"\x00'

    def inner(x):
        return x * x

    inner.__name__ = inner.__qualname__ = name
    program = core_for(entry(lambda x: [routine(inner)(x)], 1, 1, name=f"{name}!")).program
    assert texts(ElementTree.fromstring(draw_schedule(program)))[0].startswith('</title><script>&"\\x00!: ')
    page = Page(draw_schedule(program, form="html"))
    assert "script" not in dict(page.tags) and any("script" in text for text in page.text)


def test_unknown_names_are_refused():
    with pytest.raises(UsageError, match=r"no routine 'sprad'; the program has work, .*spread"):
        draw_schedule(program_of("balanced"), "sprad")
    with pytest.raises(UsageError, match="svg or html, not 'png'"):
        draw_schedule(program_of("balanced"), form="png")


def test_a_core_is_not_its_program():
    with pytest.raises(UsageError, match=r"such as core\.program, is needed, not NamedCore"):
        draw_schedule(build_core(entry_point(name="f")(lambda x: x * x), 101))
