"""The 7-series placer, on a made-up chip. The rules of a legal place are those of nextpnr's packer."""

import itertools
import re
from collections import defaultdict

import pytest

from amaranth_pairing._progress import silent
from amaranth_pairing.targets.placement import logic, macros
from amaranth_pairing.targets.xc7.chip import Xc7Chip
from amaranth_pairing.targets.xc7.routing import places_of
from tests.signoff.fasm_chip import cell

# Two runs of 25 rows, with a clock row between them.
ROWS = [row for row in range(1, 52) if row != 26]
COLUMNS = {2: "CLBLL_L", 5: "CLBLM_R", 8: "CLBLL_L", 11: "DSP_R", 40: "CLBLL_L", 43: "BRAM_L"}


def tiles(columns):
    return [
        {"type": kind, "grid_x": x, "grid_y": y, "sites": {"SITE": ""}}
        for x, kind in columns.items()
        for y in (ROWS if kind.startswith("CLB") else ROWS[4::5])
    ]


@pytest.fixture(autouse=True)
def briefly(monkeypatch):
    monkeypatch.setattr(macros, "_MOVES_A_MACRO", 400)
    monkeypatch.setattr(logic, "_LEVELS", 4)


class Design:
    def __init__(self):
        self.cells, self._nets = {}, itertools.count(2)
        [self.clock] = self.add("clock", "BUFGCTRL", {}, "O")

    def add(self, name, kind, inputs, outputs, **attributes):
        nets = {port: [next(self._nets)] for port in outputs.split()}
        self.cells[name] = cell(kind, (), {port: [net] for port, net in inputs.items()}, nets, **attributes)
        return [net for [net] in nets.values()]

    def register(self, name, data, **controls):
        return self.add(name, "SLICE_FFX", {"D": data, "CK": self.clock, **controls}, "Q")[0]

    def lut(self, name, data, **attributes):
        clock = {"CLK": self.clock} if attributes else {}
        return self.add(name, "SLICE_LUTX", {"A1": data, **clock}, "O6", **attributes)[0]

    def chain(self, name, length, data):
        carry = {}
        for n in range(length):
            inputs = {"S2": self.lut(f"{name}{n}.s", data), "DI2": self.lut(f"{name}{n}.di", data), **carry}
            carry["CIN"], total = self.add(f"{name}{n}", "CARRY4", inputs, "CO3 O2")
            result = self.register(f"{name}{n}.sum", total)
        return result

    def places(self, seed=1, columns=COLUMNS):
        bels, self.regions = places_of(self.cells, tiles(columns), seed, silent)
        assert len(set(bels.values())) == len(bels)
        found = {name: re.fullmatch(r"X(\d+)Y(\d+)/(.*)", bel).groups() for name, bel in bels.items()}
        return {name: (int(x), int(y), bel) for name, (x, y, bel) in found.items()}


def test_chains_and_cascades_lie_as_their_wires_run():
    design = Design()
    source = design.register("source", 1)
    for name, length in (("long", 30), ("a", 20), ("b", 20), ("c", 7)):
        source = design.chain(name, length, source)
    cascade = {}
    for n in range(3):
        [cascade["PCIN0"]] = design.add(f"dsp{n}", "DSP48E1_DSP48E1", {"A0": source, **cascade}, "PCOUT0")
    at = design.places()
    assert at.keys() == design.cells.keys() - {"clock"}
    assert [at[f"long{n}"][1] for n in range(30)] == ROWS[::-1][:30]
    for name, length in (("a", 20), ("b", 20), ("c", 7)):
        x, y, _ = at[f"{name}0"]
        for n in range(length):
            bels = [at[f"{name}{n}{part}"] for part in ("", ".s", ".di", ".sum")]
            assert bels == [(x, y - n, f"SLICE_X0Y0.{bel}") for bel in ("CARRY4", "C6LUT", "C5LUT", "CFF")]
            assert y - n in ROWS
    _, y, _ = at["dsp0"]
    sites = [(11, y - rise, f"DSP48_X0Y{half}.DSP48E1") for rise, half in ((0, 0), (0, 1), (5, 0))]
    assert [at[f"dsp{n}"] for n in range(3)] == sites


