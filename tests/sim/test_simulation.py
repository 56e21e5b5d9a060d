"""Every engine must show the same behaviour through `Simulation`."""

import shutil

import pytest
from amaranth.hdl import Module, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from vcd.reader import TokenKind, tokenize

from amaranth_pairing import ToolError, UsageError
from amaranth_pairing.sim import simulate

WIDTHS = (1, 13, 32, 33, 64, 65, 400)


class Sampler(wiring.Component):
    """A port of every kind that the engines store differently."""

    def __init__(self):
        members = {f"in{n}": In(n) for n in WIDTHS} | {f"not{n}": Out(n) for n in WIDTHS}
        super().__init__(
            members
            | {
                "stride": In(8, init=3),
                "count": Out(70, init=2**64 - 30),
                "ahead": Out(70),
                "signed": In(signed(12)),  # also a keyword of C++ and of Verilog
                "doubled": Out(signed(13)),
                "i": In(stream.Signature(data.StructLayout({"a": 4, "b": 4}), always_ready=True)),
                "latched": Out(4).array(2),
            }
        )

    def elaborate(self, platform):
        m = Module()
        m.d.comb += [getattr(self, f"not{n}").eq(~getattr(self, f"in{n}")) for n in WIDTHS]
        m.d.comb += [self.ahead.eq(self.count + self.stride), self.doubled.eq(self.signed * 2)]
        m.d.sync += self.count.eq(self.ahead)
        with m.If(self.i.valid):
            m.d.sync += [self.latched[0].eq(self.i.payload.a), self.latched[1].eq(self.i.payload.b)]
        return m


class Inverter(wiring.Component):
    a: In(1)
    y: Out(1)

    def elaborate(self, platform):
        m = Module()
        m.d.comb += self.y.eq(~self.a)
        return m


class WideConstants(wiring.Component):
    """Registers of more than 64 words, whose initial values have top words of 0."""

    VALUES = tuple(3**1500 + n for n in range(4))

    def __init__(self):
        super().__init__({f"q{n}": Out(4096, init=value) for n, value in enumerate(self.VALUES)})

    def elaborate(self, platform):
        m = Module()
        m.d.sync += [self.q0.eq(self.q1), self.q1.eq(self.q2), self.q2.eq(self.q3), self.q3.eq(self.q0)]
        return m


START = 2**64 - 30


@pytest.fixture
def sim(engine):
    with simulate(Sampler, engine=engine) as simulation:
        assert simulation.engine == engine
        yield simulation


def test_a_wide_constant_overwrites_only_its_own_register(engine):
    with simulate(WideConstants, engine=engine) as sim:
        sim.step(4)
        assert tuple(sim.get(f"q{n}") for n in range(4)) == WideConstants.VALUES


def test_values_of_any_width_cross_without_a_clock_edge(sim):
    for width in WIDTHS:
        for value in (0, 2**width - 1, 3**300 % 2**width):
            sim.set(f"in{width}", value)
            assert sim.get(f"not{width}") == 2**width - 1 - value
            assert sim.get(f"in{width}") == value
    for value in (-2048, -1, 2047):
        sim.set("signed", value)
        assert sim.get("doubled") == 2 * value
    assert sim.cycles == 0


def test_outputs_follow_the_last_edge_and_the_present_inputs(sim):
    assert (sim.get("count"), sim.get("ahead")) == (START, START + 3)
    sim.step(20)
    assert (sim.get("count"), sim.get("ahead")) == (START + 60, START + 63)
    sim.set("stride", 1)
    assert (sim.get("count"), sim.get("ahead")) == (START + 60, START + 61)
    sim.set("i.payload", 0x9C)
    sim.set("i.valid", 1)
    sim.step()
    assert (sim.get("latched.0"), sim.get("latched.1"), sim.cycles) == (0xC, 0x9, 21)


def test_run_until_stops_on_the_value_or_at_the_limit(sim):
    assert sim.run_until("count", START, limit=5) and sim.cycles == 0
    assert not sim.run_until("ahead", START + 36, limit=10) and sim.cycles == 10
    assert sim.run_until("ahead", START + 36, limit=1) and sim.cycles == 11
    assert sim.run_until("count", START + 3 * 10_500, limit=10**9) and sim.cycles == 10_500


