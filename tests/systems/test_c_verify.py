"""The C driver's verifications from bytes, on the default cores' RTL. py_ecc and arkworks make the cases."""

import contextlib
import hashlib
import re
import subprocess
from unittest import mock

import pytest
from py_ecc.bls import G2MessageAugmentation
from py_ecc.bls.hash import expand_message_xmd

from amaranth_pairing.cores import NamedCore, build_core, get_core
from amaranth_pairing.curves import get_curve
from amaranth_pairing.flow import KnownAnswer
from amaranth_pairing.flow.exports.verifiers import verifiers_of
from amaranth_pairing.formulas import select_entry_points
from amaranth_pairing.host.simulated import SimulatedTransport
from tests.compiler.programs import entry
from tests.protocols.double import POINTS, flat
from tests.protocols.samples import (
    G1_TAG,
    G2_TAG,
    LIBRARIES,
    P,
    R,
    compressed,
    compressed_outsider,
    infinity,
    multiple,
    outsider,
    signed,
)
from tests.systems import common as c
from tests.systems.c_driver import (
    BAD_ARGUMENT,
    HASH_FAILED,
    HASHER,
    INTERRUPTED,
    OK,
    REFUSED,
    STRICT,
    WRONG_ANSWER,
    export_driver,
)
from tests.systems.c_verifier import ALLOW_TEST_KEY, BLS, BN, CVerifier, scalars, sha256, uncompressed

SECRET, MESSAGE = 77, b"a message"
KEY, SIGNATURE = compressed(1, SECRET), signed(2, [(SECRET, MESSAGE)])
WRONG_LENGTH, TOO_LARGE = "has the wrong length", "has a coordinate that is not below p"
STRAY_BITS = "has the infinity flag, and bits that must then be 0"
FORGEABLE = ", so anyone can forge a proof"


@pytest.fixture
def driver(verifier_for):
    driver = verifier_for(BLS)
    yield driver
    driver.device.sha256 = sha256


def flipped(data, mask, at=0):
    changed = bytearray(data)
    changed[at] ^= mask
    return bytes(changed)


def with_y(data):
    group = len(data) // 48
    return uncompressed(BLS, group, flat(POINTS[group].from_compressed_bytes_unchecked(data)))


def test_a_signature(driver):
    assert driver.bls(KEY, MESSAGE, SIGNATURE) is True
    assert driver.verdict.cycles == driver.device.cycles > 0
    assert driver.bls(KEY, MESSAGE + b"\0", SIGNATURE) is False
    assert driver.bls(KEY, MESSAGE, infinity(2)) is False
    assert driver.bls(KEY, 0, signed(2, [(SECRET, b"")], b"x" * 256), b"x" * 256) is True


def test_a_signature_in_g1(driver):
    key, signature = compressed(2, SECRET), signed(1, [(SECRET, MESSAGE)])
    assert driver.bls(key, MESSAGE, signature, group=1) is True
    assert driver.bls(key, MESSAGE, flipped(signature, 0x20), group=1) is False
    assert driver.bls(compressed_outsider(2), MESSAGE, signature, group=1) == "the key is outside G2"
    assert driver.bls(key, MESSAGE, compressed_outsider(1), group=1) == "the signature is outside G1"
    tag = G1_TAG + b"AUG_"
    assert (
        driver.bls(with_y(key), MESSAGE, with_y(signed(1, [(SECRET, key + MESSAGE)], tag)), tag, group=1)
        is True
    )


@pytest.mark.parametrize("sign", [0, 0x20])
def test_uncompressed_points_of_either_sign_under_the_augmented_scheme(driver, sign):
    for secret in range(1, 100):
        key = compressed(1, secret)
        signature = signed(2, [(secret, key + MESSAGE)], G2MessageAugmentation.DST)
        if key[0] & 0x20 == signature[0] & 0x20 == sign:
            break
    assert driver.bls(with_y(key), MESSAGE, with_y(signature), G2MessageAugmentation.DST) is True


