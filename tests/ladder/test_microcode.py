# amaranth: UnusedElaboratable=no
"""The formula and its microcode at full size, on the instruction-level model."""

import itertools
import random
import runpy
from pathlib import Path

import pytest

from amaranth_pairing import InputError, UsageError
from amaranth_pairing.bus import StreamingCore
from amaranth_pairing.compiler import run_model
from amaranth_pairing.compiler.isa import Opcode
from amaranth_pairing.cores import get_core
from amaranth_pairing.curves.montgomery import CURVE448, CURVE25519
from amaranth_pairing.formulas.ladder import ladder_entry_point
from tests.compiler.programs import PlainMultiplier, core_for
from tests.ladder.reference import EDGE_CASES, RFC_VECTORS, openssl


def number(data):
    return int.from_bytes(data, "little")


@pytest.mark.parametrize("protected", [False, True])
def test_the_formula_gives_the_edge_cases(protected):
    entry = ladder_entry_point(CURVE448, protected=protected)
    for case in EDGE_CASES:
        k, u, result = (number(bytes.fromhex(case[key])) for key in ("k", "u", "x448"))
        assert entry.evaluate(CURVE448.p, [k, u]) == ([result], result == 0), case["name"]


@pytest.mark.parametrize(
    ("curve", "protected"),
    [
        (CURVE448, False),
        (CURVE448, True),
        (CURVE25519, False),
        pytest.param(CURVE25519, True, marks=pytest.mark.slow),
    ],
)
def test_the_microcode_agrees_with_openssl_at_the_ends_of_the_randomness(curve, protected):
    program = get_core(curve.function + "-protected" * protected, target="xc7").program
    ones = b"\xff" * curve.key_bytes
    cases = [(bytes.fromhex(k), bytes.fromhex(u)) for k, u, _ in RFC_VECTORS[curve.function]]
    cases += [(ones, ones), (ones, cases[1][1]), (ones, (curve.p + 1).to_bytes(curve.key_bytes, "little"))]
    for (k, u), draw in zip(cases, itertools.cycle([1, 2 ** (curve.bits - 1) - 1])):
        run = run_model(
            program, curve.function, {"k": number(k), "u": number(u)}, randomness=itertools.repeat(draw)
        )
        assert (run.outputs["result"], run.faults) == (number(openssl(k, u)), not any(openssl(k, u)))


@pytest.mark.parametrize("twisted", [False, True])
def test_the_ladder_reads_the_scalar_plus_224_random_bits_times_the_order(twisted):
    k, u, _ = (number(bytes.fromhex(text)) for text in RFC_VECTORS["x448"][twisted])
    source = random.Random(1)
    draws = [source.getrandbits(447) for _ in range(675)]
    program = get_core("x448-protected", target="xc7").program
    writes = run_model(program, "x448", {"k": k, "u": u}, randomness=draws).writes
    assert [write.value for write in writes if write.instruction.opcode is Opcode.RANDOM] == draws

    steps = [r.address for r in program.routines if r.name.startswith("step")]
    in_ladder = range(min(steps), program.entries[0].routine.address)
    stays = [w.value for w in writes if w.instruction.opcode is Opcode.TEST and w.address in in_ladder]
    bits = itertools.accumulate(stays, lambda bit, stay: bit ^ 1 ^ stay, initial=0)
    order = 4 * (2**446 - 13818066809895115352007386748515426880336692474882178609894547503885)
    order = 2 * CURVE448.p + 2 - order if twisted else order
    assert int("".join(map(str, bits)), 2) == (k & ~3 | 2**447) + draws[0] % 2**224 * order

    with pytest.raises(InputError, match="the randomness has run out"):
        run_model(program, "x448", {"k": k, "u": u}, randomness=draws[:-1])


@pytest.mark.parametrize(("name", "limit"), [("x448", 26_000), ("x448-protected", 46_000)])
def test_the_cores_beat_the_paper(name, limit):
    core = get_core(name, target="xc7")
    assert core.info.entry("x448").cycles <= limit
    assert core.multiplier.dsp_count == 88


@pytest.mark.slow
def test_the_t_test_tells_the_two_cores_apart():
    assess = runpy.run_path(str(Path(__file__).parents[2] / "docs/measure_leakage.py"))["assess"]
    assert assess("x25519", 20).ladder_leaks > 100
    assert assess("x25519-protected", 20).ladder_leaks == 0


def test_other_machines_refuse_the_ladder():
    with pytest.raises(InputError, match="only the ladder datapath has the operation bits"):
        _ = core_for(ladder_entry_point(CURVE448), multiplier=PlainMultiplier(CURVE448.p)).program


def test_names_and_curves():
    assert get_core("X448-Protected", "Curve_448").info.name == "x448-protected"
    with pytest.raises(UsageError, match="the x448 core is for curve448 only, not bn254"):
        get_core("x448", "bn254")
    with pytest.raises(UsageError, match="curve25519 has no pairing; it is for the x25519 core"):
        get_core("balanced", "curve25519")
    with pytest.raises(UsageError, match="need distributed RAM"):
        get_core("x25519", target="ice40")
    with pytest.raises(UsageError, match="gives secret results"):
        StreamingCore(get_core("x448", target="xc7"))
