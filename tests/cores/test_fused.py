"""The fused datapath, in lock step with the instruction-level model."""

import dataclasses
import itertools
import random

import pytest
from amaranth.sim import Simulator

from amaranth_pairing.arithmetic import get_target
from amaranth_pairing.compiler import run_model
from amaranth_pairing.compiler.isa import Base, Control, Operand
from amaranth_pairing.compiler.machines.fused.isa import (
    ARRIVAL_WRITER,
    FACTOR_TERMS,
    SUM_TERMS,
    Action,
    Bundle,
    Mode,
    Term,
)
from amaranth_pairing.cores import FusedCore
from amaranth_pairing.cores.fused import registers
from amaranth_pairing.formulas import entry_point, repeat, routine
from tests.compiler.programs import entry, random_program
from tests.cores.harness import on_rtl
from tests.cores.lanes import LaneHost
from tests.cores.lock_step import run_on_rtl

# Two partitions, so that carries wait in guard bits.
WIDE = 2**80 - 65
NARROW = 2**19 - 1


def step(state, c):
    x, y = state
    return x * y * 3 - (x - y * 2) * (c + x) - y * 21 + c * 13, x * -4 + c - y


def orbit(x, y):
    return repeat(2, step, (x, y), x)


def plain_orbit(x, y, modulus):
    return tuple(value % modulus for value in step(step((x, y), x), x))


def register_writes(core, cases):
    """Each thread's (cycle, register, value) on the RTL, and the cycles for which it is busy."""
    unit, info = core.create(), core.info
    sim, host, writes, busy = Simulator(unit), unit.host, [[] for _ in cases], []

    async def testbench(ctx):
        ctx.set(host.write, 1)
        for lane, operands in enumerate(cases):
            for slot, value in zip(info.entry("f").inputs.values(), operands, strict=True):
                for word in range(info.operand_words):
                    ports = (host.lane, host.slot, host.word, host.write_data)
                    for port, bits in zip(ports, (lane, slot, word, value >> 32 * word), strict=True):
                        ctx.set(port, bits % (1 << len(port)))
                    await ctx.tick()
        ctx.set(host.write, 0)
        ctx.set(host.start, 1)
        await ctx.tick()
        ctx.set(host.start, 0)
        while ctx.get(host.busy):
            busy.append(1)
            for seen, port in zip(writes, unit.register_file.write_ports, strict=True):
                if ctx.get(port.en):
                    seen.append((len(busy), ctx.get(port.addr), ctx.get(port.data)))
            await ctx.tick()

    sim.add_clock(1e-8)
    sim.add_testbench(testbench)
    sim.run()
    return writes, len(busy)


def test_only_a_few_bits_beyond_whole_blocks_leave_the_block_ram():
    assert [registers.bits_in_blocks(width) for width in (4, 35, 272, 396, 400)] == [4, 35, 272, 396, 396]


@pytest.mark.parametrize("most_spilled", [0, 35])
def test_every_thread_writes_what_the_model_does_when_it_does(most_spilled, monkeypatch):
    monkeypatch.setattr(registers, "_MOST_SPILLED", most_spilled)
    tile = get_target("xc7").tile
    core = FusedCore(name="test", modulus=WIDE, tile=tile, entry_points=[entry(orbit, 2, 2)], pe_latency=1)
    rng = random.Random(1)
    cases = [(WIDE - 1, WIDE - 1), (0, 0)]
    cases += [(rng.randrange(WIDE), rng.randrange(WIDE)) for _ in range(core.info.lanes - len(cases))]
    writes, cycles = register_writes(core, cases)
    for thread, (x, y) in enumerate(cases):
        model = run_model(core.program, "f", {"x0": x, "x1": y})
        assert tuple(model.outputs.values()) == plain_orbit(x, y, WIDE)
        assert cycles == model.cycles
        for seen, write in zip(writes[thread], model.writes, strict=True):
            where = f"thread {thread}, address {write.address}, `{write.instruction.text()}`"
            assert seen == (write.cycle + thread, write.register, write.value), f"first difference: {where}"


def narrow_core(function, **options):
    program = [entry_point(name="f")(function)]
    tile = get_target("xc7").tile
    return FusedCore(name="test", modulus=NARROW, tile=tile, entry_points=program, pe_latency=1, **options)


def test_nested_calls_faults_and_inverters_that_do_not_divide_the_threads():
    outer = routine(lambda x: routine(lambda y: y.inverse() + 1)(x) + x)
    core = narrow_core(lambda x: outer(x), inverters=5)
    values = range(2, core.info.lanes + 1)
    expected = [([(pow(x, -1, NARROW) + 1 + x) % NARROW], 0) for x in values]
    assert run_on_rtl(core, [[NARROW], *([x] for x in values)]) == [([0], 1), *expected]


