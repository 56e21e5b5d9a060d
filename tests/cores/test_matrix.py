"""Every multiplier in every datapath: right against outside values, or refused with the reason."""

import dataclasses
import itertools
import random

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from amaranth_pairing import InputError, UsageError
from amaranth_pairing.arithmetic import ModularInverter, QPMMultiplier
from amaranth_pairing.compiler import read_image, run_model
from amaranth_pairing.cores import build_core, compose, core_from_image, get_core
from amaranth_pairing.curves import get_curve
from amaranth_pairing.formulas import pairing_entry_points
from amaranth_pairing.host import connect
from tests.compiler.programs import PlainMultiplier, entry, on_model
from tests.cores.lock_step import run_on_rtl
from tests.known import TOY_CURVE, known_cases
from tests.ladder.reference import SMALL, ladder_core, on_small_curve

CURVE = get_curve(TOY_CURVE)
P256 = 2**256 - 2**224 + 2**192 + 2**96 - 1
USERS = PlainMultiplier(CURVE.p, slack=5, latency=3)
PAIRS = [
    *(("wide", kind) for kind in ("montgomery", "word-serial", "systolic", "qpmm", "polynomial", USERS)),
    *(("fused", kind) for kind in ("montgomery", "qpmm", USERS)),
    *(("serial", kind) for kind in ("montgomery", "word-serial", "systolic", "qpmm", USERS)),
]
SHORT = entry(lambda x, y: [(x - y) * (x + y) * 3 - x * x, (x * y - 1).is_zero().select(x, 7)], 2, 2)


def short_of(x, y, p):
    return [(3 * (x * x - y * y) - x * x) % p, x if x * y % p == 1 else 7], 0


def label(value):
    return value if isinstance(value, str) else "users"


def core_of(datapath, multiplier, **options):
    """No small curve has a seed near enough to a power of two for the polynomial multiplier."""
    curve = "bn258" if multiplier == "polynomial" else TOY_CURVE
    return compose(datapath, multiplier=multiplier, curve=curve, target="xc7", **options)


def quick_and_slow(pairs, *quick):
    return [pytest.param(*pair, marks=[] if pair in quick else pytest.mark.slow) for pair in pairs]


@pytest.mark.parametrize(
    ("datapath", "multiplier"),
    quick_and_slow(
        PAIRS,
        ("wide", "qpmm"),
        ("fused", "montgomery"),
        ("fused", USERS),
        ("serial", "word-serial"),
        ("serial", USERS),
    ),
    ids=label,
)
def test_a_pairing_in_the_model(datapath, multiplier):
    core = core_of(datapath, multiplier, entries=["pairing-trusted"])
    P, Q, right = known_cases(core.curve.name)[1]
    assert on_model(core, [*P, 0, *Q, 0], "pairing-trusted") == (list(right), 0)


@pytest.mark.slow
@pytest.mark.parametrize(("datapath", "multiplier"), PAIRS, ids=label)
def test_a_pairing_on_the_rtl(datapath, multiplier):
    core = core_of(datapath, multiplier, entries=["pairing"])
    P, Q, right = known_cases(core.curve.name)[1]
    with connect(core) as driver:
        result = driver.pairing(P, Q)
    assert (result.value, result.cycles) == (right, core.info.entry("pairing").cycles)


@pytest.mark.parametrize(("datapath", "multiplier"), [p for p in PAIRS if p[1] != "polynomial"], ids=label)
def test_the_rtl_in_lock_step(datapath, multiplier):
    core = core_of(datapath, multiplier, entry_points=[SHORT])
    p = core.info.modulus
    cases = [(p - 1, p - 1), (12345, p - 678)]
    assert run_on_rtl(core, cases) == [short_of(x, y, p) for x, y in cases]


@pytest.mark.parametrize("datapath", ["wide", "fused", "serial"])
def test_solinas_in_lock_step(datapath):
    p = 2**32 - 5
    core = compose(datapath, multiplier="solinas", modulus=p, entry_points=[SHORT])
    assert run_on_rtl(core, [(p - 1, p - 1), (5, p - 2)]) == [
        short_of(p - 1, p - 1, p),
        short_of(5, p - 2, p),
    ]