@pytest.mark.parametrize(
    ("tag", "is_augmented"),
    [
        (b"_NU_AUG:", True),
        (b"_RO_POP__RO_AUG_x", True),
        (b"_RO_NUL__RO_AUG_", False),
        (b"_RO_AUG", False),
        (b"_RO_AUGx", False),
        (G2_TAG + b"NUL_", False),
    ],
)
def test_the_tag_says_whether_the_key_is_hashed(driver, tag, is_augmented):
    lengths = []
    spy = HASHER(lambda _, parts, count, digest: lengths.append(sum(p.length for p in parts[:count])) or 1)
    driver.device.sha256 = spy
    driver.bls(KEY, MESSAGE, SIGNATURE, tag)
    assert lengths == [64 + 48 * is_augmented + len(MESSAGE) + 3 + len(tag) + 1]


BAD_KEYS = {
    "empty": (b"", WRONG_LENGTH),
    "short": (KEY[:-1], WRONG_LENGTH),
    "long": (KEY + b"\0", WRONG_LENGTH),
    "no flag": (flipped(KEY, 0x80), "lacks the compression flag, which is its first bit"),
    "infinity with x": (flipped(infinity(1), 1, -1), STRAY_BITS),
    "infinity with a sign": (flipped(infinity(1), 0x20), STRAY_BITS),
    "infinity": (infinity(1), "is the point at infinity, for which anyone can sign"),
    "x = p": (flipped(P.to_bytes(48), 0x80), TOO_LARGE),
    "no y": (flipped((1).to_bytes(48), 0x80), "is not on the curve: no point has this x"),
    "outsider": (compressed_outsider(1), "is outside G1"),
    "y and flag": (
        flipped(with_y(KEY), 0x80),
        "has the compression flag, and the length of an uncompressed point",
    ),
    "y and sign": (flipped(with_y(KEY), 0x20), "is uncompressed, and has the sign flag"),
    "y at infinity": (flipped(with_y(infinity(1)), 1, -1), STRAY_BITS),
    "long infinity": (with_y(infinity(1)), "is the point at infinity, for which anyone can sign"),
    "wrong y": (flipped(with_y(KEY), 1, -1), "is not on the curve"),
    "zeros": (bytes(96), "is not on the curve"),
    "top bit of y": (flipped(with_y(KEY), 0x80, 48), TOO_LARGE),
}
BAD_SIGNATURES = {
    "short": (SIGNATURE[:48], WRONG_LENGTH),
    "infinity with x": (flipped(infinity(2), 1, -1), STRAY_BITS),
    "top bit of the real half": (flipped(SIGNATURE, 0x80, 48), TOO_LARGE),
    "wrong y": (flipped(with_y(SIGNATURE), 1, -1), "is not on the curve"),
    "outsider with y": (with_y(compressed_outsider(2)), "is outside G2"),
}


@pytest.mark.parametrize(("key", "reason"), BAD_KEYS.values(), ids=BAD_KEYS)
def test_a_refused_key(driver, key, reason):
    assert driver.bls(key, MESSAGE, SIGNATURE) == f"the key {reason}"


@pytest.mark.parametrize(("signature", "reason"), BAD_SIGNATURES.values(), ids=BAD_SIGNATURES)
def test_a_refused_signature(driver, signature, reason):
    assert driver.bls(KEY, MESSAGE, signature) == f"the signature {reason}"


def test_wrong_arguments(driver):
    assert driver.bls(KEY, MESSAGE, SIGNATURE, b"") == "the tag is empty, which RFC 9380 forbids"
    for place, subject in enumerate(("key", "message", "signature", "tag")):
        arguments = [KEY, MESSAGE, SIGNATURE, b"tag"]
        arguments[place] = 96
        assert driver.bls(*arguments) == (BAD_ARGUMENT, f"the {subject} is a null pointer")
    driver.device.sha256 = HASHER()
    assert driver.bls(KEY, MESSAGE, SIGNATURE) == (BAD_ARGUMENT, "the device has no sha256")


@pytest.mark.parametrize("failing", [0, 1, 9])
def test_a_hash_that_fails_is_no_verdict(driver, failing):
    calls = iter(range(10))
    driver.device.sha256 = HASHER(lambda *given: sha256(*given) or next(calls) == failing)
    assert driver.bls(KEY, MESSAGE, SIGNATURE, b"x" * 256) == (HASH_FAILED, "SHA-256 failed")