def test_a_slice_has_one_set_of_controls_and_only_some_can_store():
    design = Design()
    data = design.chain("chain", 3, 1)
    enables = [design.lut(f"enable{n}", data) for n in range(3)]
    for n in range(60):
        data = design.register(f"r{n}", design.lut(f"l{n}", data) if n % 2 else data, CE=enables[n % 3])
    design.lut("shift", data, X_LUT_AS_SRL="1")
    for n in range(4):
        design.lut(f"memory/DPR{n}", data, X_LUT_AS_DRAM="1")
    design.lut("one-bit/DP", data, X_LUT_AS_DRAM="1")  # nextpnr may have merged it with another
    at = design.places()
    controls = defaultdict(set)
    for n in range(60):
        x, y, bel = at[f"r{n}"]
        controls[x, y, bel[:10]].add(n % 3)
        assert n % 2 == 0 or at[f"l{n}"] == (x, y, bel.replace("FF", "6LUT"))
    assert all(len(kinds) == 1 for kinds in controls.values()) and len(controls) < 60
    [(names, bels)] = design.regions
    assert names == [f"memory/DPR{n}" for n in range(4)]
    assert (at["shift"][0], at["shift"][2][:10]) == (5, "SLICE_X0Y0")
    assert all(re.match(r"X5Y\d+/SLICE_X0Y0", bel) for bel in bels)
    assert {f"X{x}Y{y}/{bel}" for x, y, bel in at.values()}.isdisjoint(bels)


def test_what_is_wired_together_lies_together_and_a_seed_repeats():
    design = Design()
    [word] = design.add("ram", "RAMB36E1_RAMB36E1", {"CLKARDCLKL": design.clock}, "DOADO0")
    design.chain("reader", 4, design.lut("between", word))
    at = design.places()
    assert at["ram"][0] == 43 and at["between"][0] == at["reader0"][0] == 40
    assert abs(at["ram"][1] - at["reader0"][1]) < 8
    assert design.places() == at


def test_what_finds_no_room_is_left_to_nextpnr():
    design = Design()
    design.chain("chain", 3, 1)
    for n in range(1500):
        design.lut(f"l{n}", 1)
    assert design.places().keys() == {name for name in design.cells if name.startswith("chain")}
    design.chain("tall", 51, 1)
    assert design.places() == {}


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_each_core_of_an_array_keeps_to_its_own_part_of_the_chip(seed):
    design = Design()
    for core in range(2):
        [word] = design.add(f"u.core{core}.ram", "RAMB36E1_RAMB36E1", {"CLKARDCLKL": design.clock}, "DOADO0")
        # As after synthesis, a chain's name does not say whose it is.
        for name in "ab":
            word = design.chain(f"sum{core}{name}", 4, word)
    at = design.places(seed)
    # The only column of RAMs draws all the chains to the right, but half of the logic is the first core's.
    assert {at[f"sum0{name}0"][0] for name in "ab"} <= {2, 5}
    assert {at[f"sum1{name}0"][0] for name in "ab"} <= {8, 40}


def test_cores_share_the_chip_if_their_parts_are_too_small():
    design = Design()
    for core, count in enumerate((15, 1)):  # a half of the chip has ten
        for n in range(count):
            design.add(f"u.core{core}.dsp{n}", "DSP48E1_DSP48E1", {"A0": 1}, "P0")
    assert len(design.places()) == 16


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_with_slow_wires_rams_whose_paths_end_in_one_register_are_drawn_together(seed, monkeypatch):
    monkeypatch.setattr(Xc7Chip, "has_slow_wires", True)
    design = Design()
    # As with microcode, no path leads from one RAM to another, or to any carry chain.
    clock = {"CLKARDCLKL": design.clock}
    words = {f"A{n + 1}": design.add(f"ram{n}", "RAMB36E1_RAMB36E1", clock, "DOADO0")[0] for n in range(4)}
    design.register("instruction", design.add("decode", "SLICE_LUTX", words, "O6")[0])
    columns = {x + n: kind for x in range(0, 240, 60) for n, kind in enumerate(("CLBLL_L", "BRAM_L"))}
    at = design.places(seed, columns)
    assert len({at[f"ram{n}"][0] for n in range(4)}) == 1
