"""The published vectors through the C driver: `pytest --vectors DIR -m conformance`."""

from pathlib import Path

import pytest

from tests.protocols.published import load
from tests.protocols.samples import compressed, signed
from tests.systems.c_verifier import ALLOW_TEST_KEY, BLS, BN, scalars, uncompressed


@pytest.fixture
def folder(request):
    return Path(request.config.getoption("vectors"))


def octets(case, *fields):
    return [bytes.fromhex(case[field].removeprefix("0x")) for field in fields]


@pytest.mark.conformance
def test_signatures(verifier_for, folder):
    for name, case in load(folder / "eth_bls/verify.json").items():
        answer = verifier_for(BLS).bls(*octets(case["input"], "pubkey", "message", "signature"))
        # The file does not tell a wrong signature from a malformed one.
        assert (False if isinstance(answer, str) else answer) is case["output"], name


@pytest.mark.conformance
@pytest.mark.parametrize("group", [1, 2])
def test_encodings(verifier_for, folder, group):
    """Each point stands for a signature, which unlike a key may be infinity."""
    for name, case in load(folder / f"eth_bls/deserialization_G{group}.json").items():
        [point] = octets(case["input"], *case["input"])
        answer = verifier_for(BLS).bls(compressed(3 - group, 7), b"", point, group=group)
        assert answer is False if case["output"] else answer.startswith("the signature "), name


@pytest.mark.conformance
def test_encodings_of_keys(verifier_for, folder):
    for name, case in load(folder / "eth_bls/deserialization_G1.json").items():
        answer = verifier_for(BLS).bls(*octets(case["input"], "pubkey"), b"", signed(2, [(7, b"")]))
        is_usable = case["output"] and "infinity" not in name
        assert answer is False if is_usable else answer.startswith("the key "), name


@pytest.mark.conformance
@pytest.mark.parametrize("tag_length", [38, 256])
def test_expanded_messages(verifier_for, folder, tag_length):
    suite = load(folder / f"rfc9380/expand_message_xmd_SHA256_{tag_length}.json")
    found = [
        verifier_for(BLS).expand(case["msg"].encode(), suite["DST"].encode(), int(case["len_in_bytes"], 16))
        for case in suite["tests"]
    ]
    assert [data.hex() for data in found] == [case["uniform_bytes"] for case in suite["tests"]] != []


@pytest.mark.conformance
def test_the_point_evaluation(verifier_for, folder):
    [call] = load(folder / "kzg/pointEvaluation.json")
    [data] = octets(call, "Input")  # a versioned hash, z, y, the commitment and the proof
    assert verifier_for(BLS).kzg(data[96:144], data[32:64], data[64:96], data[144:]) is True


@pytest.mark.conformance
@pytest.mark.parametrize("stride", [2, pytest.param(1, marks=pytest.mark.slow)])
def test_openings(verifier_for, folder, stride):
    """Every malformed one, and of the hundred others one in `stride`."""
    for number, (name, case) in enumerate(load(folder / "kzg/verify_kzg_proof.json").items()):
        fields = octets(case["input"], "commitment", "z", "y", "proof")
        if case["output"] is None:
            faulty = name.split("_")[-2]
            assert verifier_for(BLS).kzg(*fields).removeprefix("the ").startswith(f"{faulty} "), name
        elif number % stride == 0:
            assert verifier_for(BLS).kzg(*fields) is case["output"], name


def snarkjs_bytes(curve, points):
    def one(x, y, z):
        is_g1 = isinstance(x, str)
        assert z == ("1" if is_g1 else ["1", "0"])
        return uncompressed(curve, 1 if is_g1 else 2, [int(n) for n in ([x, y] if is_g1 else x + y)])

    return b"".join(one(*point) for point in points)


@pytest.mark.conformance
@pytest.mark.parametrize(("name", "curve"), [("bn128", BN), ("bls12381", BLS)])
def test_proofs(verifier_for, folder, name, curve):
    files = ("verification_key", "public", "proof")
    key, public, proof = (load(folder / "groth16" / name / f"{file}.json") for file in files)
    fixed = [key[f"vk_{field}"] for field in ("alpha_1", "beta_2", "gamma_2", "delta_2")]
    driver, data = verifier_for(curve), snarkjs_bytes(curve, fixed + key["IC"])
    answer, prepared = driver.prepare(data)
    if key["vk_gamma_2"] == key["vk_delta_2"]:
        assert "anyone can forge" in answer
        answer, prepared = driver.prepare(data, ALLOW_TEST_KEY)
    assert answer is True
    points = snarkjs_bytes(curve, [proof[f"pi_{letter}"] for letter in "abc"])
    assert driver.groth16(prepared, scalars(public), points) is True
    assert driver.groth16(prepared, scalars([int(public[0]) + 1, *public[1:]]), points) is False