def test_hardware_that_fails_is_no_verdict(driver, monkeypatch):
    read, valid = driver.bus.read, c.slot(get_core("balanced", BLS).info.entry("bls-verify").outputs["valid"])
    for broken, word, answer in (
        (c.SCRATCH, 0, (INTERRUPTED, "the core gave no answer")),
        (valid + 1, 1, (WRONG_ANSWER, "the core said neither yes nor no")),
    ):
        monkeypatch.setattr(
            driver.bus, "read", lambda at, n, b=broken, w=word: [w] if at == b else read(at, n)
        )
        assert driver.bls(KEY, MESSAGE, SIGNATURE) == answer


def test_expanding_a_message(driver):
    for tag, length in ((b"t", 0), (b"t", 33), (b"t" * 255, 256), (b"t", 8160)):
        assert driver.expand(MESSAGE, tag, length) == expand_message_xmd(MESSAGE, tag, length, hashlib.sha256)
    assert (driver.expand(MESSAGE, b"t", 8161), driver.expand(MESSAGE, b"", 32)) == (BAD_ARGUMENT, REFUSED)


def test_kzg(driver):
    """Without the setup's secret, only a constant polynomial can be opened."""
    commitment, z, y = compressed(1, R - 1), scalars([R - 2]), scalars([R - 1])
    assert driver.kzg(commitment, z, y, infinity(1)) is True
    assert driver.kzg(commitment, y, z, infinity(1)) is False
    assert driver.kzg(commitment, scalars([R]), y, infinity(1)) == "z is not below r, the order of the groups"
    assert driver.kzg(commitment, z, b"\xff" * 32, infinity(1)) == "y is not below r, the order of the groups"
    assert driver.kzg(compressed_outsider(1), z, y, infinity(1)) == "the commitment is outside G1"
    assert driver.kzg(commitment, z, y, compressed_outsider(1)) == "the proof is outside G1"
    assert driver.kzg(commitment, z, y, flipped(infinity(1), 0x20)) == f"the proof {STRAY_BITS}"
    assert driver.kzg(with_y(commitment), z, y, infinity(1)) == f"the commitment {WRONG_LENGTH}"
    for place, subject in enumerate(("the commitment", "z", "y", "the proof")):
        arguments = [commitment, z, y, infinity(1)]
        arguments[place] = arguments[place][:-1]
        assert driver.kzg(*arguments) == f"{subject} {WRONG_LENGTH}"


class Setup:
    """Who knows a setup's secrets can solve for C. A point is a multiple of the generator, or its numbers."""

    def __init__(self, curve, **changes):
        self.curve, self.r = curve, LIBRARIES[curve].curve_order
        self.secrets = {"alpha": 2, "beta": 3, "gamma": 5, "delta": 7, "bases": [17, 18]} | changes

    def _bytes(self, groups, points):
        return b"".join(
            uncompressed(self.curve, group, self._numbers(group, point))
            for group, point in zip(groups, points, strict=True)
        )

    def _numbers(self, group, point):
        if not isinstance(point, int):
            return point
        numbers = multiple(self.curve, group, abs(point))
        p = LIBRARIES[self.curve].field_modulus
        return numbers if point >= 0 else (*numbers[:group], *(-y % p for y in numbers[group:]))

    def key(self):
        *fixed, bases = self.secrets.values()
        return self._bytes([1, 2, 2, 2] + [1] * len(bases), fixed + bases)

    def proof(self, inputs, a=11, b=13):
        alpha, beta, gamma, delta, bases = self.secrets.values()
        total = sum(base * value for base, value in zip(bases, [1, *inputs], strict=True))
        return self.points(a, b, (a * b - alpha * beta - total * gamma) * pow(delta, -1, self.r) % self.r)

    def points(self, *points):
        return self._bytes([1, 2, 1], points)

    def prepared(self, driver, flags=0):
        answer, key = driver.prepare(self.key(), flags)
        assert answer is True
        return key


