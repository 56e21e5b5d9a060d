"""Memories that are reshaped for the iCE40: they behave as before, and Yosys's own script keeps every bit."""

import json
import random

import pytest
from amaranth.back import rtlil
from amaranth.hdl import Cat, Module, Signal
from amaranth.lib import memory
from amaranth.sim import Simulator

from amaranth_pairing._tools import find_yosys
from amaranth_pairing.arithmetic.ram_guards import with_whole_blocks

SHAPES = {
    "a ROM with constant columns": {"width": 13, "depth": 300, "mask": 0b1_0111_1110_1101},
    "a ROM in three banks": {"width": 5, "depth": 1300},
    "a ROM that is read without a clock": {"width": 7, "depth": 333, "clocked": False},
    "a RAM in two lanes": {"width": 22, "depth": 70, "lanes": 2},
    "a RAM that is read without a clock": {"width": 9, "depth": 5, "lanes": 1, "clocked": False},
    "a RAM that is never written": {"width": 11, "depth": 200, "lanes": 1, "mask": 0x6FB, "tied_off": True},
}


class Store:
    def __init__(self, width, depth, mask=-1, lanes=0, clocked=True, tied_off=False):
        rng = random.Random(depth)
        self.words = [rng.getrandbits(width) & mask for _ in range(depth)]
        self.address, self.enable, self.q = Signal(range(depth)), Signal(), Signal(width, reset_less=True)
        self.write_address, self.lanes, self.d = Signal(range(depth)), Signal(lanes or 1), Signal(width)
        self.writes = lanes and not tied_off
        self.module = m = Module()
        m.submodules.ram = ram = memory.Memory(
            shape=width, depth=depth, init=self.words, attrs={"ram_style": "block"}
        )
        read = ram.read_port(domain="sync" if clocked else "comb")
        m.d.comb += read.addr.eq(self.address)
        if clocked:
            m.d.comb += [read.en.eq(self.enable), self.q.eq(read.data)]
        else:
            with m.If(self.enable):
                m.d.sync += self.q.eq(read.data)
        if lanes:
            write = ram.write_port(granularity=width // lanes)
            if not tied_off:
                m.d.comb += Cat(write.addr, write.en, write.data).eq(
                    Cat(self.write_address, self.lanes, self.d)
                )


@pytest.mark.parametrize("shape", SHAPES)
def test_a_reshaped_memory_behaves_as_a_list(shape):
    store, rng = Store(**SHAPES[shape]), random.Random(1)
    words, lane_bits = list(store.words), len(store.d) // len(store.lanes)

    async def bench(ctx):
        expected = 0
        for address in [*range(len(words)), *rng.choices(range(len(words)), k=200)]:
            enable, target = rng.random() < 0.9, rng.randrange(len(words))
            lanes, data = rng.getrandbits(len(store.lanes)), rng.getrandbits(len(store.d))
            for signal, value in [
                *((store.address, address), (store.enable, enable)),
                *((store.write_address, target), (store.lanes, lanes), (store.d, data)),
            ]:
                ctx.set(signal, value)
            await ctx.tick()
            expected = words[address] if enable else expected
            assert ctx.get(store.q) == expected
            for lane in range(len(store.lanes)):
                if store.writes and lanes >> lane & 1:
                    mask = (1 << lane_bits) - 1 << lane * lane_bits
                    words[target] = words[target] & ~mask | data & mask

    simulator = Simulator(with_whole_blocks(with_whole_blocks(store.module, None), None))
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()


def test_yosys_leaves_no_bit_of_a_block_undefined(tmp_path):
    m, ports = Module(), []
    for number, shape in enumerate(SHAPES.values()):
        store = Store(**shape)
        m.submodules[f"store{number}"] = store.module
        ports += [store.address, store.enable, store.q, store.write_address, store.lanes, store.d]
    (tmp_path / "top.il").write_text(rtlil.convert(with_whole_blocks(m, None), ports=ports))
    script = (
        "read_rtlil top.il; synth_ice40 -top top -run :map_ffram; blackbox =A:whitebox; write_json top.json"
    )
    find_yosys().run("-q", "-p", script, cwd=tmp_path)
    cells = json.loads((tmp_path / "top.json").read_bytes())["modules"]["top"]["cells"]
    blocks = {name: cell["parameters"] for name, cell in cells.items() if cell["type"] == "SB_RAM40_4K"}
    assert {name.partition(".")[0] for name in blocks} == {f"store{n}" for n in range(len(SHAPES))}
    for name, parameters in blocks.items():
        assert set("".join(parameters[f"INIT_{row:X}"] for row in range(16))) == {"0", "1"}, name
