# amaranth: UnusedElaboratable=no
"""`StreamingCore` and `CoreArray` on their ports, with packets built as the manual gives them."""

import random

import pytest
from amaranth.sim import Simulator

from amaranth_pairing import InputError
from amaranth_pairing.bus import CoreArray, StreamingCore
from amaranth_pairing.host import ArrayDriver
from tests.bus.lanes import LONG, ONE_LANE, QUICK, THREE_LANES
from tests.cores.test_secrets import SECRETS, X, core_named
from tests.cores.test_secrets import expected as chain_of
from tests.state import differences, states_before_and_after

ADD, SUBTRACT, NOTHING = range(3)
PATIENCE = 20
DESIGNS = {
    "one lane": lambda: StreamingCore(ONE_LANE, patience=PATIENCE),
    "lanes": lambda: StreamingCore(THREE_LANES, patience=PATIENCE),
    "one-lane array": lambda: CoreArray(ONE_LANE, 3, patience=PATIENCE),
    "array with lanes": lambda: CoreArray(THREE_LANES, 2, patience=PATIENCE),
}


def halves(*values):
    return [value >> shift & 0xFFFFFFFF for value in values for shift in (0, 32)]


def add(tag, a, b):
    """A job and its result."""
    return [tag << 8 | ADD, *halves(a, b)], [tag << 8, (a == 0) | (b == 0) << 1, QUICK, *halves(a + b)]


def subtract(tag, a, b):
    return [tag << 8 | SUBTRACT, *halves(b, a)], [tag << 8, (a == 0) | (b == 0) << 1, LONG, *halves(a - b, a)]


def exchange(design, jobs, *, gap=lambda: 0, stall=lambda: 0):
    """The result packets, and the cycle at which each ended."""
    results, ends = [], []

    async def send(ctx):
        for job in jobs:
            for index, word in enumerate(job):
                for _ in range(gap()):
                    ctx.set(design.i.payload, {"data": 0xBAD, "last": 1})
                    await ctx.tick()
                ctx.set(design.i.payload, {"data": word, "last": index == len(job) - 1})
                ctx.set(design.i.valid, 1)
                await ctx.tick().until(design.i.ready)
                ctx.set(design.i.valid, 0)

    async def receive(ctx):
        packet, offered, stalled, silence = [], None, 0, 0
        async for _, _, valid, ready, beat in ctx.tick().sample(
            design.o.valid, design.o.ready, design.o.payload
        ):
            clock.append(None)
            assert offered is None or (valid and beat == offered), "a word was withdrawn"
            offered = beat if valid and not ready else None
            silence = 0 if valid else silence + 1
            if valid and ready:
                packet.append(beat.data)
                stalled = stall()
                if beat.last:
                    results.append(packet)
                    ends.append(len(clock))
                    packet = []
            ctx.set(design.o.ready, stalled == 0)
            stalled = max(stalled - 1, 0)
            # Long enough for a result too many to show.
            if silence > 2 * LONG:
                return

    clock = []
    simulator = Simulator(design)
    simulator.add_clock(1e-8)
    simulator.add_testbench(send, background=True)
    simulator.add_testbench(receive)
    simulator.run()
    return results, ends


def check(name, cases, **timing):
    jobs, expected = map(list, zip(*cases, strict=True))
    results, _ = exchange(DESIGNS[name](), jobs, **timing)
    assert (sorted(results) == sorted(expected)) if "array" in name else (results == expected)


@pytest.mark.parametrize("name", DESIGNS)
@pytest.mark.parametrize("stalls", [False, True])
def test_every_job_gets_its_own_result(name, stalls):
    rng = random.Random(name)
    # Runs of each entry point that fill a batch, overflow it and fall short of it.
    makers = [add] * 7 + [subtract] * 3 + [add, subtract] + [add] * 14
    cases = [
        make(rng.getrandbits(24), *(rng.getrandbits(64) * (rng.random() > 0.15) for _ in "ab"))
        for make in makers
    ]
    assert {result[1] for _, result in cases} >= {0, 1, 2}

    def pause():
        return rng.choices([0, 1, 3, 3 * PATIENCE], [20, 8, 4, 1])[0] * stalls

    check(name, cases, gap=pause, stall=pause)


