"""All that a design stores, for tests of what a secret leaves behind."""

from amaranth.hdl import ClockDomain, Fragment, MemoryInstance, Module, Value
from amaranth.sim import Simulator


def storage(fragment, path="core"):
    """The name and the value of each flip-flop, and of each word of a memory that can be written."""
    if isinstance(fragment, MemoryInstance):
        rows = range(fragment._data.depth if fragment._write_ports else 0)
        yield from ((f"{path}[{row}]", fragment._data[row]) for row in rows)
        ports = (port for port in fragment._read_ports if port._domain != "comb")
        yield from ((f"{path}.read{n}", port._data) for n, port in enumerate(ports))
    if "sync" in fragment.statements:
        yield from (
            (f"{path}.{signal.name}", signal) for signal in fragment.statements["sync"]._lhs_signals()
        )
    for child, name, _ in fragment.subfragments:
        yield from storage(child, f"{path}.{name}")


def state_of(ctx, stored):
    return [(name, ctx.get(Value.cast(value))) for name, value in stored]


def differences(one, other):
    return {name for (name, x), (_, y) in zip(one, other, strict=True) if x != y}


def states_before_and_after(design, before, *, reset, cycles):
    """All that is stored once `await before(ctx)` has run, and again so many cycles after a reset or none."""
    m = Module()
    m.domains.sync = domain = ClockDomain()
    m.submodules.design = design
    fragment, states = Fragment.get(m, None), []
    stored = list(storage(fragment))

    async def testbench(ctx):
        await before(ctx)
        states.append(state_of(ctx, stored))
        ctx.set(domain.rst, reset)
        await ctx.tick()
        ctx.set(domain.rst, 0)
        await ctx.tick().repeat(cycles)
        states.append(state_of(ctx, stored))

    simulator = Simulator(fragment)
    simulator.add_clock(1e-8)
    simulator.add_testbench(testbench)
    simulator.run()
    return states