@pytest.mark.parametrize(("curve", "count"), [(BN, 0), (BN, 3), (BN, 4), (BLS, 7)])
def test_groth16(verifier_for, curve, count):
    driver, setup = verifier_for(curve), Setup(curve, bases=[17, 18, 0, 18, -18, 19, 20, 21][: count + 1])
    inputs = [setup.r - 1, 5, 2**128, 2**128 - 1, 0, 1, setup.r // 3][:count]
    key, proof = setup.prepared(driver), setup.proof(inputs)
    assert key.own[0] == count
    assert driver.groth16(key, scalars(inputs), proof) is True
    if count:
        assert driver.groth16(key, scalars([*inputs[:-1], inputs[-1] + 1]), proof) is False


@pytest.mark.parametrize("curve", [BN, BLS])
def test_groth16_proofs_at_the_edges(verifier_for, curve):
    driver, setup, inputs = verifier_for(curve), Setup(curve), scalars([33])
    key, proof, p = setup.prepared(driver), setup.proof([33]), LIBRARIES[curve].field_modulus
    assert driver.groth16(key, inputs, setup.proof([33], a=0)) is True
    assert driver.groth16(key, inputs, setup.proof([33], b=0)) is True
    assert driver.groth16(key, inputs, setup.points(0, 0, 0)) is False
    x, y = multiple(curve, 1, 11)
    for points, reason in (
        (((x, y + p), 13, 1), f"A {TOO_LARGE}"),
        ((0, outsider(curve, 2), 1), "B is outside G2"),
        ((11, 13, (x, y + 1)), "C is not on the curve"),
        *([((11, 13, outsider(BLS, 1)), "C is outside G1")] if curve == BLS else []),
    ):
        assert driver.groth16(key, inputs, setup.points(*points)) == reason
    for large in (setup.r, setup.r + 33):
        assert (
            driver.groth16(key, scalars([large]), proof) == "an input is not below r, the order of the groups"
        )
    for wrong in (b"", inputs[:-1], inputs * 2):
        assert driver.groth16(key, wrong, proof) == f"the list of inputs {WRONG_LENGTH}"
    for wrong in (b"", proof[:-1], proof + b"\0"):
        assert driver.groth16(key, inputs, wrong) == f"the proof {WRONG_LENGTH}"
    if curve == BLS:
        assert driver.groth16(key, inputs, flipped(proof, 0x40, 96)) == f"B {STRAY_BITS}"
        assert driver.groth16(key, inputs, flipped(proof, 0x20)) == "A is uncompressed, and has the sign flag"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        *(({name: 0}, f"{name} is the point at infinity") for name in ("alpha", "beta", "gamma", "delta")),
        ({"alpha": outsider(BLS, 1)}, "alpha is outside G1"),
        *(({name: outsider(BLS, 2)}, f"{name} is outside G2") for name in ("beta", "gamma", "delta")),
        ({"bases": [17, outsider(BLS, 1)]}, "a base is outside G1"),
        ({"bases": [(1, 1)]}, "a base is not on the curve"),
    ],
)
def test_a_refused_groth16_key(driver, changes, reason):
    answer, _ = driver.prepare(Setup(BLS, **changes).key(), ALLOW_TEST_KEY)
    assert answer.startswith(reason)


@pytest.mark.parametrize("curve", [BN, BLS])
@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"delta": -5}, "delta equals gamma"),
        ({"delta": 3}, "delta equals beta"),
        ({"gamma": -3}, "gamma equals beta"),
        ({"bases": [17, -2]}, "a base equals alpha"),
        ({"alpha": -1}, "alpha is the generator"),
        ({"beta": 1}, "beta is the generator"),
        ({"delta": -1}, "delta is the generator"),
    ],
)
def test_a_test_key_is_refused(verifier_for, curve, changes, reason):
    assert verifier_for(curve).prepare(Setup(curve, **changes).key())[0].startswith(reason)


def test_a_test_key_can_be_allowed(verifier_for):
    driver, setup = verifier_for(BN), Setup(BN, gamma=1, bases=[18, 1])
    strict, lenient = setup.prepared(driver), setup.prepared(driver, ALLOW_TEST_KEY)
    for total, where in ((0, "the point at infinity"), (-2, "alpha or its negative")):
        inputs = [(total - 18) % setup.r]
        claim = scalars(inputs), setup.proof(inputs)
        assert driver.groth16(strict, *claim) == f"the key sums to {where} with these inputs{FORGEABLE}"
        assert driver.groth16(lenient, *claim) is True
    Setup(BN, alpha=1, beta=1, gamma=1, delta=1, bases=[1]).prepared(driver, ALLOW_TEST_KEY)


def test_a_key_that_was_refused_verifies_nothing(verifier_for):
    driver, setup = verifier_for(BN), Setup(BN)
    data, key = setup.key(), setup.prepared(driver)
    for wrong in (b"", data[:-128], data[:-1], data + b"\0"):
        assert driver.prepare(wrong, key=key)[0] == f"the key {WRONG_LENGTH}"
    assert driver.groth16(key, scalars([1]), setup.proof([1])) == (BAD_ARGUMENT, "the key is not prepared")
    assert driver.prepare(data, capacity=1)[0] == (
        BAD_ARGUMENT,
        "the key has more bases than there is room for",
    )
    assert driver.prepare(data, 2)[0] == (BAD_ARGUMENT, "a flag is unknown")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["balanced", "throughput", "programmable", "lightweight"])
