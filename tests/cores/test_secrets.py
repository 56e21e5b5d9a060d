"""What each datapath shows and keeps of a secret operand. Every flip-flop and every memory is looked at."""

import functools
import itertools

import pytest
from amaranth.hdl import ClockDomain, Fragment, Module
from amaranth.sim import Simulator

from amaranth_pairing import InputError
from amaranth_pairing.arithmetic import get_target
from amaranth_pairing.compiler.isa import Opcode
from amaranth_pairing.cores import FusedCore, ProgrammableCore, SerialCore, build_core, compose
from amaranth_pairing.cores.wide.load_map import Space
from amaranth_pairing.curves import get_curve
from amaranth_pairing.formulas import EntryPoint, entry_point, repeat, select_entry_points
from tests.cores.harness import Bench
from tests.formulas.test_functions import modulus_of
from tests.state import differences, state_of, storage

MODULUS, X = 65521, 1234
SECRETS = 0xBEEF, 0x4321
TILE = get_target("xc7").tile


def chain(k, x):
    return repeat(2, lambda y, k: y * y + k, x * k - k, k)


@entry_point(secrets=("k",))
def is_root(k, x):
    """Its result is 0 for both secrets, so that nothing at all may differ."""
    return (chain(k, x) ** (-1 if k.field.modulus == FUSED_MODULUS else 1) + x).is_zero()


@entry_point(secrets=("k",))
def value(k, x):
    return chain(k, x)


@entry_point
def square(x):
    return x * x


def expected(k, modulus):
    return ((((X * k - k) ** 2 + k) ** 2) + k) % modulus


ENTRIES = [square, is_root, value]
FUSED_MODULUS = 65519  # for the cores that have inverters, which hold operands too


def programmable(entry_points=ENTRIES, modulus=MODULUS, **parameters):
    sizes = {"width": 32, "multipliers": 2, "registers": 32, "instructions": 256}
    return ProgrammableCore(modulus=modulus, tile=TILE, entry_points=entry_points, **sizes | parameters)


_CORES = {
    "balanced": lambda: build_core(ENTRIES, FUSED_MODULUS, core="balanced", target="xc7"),
    "programmable": programmable,
    "two-adders": lambda: programmable(adders=2),
    "few-dsp": lambda: build_core(ENTRIES, modulus_of("few-dsp"), core="few-dsp", target="xc7"),
    "lightweight": lambda: SerialCore(name="serial", modulus=MODULUS, entry_points=ENTRIES, queue_depth=1),
    "ice40": lambda: build_core(ENTRIES, 2**61 - 1, core="lightweight", target="ice40"),
    "ring": lambda: compose(
        "serial", multiplier="word-serial", modulus=2**89 - 1, target="ice40", entry_points=ENTRIES
    ),
    "throughput": lambda: FusedCore(name="fused", modulus=FUSED_MODULUS, tile=TILE, entry_points=ENTRIES),
    **{
        f"{datapath}-{kind}": functools.partial(
            compose, datapath, multiplier=kind, modulus=MODULUS, target="xc7", entry_points=ENTRIES
        )
        for datapath, kind in [
            *itertools.product(("wide", "serial"), ("word-serial", "qpmm", "solinas")),
            ("wide", "systolic"),
            ("serial", "montgomery"),
        ]
    },
    "fused-montgomery": lambda: FusedCore(
        multiplier="montgomery", modulus=FUSED_MODULUS, entry_points=ENTRIES
    ),
    # Its registers have 37 bits, the last of which is in distributed RAM.
    "fused-spilled": lambda: FusedCore(modulus=2**18 - 5, tile=TILE, entry_points=ENTRIES),
    "distributed": lambda: compose("wide", distributed_ram=True, modulus=MODULUS, entry_points=ENTRIES),
    "inverter": lambda: compose("wide", units=["inverter"], modulus=FUSED_MODULUS, entry_points=ENTRIES),
}
core_named = functools.cache(lambda name: _CORES[name]())
DATAPATHS = ["balanced", "programmable", "lightweight", "throughput"]
VARIANTS = [pytest.param(name, marks=pytest.mark.slow) for name in _CORES if name not in DATAPATHS]


class SecretBench(Bench):
    async def idle(self):
        """The cycles for which the core was still busy."""
        cycles = 0
        while self.ctx.get(self.host.busy):
            cycles += 1
            await self.ctx.tick()
        return cycles

    async def reset(self):
        await self.pulse(self.domain.rst)
        assert await self.idle() <= self.core.info.wipe_cycles + 1

    def state(self):
        return state_of(self.ctx, self.storage)


def on_rtl(core, scenario):
    m = Module()
    m.domains.sync = domain = ClockDomain()
    m.submodules.core = unit = core.create()
    fragment, outcome = Fragment.get(m, None), []
    everything = list(storage(fragment))

    async def testbench(ctx):
        bench = SecretBench(ctx, core, unit, domain)
        bench.storage = everything
        outcome.append(await scenario(bench))

    sim = Simulator(fragment)
    sim.add_clock(1e-8)
    sim.add_testbench(testbench)
    sim.run()
    return outcome[0]