@pytest.mark.parametrize("engine", ["model", pytest.param("rtl", marks=pytest.mark.slow)])
def test_solinas_for_p256(engine):
    """OpenSSL's points satisfy the curve's equation."""
    b = 0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B  # FIPS 186-4, D.1.2.3
    equation = entry(lambda x, y: [y * y - x * x * x + 3 * x], 2, 1)
    core = build_core(equation, P256, core="balanced", multiplier="solinas", target="xc7")
    point = ec.derive_private_key(2**200 + 1, ec.SECP256R1()).public_key().public_numbers()
    case = (point.x, point.y)
    assert (on_model(core, case) if engine == "model" else run_on_rtl(core, [case])[0]) == ([b], 0)
    assert core.multiplier.radix == 1


@pytest.mark.parametrize(
    ("multiplier", "protected"),
    quick_and_slow(
        itertools.product(
            ["montgomery", "word-serial", "systolic", "qpmm", PlainMultiplier(SMALL.p, slack=1)],
            [False, True],
        ),
        ("montgomery", False),
        ("montgomery", True),
    ),
    ids=lambda value: str(value) if isinstance(value, bool) else label(value),
)
def test_the_ladder_in_the_model(multiplier, protected):
    core = ladder_core(SMALL, "xc7", protected=protected, multiplier=multiplier)
    source = random.Random(7)
    for k, u in ((0x5_A5C3_1E77, 9), (2**64 - 1, SMALL.p + 3)):
        draws = iter(lambda: source.randrange(1, SMALL.p // 2), None)
        run = run_model(core.program, "small", {"k": k, "u": u}, randomness=draws)
        assert run.outputs == {"result": on_small_curve(k, u)}
    assert core.info.holds_secrets
    assert core.machine.plain_values == protected


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"multiplier": "polynomial", "modulus": 0x1F335E4D},
        {"adders": 2, "holds_secrets": True},
        {"multiplier": "word-serial", "distributed_ram": True, "plain_values": True},
        {"multiplier": "systolic", "adder": "compact"},
        {"units": ["logic", "randomness", "adder", ModularInverter(modulus=CURVE.p, factor=5)]},
    ],
    ids=lambda options: "-".join(options) or "balanced",
)
def test_any_wide_core_can_have_the_ladders_units(options):
    def formula(x, y):
        noise = x.field.random()
        return [
            x.bits(0xF0F) * y**-1,
            y.lacks(4).choose(x, y),
            (x - y).is_zero().choose(y, x + 1),
            x * noise * noise**-1,
        ]

    options = {"modulus": CURVE.p, "units": ["logic", "inverter", "randomness"]} | options
    core = compose("wide", entry_points=[entry(formula, 2, 4)], **options)
    p = core.info.modulus
    cases = [(p - 2, 0x1234), (8, 8)]
    assert run_on_rtl(core, cases) == [
        ([(x & 0xF0F) * pow(y, -1, p) % p, y if y & 4 else x, y if x == y else x + 1, x], 0) for x, y in cases
    ]


