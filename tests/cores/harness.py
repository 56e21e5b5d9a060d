"""Runs a core on Amaranth's simulator, in lock step with the instruction-level model."""

from amaranth.hdl import ClockDomain, Module
from amaranth.sim import Simulator

from amaranth_pairing.compiler import run_model


class Bench:
    """Drives a core's host interface."""

    def __init__(self, ctx, core, unit, domain):
        self.ctx, self.core, self.unit, self.host, self.domain = ctx, core, unit, unit.host, domain

    async def pulse(self, strobe, **ports):
        for name, value in ports.items():
            self.ctx.set(getattr(self.host, name), value)
        self.ctx.set(strobe, 1)
        await self.ctx.tick()
        self.ctx.set(strobe, 0)

    async def write(self, slot, value):
        for word in range(self.core.info.operand_words):
            await self.pulse(
                self.host.write, slot=slot, word=word, write_data=value >> 32 * word & 0xFFFFFFFF
            )

    async def read_word(self, slot, word):
        await self.pulse(self.host.read, slot=slot, word=word)
        for _ in range(10):
            if self.ctx.get(self.host.read_valid):
                return self.ctx.get(self.host.read_data)
            await self.ctx.tick()
        raise AssertionError("a read was not answered")

    async def read(self, slot):
        return sum(
            [await self.read_word(slot, word) << 32 * word for word in range(self.core.info.operand_words)]
        )

    async def start(self, name, operands):
        entry = self.core.info.entry(name)
        for operand, value in zip(entry.inputs, operands, strict=True):
            await self.write(entry.inputs[operand], value)
        await self.pulse(self.host.start, entry=entry.number)

    async def results(self, name):
        faults = self.ctx.get(self.host.faults)
        return [await self.read(slot) for slot in self.core.info.entry(name).outputs.values()], faults

    async def watch_a_cycle(self):
        """`busy`, and each (register, value) whose writing ends in this cycle."""
        sampled = [s for p in self.unit.engine.register_file.ports for s in p.write]
        _, _, busy, *seen = await self.ctx.tick().sample(self.host.busy, *sampled)
        return busy, [(seen[n + 1], seen[n + 2]) for n in range(0, len(seen), 3) if seen[n]]

    async def run(self, name, operands):
        """(outputs, faults). Fails at the first register write that differs from the model's."""
        entry = self.core.info.entry(name)
        model = run_model(self.core.program, name, dict(zip(entry.inputs, operands, strict=True)))
        expected = {}
        for write in model.writes:
            expected.setdefault(write.cycle, []).append(write)
        await self.start(name, operands)
        for cycle in range(1, model.cycles + 1):
            busy, written = await self.watch_a_cycle()
            assert busy, f"done after {cycle - 1} cycles, not {model.cycles}"
            for write in expected.get(cycle, []):
                where = f"cycle {cycle}, address {write.address}, `{write.instruction.text()}`"
                assert (write.register, write.value) in written, f"first difference: {where}"
            assert len(written) == len(expected.get(cycle, [])), f"cycle {cycle}: the model writes less"
        assert not self.ctx.get(self.host.busy)
        assert model.cycles == entry.cycles
        return await self.results(name)


class SerialBench(Bench):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.partial = {}

    async def watch_a_cycle(self):
        ram, multiplier = self.unit.ram, self.core.multiplier
        sampled = (self.host.busy, ram.write_lanes, ram.register, ram.word, ram.write_data)
        *_, busy, lanes, register, word, data = await self.ctx.tick().sample(*sampled)
        if not lanes:
            return busy, []
        value = (self.partial[register] if word else 0) | data << word * multiplier.word_width
        self.partial[register] = value
        return busy, [(register, value)] if word == multiplier.word_count - 1 else []


def on_rtl(core, scenario):
    """The result of `await scenario(bench)`."""
    m = Module()
    m.domains.sync = domain = ClockDomain()
    m.submodules.core = unit = core.create()
    outcome, bench = [], SerialBench if core.machine.datapath == "serial" else Bench

    async def testbench(ctx):
        outcome.append(await scenario(bench(ctx, core, unit, domain)))

    sim = Simulator(m)
    sim.add_clock(1e-8)
    sim.add_testbench(testbench)
    sim.run()
    return outcome[0]


def run_all(core, name, cases):
    async def scenario(bench):
        return [await bench.run(name, operands) for operands in cases]

    return on_rtl(core, scenario)