@pytest.mark.parametrize(("curve", "job"), [(BLS, "bls"), (BN, "groth16")])
def test_a_core_for_one_job(name, curve, job, tmp_path):
    core = get_core(name, curve, entries=[job])
    with contextlib.closing(SimulatedTransport(core)) as bus:
        driver = CVerifier(core, tmp_path, bus)
        assert driver("selftest") == OK
        if job == "bls":
            assert driver.bls(with_y(KEY), MESSAGE, SIGNATURE) is True
            assert driver.bls(KEY, MESSAGE, flipped(SIGNATURE, 0x80, 48)) == f"the signature {TOO_LARGE}"
        else:
            setup, inputs = Setup(BN, bases=[17, 18, 19, 20, 21]), [1, 2, 3, 2**250]
            key, proof = setup.prepared(driver), setup.proof(inputs)
            assert driver.groth16(key, scalars(inputs), proof) is True
            assert driver.groth16(key, scalars(inputs), flipped(proof, 0x80)) == f"A {TOO_LARGE}"


@pytest.mark.parametrize(
    ("curve", "entries", "functions"),
    [
        (BLS, "bls", "bls"),
        (BLS, "bls-g1", "bls_g1"),
        (BLS, "bls-verify", "bls"),
        (BLS, "bls-g1-verify g2-on-curve", "bls_g1"),
        (BLS, "kzg", "kzg"),
        (BLS, "groth16", "groth16"),
        (BLS, "groth16-verify products groups", ""),
        (BN, "verifications products groups", "groth16"),
        (BN, "bls-g1", ""),
    ],
)
def test_the_functions_follow_the_entry_points(curve, entries, functions, tmp_path):
    """The default core stands in for a smaller one, whose microcode would have to be compiled."""
    core, known = get_core("balanced", curve), KnownAnswer("a check", "g1-check", {}, {})
    known.inputs.update(dict.fromkeys(core.info.entry("g1-check").inputs, 1))
    names = tuple(entry.name for entry in select_entry_points(core.curve, entries.split()))
    with mock.patch.object(NamedCore, "built_in", names):
        export_driver(core, tmp_path, known)
    assert re.findall(r"t_(\w+)_verify\(", (tmp_path / "t.h").read_text()) == functions.split()
    used = re.findall(r"T_ENTRY_(\w+)", (tmp_path / "t.c").read_text())
    assert {name.lower().replace("_", "-") for name in used} <= set(names)
    subprocess.run([*STRICT, "-ffreestanding", "-c", "t.c"], cwd=tmp_path, check=True)


def test_a_users_entry_point_is_not_taken_for_ours():
    namesake = entry(lambda x: [x], 1, 1, "kzg-verify")
    assert verifiers_of(build_core(namesake, curve=get_curve(BLS))) is None


def test_careless_calls_do_not_compile_and_no_library_is_called(tmp_path):
    export_driver(get_core("balanced", BLS), tmp_path)

    def compiles(code):
        (tmp_path / "use.c").write_text(f'#include "t.h"\n{code}')
        return subprocess.run([*STRICT, "-c", "use.c"], cwd=tmp_path, capture_output=True).returncode == 0

    call = "t_kzg_verify(d, 0, 0, 0, 0, 0, 0, 0, 0)"
    uses = {f"if ({call}.valid) return;": True, f"if ({call}) return;": False, f"if (!{call}) return;": False}
    for use, is_careful in (uses | {f"{call};": False}).items():
        assert compiles(f"void use(t_device *d) {{ {use} }}") == is_careful, use
    example = c.code_on("export.md", "Verifying from bytes", "c")
    assert compiles(example.replace("pairing", "t").replace("PAIRING", "T"))
    subprocess.run(
        [*STRICT, "-ffreestanding", "-fno-stack-protector", "-Os", "-c", "t.c"], cwd=tmp_path, check=True
    )
    assert subprocess.check_output(["nm", "--undefined-only", "t.o"], cwd=tmp_path) == b""