@pytest.mark.parametrize(
    ("core", "options", "reason"),
    [
        (
            "throughput",
            {"multiplier": "word-serial"},
            "a product in every cycle, and this multiplier takes one every",
        ),
        ("throughput", {"multiplier": "systolic"}, "a product in every cycle"),
        ("throughput", {"multiplier": "montgomery", "dsp_budget": 8}, r"every \d+ within 8 DSP blocks"),
        ("throughput", {"dsp_budget": 5}, r"takes \d+ DSP blocks, and the budget is 5"),
        ("throughput", {"multiplier": "polynomial", "curve": "bn258"}, "cannot add polynomials"),
        ("lightweight", {"multiplier": "polynomial", "curve": "bn258"}, "cannot add polynomials"),
        ("lightweight", {"multiplier": "word-serial", "queue_depth": 4}, "the queue loads its own modulus"),
        (
            "lightweight",
            {"multiplier": PlainMultiplier(CURVE.p, interval=99)},
            "this multiplier takes one every 99",
        ),
        ("balanced", {"multiplier": "solinas", "curve": "bn254"}, r"modulus must be 2\^n - c"),
        ("balanced", {"multiplier": PlainMultiplier(101)}, "but the multiplier's modulus is 101"),
        ("balanced", {"adder": "compact"}, "needs the logic unit"),
        ("balanced", {"distributed_ram": True, "adders": 2}, "one write port"),
        ("balanced", {"units": ["inverter", "inverter"]}, "at most one inverter"),
        ("balanced", {"units": ["scaler"]}, "needs a Montgomery curve"),
        ("programmable", {"multiplier": "montgomery"}, "takes its modulus at run time"),
        ("programmable", {"units": ["inverter"]}, "only the logic unit can do without a built-in modulus"),
    ],
)
def test_a_pair_that_cannot_work_is_refused_with_the_reason(core, options, reason):
    with pytest.raises(InputError, match=reason):
        get_core(core, **{"curve": TOY_CURVE} | options)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"multiplier": "barrett"}, "unknown multiplier 'barrett'; the known ones are montgomery, "),
        ({"units": ["divider"]}, "unknown unit 'divider'; the known ones are "),
        ({"pe_latency": 2}, "has no parameter pe_latency; it has units, .*min_interval"),
        ({"entries": "pairing,snark"}, "no entry point or group 'snark'"),
        ({"width": 64}, "only a core that is loadable"),
    ],
)
def test_an_unknown_name_gets_the_known_ones(options, reason):
    with pytest.raises(UsageError, match=reason):
        get_core("balanced", TOY_CURVE, **options)


def test_a_core_is_a_frozen_value():
    core, twin = (get_core("balanced", TOY_CURVE, multiplier="word-serial", dsp_budget=1) for _ in range(2))
    assert (core, hash(core)) == (twin, hash(twin))
    assert core != get_core("balanced", TOY_CURVE)
    with pytest.raises(dataclasses.FrozenInstanceError):
        core.description = twin.description


def test_the_budget_is_for_all_multipliers_together():
    assert [get_core("programmable", dsp_budget=budget).dsp_count for budget in (3, 8)] == [3, 6]


def test_a_second_adder_is_one_more_item_in_the_list():
    listed = get_core(curve=TOY_CURVE, units=["inverter", "adder"])
    assert listed.machine == get_core(curve=TOY_CURVE, adders=2).machine


def test_a_users_program_keeps_its_curve_and_stands_beside_ours():
    core = build_core(SHORT, TOY_CURVE, core="lightweight", entries="pairing-trusted")
    assert (core.curve, core.built_in, core.image.entry_names) == (
        CURVE,
        ("pairing-trusted",),
        ("f", "pairing-trusted"),
    )
    assert build_core(pairing_entry_points(CURVE), CURVE.p).curve == CURVE


@pytest.mark.parametrize(
    ("datapath", "options"),
    [
        ("wide", {"multiplier": "qpmm", "pe_latency": 1, "units": ["adder", "logic"], "a_shift_bits": 2}),
        ("wide", {"multiplier": "systolic", "loadable": True, "width": 40, "instructions": 512}),
        ("fused", {"multiplier": "montgomery", "inverters": 1}),
        ("serial", {"multiplier": "word-serial", "dsp_budget": 1, "word_width": 32}),
    ],
)
def test_an_image_brings_its_composition(datapath, options, tmp_path):
    core = compose(datapath, curve=TOY_CURVE, target="xcup", entry_points=[SHORT], **options)
    (tmp_path / "image.json").write_bytes(core.image.to_bytes())
    again = core_from_image(read_image(tmp_path / "image.json"))
    assert (again.info, again.machine, again.curve.g2) == (core.info, core.machine, CURVE.g2)


def test_a_configuration_is_taken_as_it_is():
    multiplier = QPMMultiplier(modulus=CURVE.p, pe_latency=1)
    core = compose("wide", multiplier=multiplier, entry_points=[SHORT])
    assert core.multiplier is multiplier
    assert on_model(core, (3, 4)) == short_of(3, 4, CURVE.p)
    with pytest.raises(InputError, match="call its with_image"):
        core_from_image(core.image)