@pytest.mark.parametrize("name", DESIGNS)
def test_a_malformed_job_is_answered_and_spoils_no_other(name):
    short, unknown = 2, 1
    cases = [
        add(1, 5, 6),
        ([2 << 8 | ADD, 1, 2, 3], [2 << 8 | short, 0, 0]),
        ([3 << 8 | ADD], [3 << 8 | short, 0, 0]),
        add(4, 7, 8),
        ([5 << 8 | ADD, *range(1, 10)], [5 << 8 | short, 0, 0]),
        add(6, 2**63, 9),
        ([7 << 8 | 0x80, 1, 2, 3, 4], [7 << 8 | unknown, 0, 0]),
        ([8 << 8 | 3], [8 << 8 | unknown, 0, 0]),
        ([9 << 8 | NOTHING], [9 << 8, 0, QUICK]),
        ([10 << 8 | NOTHING, 1], [10 << 8 | short, 0, 0]),
        add(0xFFFFFF, 1, 2),
    ]
    check(name, cases)


@pytest.mark.parametrize("name", DESIGNS)
def test_a_reader_that_stops_loses_nothing(name):
    stalls = iter([LONG])
    check(name, [add(n, n + 1, 1 << 40) for n in range(20)], stall=lambda: next(stalls, 0))


def test_transfers_hide_behind_the_running_batch():
    jobs = [subtract(n, 9, n + 1)[0] for n in range(12)]
    _, ends = exchange(DESIGNS["lanes"](), jobs)
    transfer = ends[2] - ends[0]
    assert transfer > 50
    assert [later - earlier for earlier, later in zip(ends[:-3], ends[3:], strict=True)] == pytest.approx(
        [LONG + 5] * 9, abs=5
    )


def test_the_cores_do_not_hold_the_shared_stream_while_they_read():
    _, ends = exchange(DESIGNS["one-lane array"](), [subtract(n, 9, n + 1)[0] for n in range(3)])
    # Seven words at two cycles each. Reading them from a core takes 22.
    assert ends[2] - ends[0] <= 2 * (2 * 7 + 1)


def test_a_short_list_spreads_over_the_cores_in_full_batches():
    _, ends = exchange(DESIGNS["array with lanes"](), [subtract(n, 9, n + 1)[0] for n in range(6)])
    assert len(ends) == 6 and ends[-1] < 2 * LONG


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"cores": 0}, "cores must be at least 1"),
        ({"cores": 1, "patience": -1}, "patience must be at least 0"),
    ],
)
def test_parameters_that_make_no_sense(options, reason):
    with pytest.raises(InputError, match=reason):
        CoreArray(ONE_LANE, **options)


def test_a_job_waits_for_the_wipe_after_a_reset():
    core = core_named("balanced")
    with ArrayDriver(core, 1, engine="amaranth") as driver:
        for k in SECRETS:
            result = driver.run("value", {"k": k, "x": X})
            assert result.value == {"result": chain_of(k, core.info.modulus)}
            assert result.cycles == core.info.entry("value").cycles
            driver._in_step = False  # as after Ctrl-C, which makes the driver reset the array


def test_a_reset_leaves_no_result_of_a_secret_in_an_array():
    core = core_named("balanced")

    def left_by(k):
        array = CoreArray(core, 1, patience=0)

        async def compute(ctx):
            ctx.set(array.o.ready, 1)
            ctx.set(array.i.valid, 1)
            for index, word in enumerate([core.info.entry("value").number, k, X]):
                ctx.set(array.i.payload, {"data": word, "last": index == 2})
                await ctx.tick().until(array.i.ready)
            ctx.set(array.i.valid, 0)
            await ctx.tick().until(array.o.valid & array.o.payload.last)

        return states_before_and_after(array, compute, reset=True, cycles=core.info.wipe_cycles)

    one, other = map(left_by, SECRETS)
    assert any("results0.words" in name for name in differences(one[0], other[0]))
    assert not differences(one[1], other[1])
