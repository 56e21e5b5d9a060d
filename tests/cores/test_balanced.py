import pytest

from amaranth_pairing import UsageError
from amaranth_pairing.cores import core as described
from amaranth_pairing.cores import get_core
from amaranth_pairing.curves import get_curve
from amaranth_pairing.formulas import EntryPoint, Outcome, repeat
from amaranth_pairing.formulas.towers.fp2 import Fp2
from amaranth_pairing.formulas.towers.sextic import Sextic, multiply
from tests.compiler.programs import core_for, on_model
from tests.cores.harness import run_all
from tests.known import ONE, PRESET_PARAMETERS, SMALL_CURVES, TOY_CURVE, known_cases


@pytest.mark.slow
def test_a_whole_pairing_and_hostile_input_on_amaranths_simulator():
    core = get_core(curve=TOY_CURVE)
    (px, py), q, value = known_cases(TOY_CURVE)[1]
    zero = (0,) * 12
    expected = {
        (px, py, 0, *q, 0): (value, 0),
        (0xFFFFFFFF, 5, 1, *q, 0): (ONE, 0),
        (px + core.curve.p, py, 0, q[1], q[0], q[2], q[3], 0): (zero, 0b1001),
    }
    # The harness also holds every run to the one cycle count that the compiler gives.
    assert run_all(core, "pairing", list(expected)) == [(list(e), faults) for e, faults in expected.values()]


@pytest.mark.slow
@pytest.mark.parametrize("curve", ["bls12-381", "bn254"])
def test_a_full_size_pairing_on_amaranths_simulator(curve):
    p, q, value = known_cases(curve)[1]
    assert run_all(get_core(curve=curve), "pairing", [[*p, 0, *q, 0]]) == [(list(value), 0)]


@pytest.mark.parametrize(
    ("curve", "target"), [("bls12-381", "ecp5"), pytest.param("bn254", "xc7", marks=pytest.mark.slow)]
)
def test_the_full_size_datapath_on_a_real_routine(curve, target):
    """The pairing's own Fp12 product, against schoolbook multiplication of polynomials."""
    preset = get_core(curve=curve, target=target)
    tower, p = preset.curve.tower, preset.curve.p

    def body(words):
        halves = [word.element() for word in words.values()]
        f = Sextic.from_coefficients([Fp2(*halves[n : n + 2], tower) for n in range(0, 12, 2)])
        square = repeat(1, lambda g: multiply(g, g), f)
        return Outcome([half for c in square.coefficients() for half in (c.c0, c.c1)])

    names = [str(n) for n in range(12)]
    shift_bits = preset.program.machine.adder.a_shift_bits
    program = EntryPoint("f", tuple(names), tuple(names), (), body)
    core = core_for(program, multiplier=preset.multiplier, a_shift_bits=shift_bits)

    f = known_cases(curve)[0][2]
    parameters = PRESET_PARAMETERS[curve]["tower"]

    def times(x, y):
        return x[0] * y[0] + parameters["i2"] * x[1] * y[1], x[0] * y[1] + x[1] * y[0]

    expected = [0] * 12
    for m in range(6):
        for n in range(6):
            term = times(f[2 * m : 2 * m + 2], f[2 * n : 2 * n + 2])
            for half, part in enumerate(times(term, parameters["xi"]) if m + n >= 6 else term):
                expected[2 * ((m + n) % 6) + half] += part
    assert run_all(core, "f", [f]) == [([value % p for value in expected], 0)]


@pytest.mark.parametrize(("curve", "most_cycles"), [("bls12-381", 59_800), ("bn254", 42_400)])
def test_the_microcode_on_the_model_and_its_cost(curve, most_cycles):
    core = get_core(curve=curve)
    p, q, value = known_cases(curve)[1]
    assert on_model(core, [*p, 0, *q, 0], "pairing") == (list(value), 0)
    assert on_model(core, [*p, 0, *q, 0], "pairing-trusted") == (list(value), 0)
    assert core.info.entry("pairing-trusted").floor < core.info.entry("pairing-trusted").cycles <= most_cycles
    assert core.multiplier.dsp_count <= 156


@pytest.mark.parametrize(
    ("curve", "validation", "further_pair"), [("bls12-381", 0.13, 0.35), ("bn254", 0.01, 0.40)]
)
def test_the_cost_of_validation_and_of_a_further_pair(curve, validation, further_pair):
    cycles = {entry.name: entry.cycles for entry in get_core(curve=curve).info.entries}
    assert cycles["pairing"] <= (1 + validation) * cycles["pairing-trusted"]
    assert cycles["product-pairs-trusted"] / 2 <= further_pair * cycles["pairing-trusted"]


def other_curves():
    presets = [name for name, curve in PRESET_PARAMETERS.items() if curve["k"] == 12]
    quick = SMALL_CURVES[::12]
    rest = [name for name in (*SMALL_CURVES, *presets) if name not in quick]
    return [*quick, *(pytest.param(name, marks=pytest.mark.slow) for name in rest)]


@pytest.mark.parametrize("curve", other_curves())
def test_other_curves_compile_to_right_microcode(curve):
    p, q, value = known_cases(curve)[0]
    assert on_model(get_core(curve=curve), [*p, 0, *q, 0], "pairing") == (list(value), 0)


def test_microcode_is_cached_whole_or_not_at_all(tmp_path, monkeypatch):
    program = get_core(curve=TOY_CURVE).program
    monkeypatch.setenv("AMARANTH_PAIRING_CACHE", str(tmp_path))
    outcomes = [KeyboardInterrupt(), program, program]

    def compile_once(*_, **__):
        if isinstance(outcome := outcomes.pop(0), BaseException):
            raise outcome
        return outcome

    monkeypatch.setattr(described, "compile_program", compile_once)
    with pytest.raises(KeyboardInterrupt):
        _ = get_core(curve=TOY_CURVE).program
    assert not list(tmp_path.glob("*/*"))
    assert get_core(curve=TOY_CURVE).program == get_core(curve=TOY_CURVE).program == program
    assert len(outcomes) == 1
    (stored,) = tmp_path.glob("*/*/program.json")
    stored.write_text(stored.read_text().replace("1", "2", 1))
    assert get_core(curve=TOY_CURVE).program == program
    assert not outcomes


def test_the_identity_tells_hardware_apart():
    cores = [get_core(curve=TOY_CURVE, target=target) for target in ("ecp5", "ecp5", "xc7")]
    assert cores[0].info.identity == cores[1].info.identity != cores[2].info.identity
    assert get_core(curve=get_curve(TOY_CURVE)).cache_key == cores[0].cache_key


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "fast"}, "unknown core 'fast'; the known ones are balanced"),
        ({"target": "virtex"}, "unknown target 'virtex'; the known ones are ecp5, ice40, xc7, xcup"),
        ({"curve": "p256"}, "bls12-381"),
    ],
)
def test_unknown_names(arguments, message):
    with pytest.raises(UsageError, match=message):
        get_core(**arguments)