def test_two_simulations_of_one_model_are_independent(sim, engine):
    with simulate(Sampler, engine=engine) as other:
        other.step(4)
        sim.step(1)
        assert (sim.get("count"), other.get("count")) == (START + 3, START + 12)


def test_a_design_needs_no_registers(engine):
    with simulate(Inverter, engine=engine) as sim:
        sim.step(2)
        assert sim.get("y") == 1
        sim.set("a", 1)
        assert sim.get("y") == 0


def test_the_waveform_holds_each_value_at_its_edge(engine, tmp_path):
    path = tmp_path / "wave form.vcd"
    with simulate(Sampler, engine=engine, vcd=path) as sim:
        sim.step(3)
    codes, changes, now, unit = set(), {}, 0, 1
    with path.open("rb") as file:
        for token in tokenize(file):
            if token.kind is TokenKind.TIMESCALE:
                unit = {"ns": 1, "ps": 10**3, "fs": 10**6}[token.timescale.unit.value]
            elif token.kind is TokenKind.VAR and token.var.reference.endswith("count"):
                codes.add(token.var.id_code)
            elif token.kind is TokenKind.CHANGE_TIME:
                now = token.time_change / unit
            elif token.kind is TokenKind.CHANGE_VECTOR and token.vector_change.id_code in codes:
                changes[now] = token.vector_change.value
    assert changes == {0: START, 5: START + 3, 15: START + 6, 25: START + 9}


def test_misuse_is_named(tmp_path):
    with simulate(Sampler, engine="amaranth") as sim:
        for name, value in (("in13", 2**13), ("in13", -1), ("signed", 2048), ("signed", -2049)):
            with pytest.raises(UsageError, match=f"does not fit the 1[23]-bit port '{name}'"):
                sim.set(name, value)
        with pytest.raises(UsageError, match="'count' is an output"):
            sim.set("count", 0)
        with pytest.raises(UsageError, match=r"no port 'cuont'; it has .*i\.payload"):
            sim.get("cuont")
        with pytest.raises(UsageError, match="negative"):
            sim.step(-1)
    with pytest.raises(UsageError, match="closed"):
        sim.step()
    with pytest.raises(UsageError, match="the engines are verilator, cxxrtl, amaranth"):
        simulate(Sampler, engine="iverilog")
    with pytest.raises(UsageError, match="cannot write the waveform"):
        simulate(Sampler, engine="amaranth", vcd=tmp_path / "missing" / "a.vcd")


def hide(monkeypatch, *names):
    which = shutil.which
    monkeypatch.delenv("CXX", raising=False)
    monkeypatch.setattr(
        shutil, "which", lambda name, **where: None if name in names else which(name, **where)
    )


@pytest.mark.verilator
def test_verilator_is_preferred():
    with simulate(Inverter) as sim:
        assert sim.engine == "verilator"


def test_a_missing_engine_is_passed_over_unless_it_is_named(monkeypatch, capsys):
    hide(monkeypatch, "verilator")
    with simulate(Inverter) as sim:
        assert sim.engine == "cxxrtl"
    with pytest.raises(ToolError, match="verilator is not on the PATH; install Verilator 5"):
        simulate(Inverter, engine="verilator")

    hide(monkeypatch, "c++", "g++", "clang++")
    with simulate(Inverter) as sim:
        assert sim.engine == "amaranth"
    assert "no C++ compiler" in capsys.readouterr().err
    with pytest.raises(ToolError, match=r"the cxxrtl engine cannot run: there is no C\+\+ compiler"):
        simulate(Inverter, engine="cxxrtl")


def test_a_key_spares_elaboration_and_an_interrupted_build_is_not_kept(monkeypatch, tmp_path, capsys):
    cache = tmp_path / "a cache"
    monkeypatch.setenv("AMARANTH_PAIRING_CACHE", str(cache))

    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(interrupt, engine="cxxrtl", key="one")
    assert not list(cache.glob("*/*"))

    simulate(Inverter, engine="cxxrtl", key="one").close()
    assert "Building the cxxrtl model" in capsys.readouterr().err
    with simulate(interrupt, engine="cxxrtl", key="one") as sim:
        assert sim.get("y") == 1
    assert capsys.readouterr() == ("", "")
    with pytest.raises(KeyboardInterrupt):
        simulate(interrupt, engine="cxxrtl", key="two")
