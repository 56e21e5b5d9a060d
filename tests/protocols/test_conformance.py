"""The conformance run: `pytest --vectors DIR -m conformance`."""

from pathlib import Path

import pytest

from amaranth_pairing.cores import get_core
from amaranth_pairing.host import connect
from amaranth_pairing.protocols.hashing import expand_message
from tests.protocols.published import BLS, BN, load, read_cases

pytestmark = pytest.mark.conformance

OTHER_CORES = [("throughput", "xcup"), ("lightweight", "xc7"), ("programmable", "xc7")]
# Cases that hold and have no point at infinity, so that they cannot pass by accident.
SAMPLES = {
    BN: ["bn256Add/chfast1", "bn256ScalarMul/chfast2", "bn256Pairing/jeff1", "groth16/bn128/given"],
    BLS: [
        "add_G1_bls/bls_g1add_g1+p1",
        "add_G2_bls/bls_g2add_g2+p2",
        "msm_G1_bls.subset/bls_g1msm_discount_table_2",
        "mul_G2_bls/bls_g2mul_random*p2",
        "pairing_check_bls/bls_pairing_e(aG1,bG2)=e(abG1,G2)",
        "sign_case_11b8c7cad5238946",
        "aggregate_0x" + "56" * 32,
        "verify_valid_case_195246ee3bd3b6ec",
        "aggregate_verify_valid",
        "fast_aggregate_verify_valid_652ce62f09290811",
        "quicknet/123",
        "groth16/bls12381/given",
        "pointEvaluation1",
        "kilic/2",
    ],
}


@pytest.fixture
def folder(request):
    return Path(request.config.getoption("vectors"))


def pytest_generate_tests(metafunc):
    if "case" in metafunc.fixturenames:
        folder = metafunc.config.getoption("vectors")
        metafunc.parametrize("case", read_cases(Path(folder)) if folder else [], ids=lambda case: case.name)


# These take longest, so they come first.
@pytest.mark.parametrize(
    ("core", "target", "curve"),
    [
        pytest.param(core, target, curve, marks=[pytest.mark.slow] * ((core, curve) == ("lightweight", BLS)))
        for core, target in OTHER_CORES
        for curve in (BLS, BN)
    ],
)
def test_one_case_of_each_operation(folder, core, target, curve):
    cases = {case.name: case for case in read_cases(folder)}
    with connect(get_core(core, curve, target)) as driver:
        for name in SAMPLES[curve]:
            cases[name].check(driver)


def test_every_case_on_the_balanced_core(balanced, case):
    case.check(balanced(case.curve))


@pytest.mark.parametrize(("name", "curve"), [("bls12381", BLS), ("bn128", BN)])
def test_snarkjs_has_a_fixed_power_of_our_pairing(balanced, folder, name, curve):
    key, driver = load(folder / f"groth16/{name}/verification_key.json"), balanced(curve)
    alpha, beta = map(int, key["vk_alpha_1"][:2]), (int(n) for half in key["vk_beta_2"][:2] for n in half)
    u = driver.core.curve.seed
    exponent = 3 if curve == BLS else 2 * u * (6 * u**2 + 3 * u + 1)
    ours = driver.gt_power(driver.pairing(tuple(alpha), tuple(beta)).value, exponent).value
    # It lists the even powers of w, then the odd ones.
    assert ours == tuple(int(n) for j in range(6) for n in key["vk_alphabeta_12"][j % 2][j // 2])


@pytest.mark.parametrize("tag_bytes", [38, 256])
def test_expanding_as_in_rfc_9380(folder, tag_bytes):
    suite = load(folder / f"rfc9380/expand_message_xmd_SHA256_{tag_bytes}.json")
    cases, dst = suite["tests"], suite["DST"].encode()
    found = [expand_message(case["msg"].encode(), dst, int(case["len_in_bytes"], 16)).hex() for case in cases]
    assert found == [case["uniform_bytes"] for case in cases] != []