def test_a_lane_that_does_not_exist_reaches_no_other():
    async def scenario(bench):
        for lane in (1, 17):
            bench.ctx.set(bench.host.lane, lane)
            await bench.write(1, 100 + lane)
        beyond = await bench.read(1)
        bench.ctx.set(bench.host.lane, 1)
        return beyond, await bench.read(1)

    assert on_rtl(narrow_core(lambda x: x), scenario) == (0, 101)


def bundle(terms, writer=None, **fields):
    """`terms` gives ports their (factor, register). The writer's result goes to register 8."""
    blank = Bundle()
    named = {port: Term(factor, Operand(Base.ABSOLUTE, n)) for port, (factor, n) in terms.items()}
    return Bundle(
        terms=tuple(named.get(port, term) for port, term in enumerate(blank.terms)),
        writes=tuple(Operand(Base.ABSOLUTE, 8) if n == writer else None for n in range(len(blank.writes))),
        **fields,
    )


@pytest.mark.parametrize("pe_latency", [1, 2, 3, 4])
def test_registers_at_their_bound_give_results_within_it(pe_latency):
    """No operand leads to the worst registers, so they are constants here, under microcode made for them."""
    options = {"tile": get_target("xcup").tile, "pe_latency": pe_latency}
    core = FusedCore(name="test", modulus=WIDE, entry_points=[entry(lambda: [], 0, 0)], **options)
    machine = core.program.machine
    bound, low_part = machine.element_bound, (1 << machine.top_part) - 1
    # The lower partitions, whose carries the fold cannot see, are full or empty under each top.
    values = (0, bound - 1, low_part, (1 << machine.fold_bit) - 1, 1 << machine.fold_bit)
    assert machine.max_gain == 8 + 8 + 8 + 4 + 2 + 1
    code, expected, number = [], [], 1 + pe_latency % 2
    for plus, minus in itertools.permutations(range(len(values)), 2):
        steps = [(8, 8, 8), (-8, -8, -8), (4, 2, 1), (-4, -2, -1)]
        for factors in steps:
            terms = dict(
                zip(SUM_TERMS[number], ((f, plus if f > 0 else minus) for f in factors), strict=True)
            )
            modes = (Mode.FOLD if factors is steps[0] else Mode.ACCUMULATE,) * len(SUM_TERMS)
            code.append(bundle(terms, number if factors is steps[-1] else None, modes=modes))
        expected.append(31 * (values[plus] - values[minus]))
    for first, sign in ((1, 1), (0, -1)):
        terms = {port: term for a, b in FACTOR_TERMS for port, term in ((a, (8, first)), (b, (8 * sign, 1)))}
        code.append(bundle(terms, action=Action.MULTIPLY, wait=machine.product_slots - 1))
        code.append(bundle({}, ARRIVAL_WRITER, wait=2))
        expected.append(
            (8 * values[first] + 8 * sign * values[1]) ** 2 * pow(core.multiplier.radix, -1, WIDE)
        )
    words = tuple(map(machine.encoding.encode, [*code, Bundle(control=Control.RETURN)]))
    core = core.with_image(dataclasses.replace(core.image, words=words, constants=values, registers_used=9))
    for writes in register_writes(core, [()] * machine.threads)[0]:
        assert [value % WIDE for _, _, value in writes] == [value % WIDE for value in expected]
        assert all(value < bound for _, _, value in writes)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("modulus", "target", "pe_latency", "inverters", "lanes"),
    [
        (7, "ecp5", 1, 12, 12),
        (WIDE, "ice40", 2, 1, 12),
        (2**255 - 19, "xc7", 3, 5, 12),
        (2**521 - 1, "xcup", 4, 3, 24),
    ],
    ids=lambda value: str(value)[:6],
)
def test_programs_of_any_shape(modulus, target, pe_latency, inverters, lanes):
    program, reference = random_program("lanes", modulus)
    inverses = entry(lambda x, y: [x.inverse(), y.inverse()], 2, 2, name="g")
    options = {"tile": get_target(target).tile, "pe_latency": pe_latency, "inverters": inverters}
    core = FusedCore(name="test", modulus=modulus, entry_points=[program, inverses], **options)
    assert core.info.lanes == lanes
    host, rng = LaneHost(core), random.Random(2)
    cases = [[rng.randrange(modulus) for _ in range(6)] for _ in range(lanes)]
    assert host.run("f", cases) == [(tuple(reference(case)), 0) for case in cases]
    pairs = [(0, modulus - 1), *(case[:2] for case in cases[1:])]
    assert host.run("g", pairs) == [(tuple(pow(x, modulus - 2, modulus) for x in pair), 0) for pair in pairs]