@pytest.mark.parametrize("name", [*DATAPATHS, *VARIANTS])
def test_nothing_of_a_secret_is_left_after_a_run_or_a_reset(name):
    core = core_named(name)

    async def scenario(bench, k):
        states, cycles = {}, core.program.entries[1].routine.cycles
        await bench.start("is_root", [k, X])
        await bench.ctx.tick().repeat(cycles // 2)
        states["during"] = bench.state()
        assert cycles // 2 + await bench.idle() == core.info.entry("is_root").cycles
        states["after a run"] = bench.state()

        await bench.start("value", [k, X])
        await bench.idle()
        assert await bench.results("value") == ([expected(k, core.info.modulus)], 0)
        await bench.reset()
        states["after a run and a reset"] = bench.state()

        await bench.start("is_root", [k, X])
        await bench.ctx.tick().repeat(cycles * 2 // 3)
        await bench.pulse(bench.domain.rst)
        await bench.ctx.tick().repeat(3)
        await bench.reset()
        states["after resets in the run and in the wipe"] = bench.state()

        slots = core.info.entry("value").inputs
        await bench.write(slots["k"], k)
        await bench.write(slots["x"], X)
        assert [await bench.read(slots["k"]), await bench.read(slots["x"])] == [0, X]
        await bench.reset()
        states["after a reset before the start"] = bench.state()

        await bench.start("square", [X])
        await bench.idle()
        assert await bench.results("square") == ([X * X % core.info.modulus], 0)
        await bench.pulse(bench.domain.rst)
        # There is nothing to wipe, but a core that loads programs cannot know which its host meant.
        assert bench.ctx.get(bench.host.busy) == core.info.loads
        return states

    one, other = (on_rtl(core, functools.partial(scenario, k=k)) for k in SECRETS)
    assert differences(one.pop("during"), other["during"])
    assert {when: differences(one[when], other[when]) for when in one} == {when: set() for when in one}


def test_the_other_bank_keeps_its_secrets_while_one_is_wiped():
    core = core_named("throughput")
    entry, last = core.info.entry("value"), core.info.lanes - 1

    async def scenario(bench):
        ctx, host = bench.ctx, bench.host
        ctx.set(host.lane, last)
        await bench.start("value", [SECRETS[0], X])
        ctx.set(host.bank, 1)
        await bench.write(entry.inputs["x"], X)
        # A write in every cycle leaves the wipe no turn at the port, so it must wait.
        for _ in range(entry.cycles):
            await bench.write(entry.inputs["k"], SECRETS[1])
        assert await bench.idle()
        await bench.pulse(host.start, entry=entry.number)
        await bench.idle()
        results = [await bench.results("value")]
        # Bank 0 again, without its secret.
        await bench.pulse(host.start, bank=0)
        await bench.idle()
        return [values for values, _ in (*results, await bench.results("value"))]

    assert on_rtl(core, scenario) == [[expected(SECRETS[1], FUSED_MODULUS)], [expected(0, FUSED_MODULUS)]]


def test_the_queue_cannot_reach_a_secret_operand():
    core = core_named("lightweight")
    k = core.info.entry("value").inputs["k"]

    async def copy(bench, source, destination):
        queue = bench.host.queue
        bench.ctx.set(
            queue.payload, {"operation": Opcode.COPY.value.code, "a": source, "b": source, "d": destination}
        )
        await bench.pulse(queue.valid)
        await bench.idle()
        return await bench.read(destination)

    async def scenario(bench):
        await bench.write(k, SECRETS[0])
        assert await copy(bench, k, 200) == 0
        await bench.pulse(bench.host.start, entry=core.info.entry("square").number)
        await bench.idle()
        assert await copy(bench, k, 200) == 0
        await bench.reset()
        assert await copy(bench, k, 200) == 0
        # After a push it is a register like any other, and a reset wipes the queue's registers too.
        await bench.write(k, 77)
        assert (await bench.read(k), await copy(bench, k, 200)) == (77, 77)
        await bench.reset()
        assert await bench.read(200) == 0

    on_rtl(core, scenario)


def test_a_program_that_is_loaded_later_finds_no_secret():
    core = core_named("programmable")
    k = core.info.entry("value").inputs["k"]

    async def scenario(bench):
        await bench.write(k, SECRETS[0])
        # A load that only opens every register to the host.
        for address, word in ((Space.PROGRAM.at(), 0), (Space.PROGRAM.at(), 0), (Space.LAYOUT.at(), 32)):
            await bench.pulse(bench.host.load, load_address=address, write_data=word)
            await bench.idle()
        await bench.write(31, 5)
        return [await bench.read(register) for register in range(32)]

    assert on_rtl(core, scenario) == [0] * 31 + [5]


def test_a_name_that_is_secret_in_one_entry_point_is_so_in_all():
    core = build_core([value, entry_point(lambda k: k + 1, name="next"), square], MODULUS, core="balanced")
    assert [entry.secrets for entry in core.info.entries] == [("k",), ("k",), ()]


def test_every_limb_of_a_presets_scalars_is_secret():
    secret = {
        entry.name: entry.secrets
        for entry in select_entry_points(get_curve("bn254"), ["pairing", "products", "groups"])
        if entry.secrets
    }
    assert secret == dict.fromkeys(("g1-multiply", "g2-multiply", "gt-power"), ("k0", "k1"))


def test_a_secret_must_be_an_operand():
    with pytest.raises(InputError, match="the secret 'key' is no operand of f"):
        entry_point(lambda k: k, name="f", secrets=["key"])
    with pytest.raises(InputError, match="must be a tuple of names"):
        EntryPoint("f", ("k",), (), (), lambda words: None, "k")
