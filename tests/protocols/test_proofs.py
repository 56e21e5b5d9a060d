"""Groth16, KZG and drand."""

import pytest

from amaranth_pairing import InputError
from amaranth_pairing.protocols import verify_drand, verify_groth16, verify_kzg
from tests.protocols import samples
from tests.protocols.samples import P, R, compressed, compressed_outsider, infinity, outsider, snarkjs_point

BLS = "bls12-381"
KEY, PUBLIC, PROOF = samples.groth16(BLS)
CHAINED, QUICKNET = "pedersen-bls-chained", "bls-unchained-g1-rfc9380"
ABSENT = object()


def changed(document, changes):
    return {key: value for key, value in (document | changes).items() if value is not ABSENT}


@pytest.mark.parametrize("inputs", [(), (R - 1, 0, 5), (1, 2, 3, 4), range(R - 9, R)])
def test_groth16(double, inputs):
    key, public, proof = samples.groth16(BLS, inputs)
    assert verify_groth16(double, key, public, proof).cycles == double.cycles_spent
    assert verify_groth16(double, key, list(inputs), changed(proof, {"curve": ABSENT, "note": 1.5}))
    assert not verify_groth16(double, key, public, proof | {"pi_a": proof["pi_c"], "pi_c": proof["pi_a"]})
    assert not verify_groth16(double, key, public, proof | {"pi_a": ["0", "1", "0"]})


def test_groth16_binds_its_inputs_and_an_unused_one_has_a_base_at_infinity(double):
    assert not verify_groth16(double, KEY, ["33", "1"], PROOF)
    assert verify_groth16(double, KEY | {"IC": [*KEY["IC"][:2], [0, 1, 0]]}, ["33", "1"], PROOF)


@pytest.mark.parametrize(("field", "group"), [("pi_a", 1), ("pi_b", 2), ("pi_c", 1)])
def test_no_point_of_a_proof_is_trusted(balanced, field, group):
    driver, proof = balanced(BLS), PROOF | {field: snarkjs_point(outsider(BLS, group))}
    with pytest.raises(InputError, match=f"^the proof: {field}: it is outside G{group}"):
        verify_groth16(driver, KEY, PUBLIC, proof)
    # So it is where proofs are combined.
    points = [samples.read_snarkjs_point(proof[name]) for name in ("pi_a", "pi_b", "pi_c")]
    operands = dict(zip(("P", "Q", "P2"), points, strict=True))
    with pytest.raises(InputError, match=f"^{list(operands)['abc'.index(field[-1])]} is outside G{group}$"):
        driver.run("groth16-weigh", operands | {"h0": 5})


@pytest.mark.parametrize("z", [["1"], ["0"], []])
def test_infinity_written_with_zeros(double, z):
    g1, g2 = ["0", "0", *z], [[n, "0"] for n in ("0", "0", *z)]
    assert verify_groth16(double, KEY | {"IC": [*KEY["IC"][:2], g1]}, ["33", "1"], PROOF)
    assert not verify_groth16(double, KEY, PUBLIC, PROOF | {"pi_b": g2})
    # With e(A, B) = 1, the sample's secrets give C = -(2 * 3 + (17 + 18 * 33) * 5) / 7.
    C = point(1, -(6 + 611 * 5) * pow(7, -1, R))
    assert verify_groth16(double, KEY, PUBLIC, PROOF | {"pi_b": g2, "pi_c": C})


def point(group, k):
    return snarkjs_point(samples.multiple(BLS, group, k) or (0, 0))


# The sample has alpha = 2, beta = 3, gamma = 5, delta = 7, and L = 611 as the sum of IC. Each forger's
# A, B and C are sums of points of the key.
@pytest.mark.parametrize(
    ("change", "forgery", "reason"),
    [
        ({"vk_delta_2": 5}, (2, 3, -611), "vk_delta_2 equals vk_gamma_2"),
        ({"vk_delta_2": -5}, (2, 3, 611), "vk_delta_2 equals vk_gamma_2 or its negative"),
        ({"vk_beta_2": 5}, (2 + 611, 5, 0), "vk_gamma_2 equals vk_beta_2"),
        ({"vk_beta_2": -5}, (611 - 2, 5, 0), "vk_gamma_2 equals vk_beta_2"),
        ({"vk_beta_2": 7}, (611, 5, -2), "vk_delta_2 equals vk_beta_2"),
        ({"vk_beta_2": -7}, (611, 5, 2), "vk_delta_2 equals vk_beta_2"),
        ({"IC": (0, 0, 0)}, (2, 3, 0), "IC with these public inputs sums to the point at infinity"),
        ({"IC": (-33, 1, 5)}, (2, 3, 0), "IC with these public inputs sums to the point at infinity"),
        ({"IC": (-31, 1, 5)}, (2, 3 + 5, 0), "IC with these public inputs sums to vk_alpha_1"),
        ({"IC": (0, 2, 5)}, (2, 3 + 33 * 5, 0), r"IC\[1\] equals vk_alpha_1"),
        # These need the setup's secrets, of which the key gives one away.
        ({"vk_delta_2": 1}, (611, 5, -6), "vk_delta_2 is the generator"),
        ({"vk_beta_2": -1}, (611 * 5 - 2, 1, 0), "vk_beta_2 is the generator"),
        ({"vk_alpha_1": 1}, (1, 3 + 611 * 5, 0), "vk_alpha_1 is the generator"),
    ],
)
def test_a_key_that_lets_a_forgery_hold_is_refused(double, change, forgery, reason):
    [(field, k)] = change.items()
    key = KEY | {field: [point(1, n) for n in k] if field == "IC" else point(int(field[-1]), k)}
    proof = dict(zip(("pi_a", "pi_b", "pi_c"), map(point, (1, 2, 1), forgery), strict=True))
    assert verify_groth16(double, key, PUBLIC, proof, allow_test_key=True)
    with pytest.raises(InputError, match=f"^the key: {reason}.*allow_test_key"):
        verify_groth16(double, key, PUBLIC, proof)


def test_gamma_may_be_the_generator(double):
    key = KEY | {"vk_gamma_2": point(2, 1), "IC": [point(1, 5 * base) for base in (17, 18, 19)]}
    assert verify_groth16(double, key, PUBLIC, PROOF)


def test_a_z_with_swapped_halves_says_so(double):
    with pytest.raises(InputError, match="pi_b has its Fp2 halves swapped"):
        verify_groth16(double, KEY, PUBLIC, PROOF | {"pi_b": [half[::-1] for half in PROOF["pi_b"]]})


X, Y, _ = PROOF["pi_a"]
SWAPPED = [half[::-1] for half in PROOF["pi_b"][:2]]


@pytest.mark.parametrize(
    ("key", "public", "proof", "reason"),
    [
        ({}, [33 + R, 0], {}, "the public inputs: input 1 is not below r"),
        ({}, [33, R], {}, "the public inputs: input 2 is not below r"),
        ({}, [33 - R, 0], {}, "the public inputs: input 1 is negative"),
        ({}, [33.0, 0], {}, "the public inputs: input 1 is a floating-point number"),
        ({}, [33, False], {}, "the public inputs: input 2 must be an integer, not false"),
        ({}, [33], {}, "the public inputs: the number of inputs is 1, and the key takes 2"),
        ({}, [33, 0, 0], {}, "the public inputs: the number of inputs is 3"),
        ({"nPublic": 3}, PUBLIC, {}, "the key: nPublic must be 2"),
        ({"IC": []}, PUBLIC, {}, "the key: IC is empty"),
        ({"protocol": "plonk"}, PUBLIC, {}, 'the key: protocol is "plonk", not groth16'),
        ({"curve": "mine.toml"}, PUBLIC, {}, 'the key: curve is "mine.toml"; the supported ones'),
        ({"curve": ABSENT}, PUBLIC, {}, "the key: curve is missing"),
        (
            {"vk_gamma_2": [[0, 0], [1, 0], [0, 0]]},
            PUBLIC,
            {},
            "the key: vk_gamma_2 is the point at infinity",
        ),
        (
            {"IC": [*KEY["IC"][:2], snarkjs_point(outsider(BLS, 1))]},
            PUBLIC,
            {},
            r"the key: IC\[2\]: .*outside G1",
        ),
        ({}, PUBLIC, {"curve": "bn128"}, "the proof: curve is bn254, and that of the key is bls12-381"),
        ({}, PUBLIC, {"pi_c": ABSENT}, "the proof: pi_c is missing"),
        ({}, PUBLIC, {"vk_alpha_1": 1}, "the proof: it has fields of both"),
        ({}, PUBLIC, {"pi_a": [X, Y, "2"]}, r"the proof: pi_a must be \[x, y, 1\]"),
        ({}, PUBLIC, {"pi_a": [X, Y, "0"]}, r"the proof: pi_a must be \[x, y, 1\]"),
        ({}, PUBLIC, {"pi_a": [0, 1, 1]}, "the proof: pi_a: .*not on the curve"),
        ({}, PUBLIC, {"pi_a": [0, 0, 2]}, r"the proof: pi_a must be \[x, y, 1\]"),
        ({"vk_alpha_1": [0, 0, 1]}, PUBLIC, {}, "the key: vk_alpha_1 is the point at infinity"),
        (
            {"vk_delta_2": [[0, 0], [0, 0], [1, 0]]},
            PUBLIC,
            {},
            "the key: vk_delta_2 is the point at infinity",
        ),
        ({}, [None] * 100_000, {}, "the public inputs: the number of inputs is 100000"),
        ({}, PUBLIC, {"pi_a": [int(X) + P, Y]}, "the proof: pi_a: .*not below p"),
        ({}, PUBLIC, {"pi_a": [int(X) + 2**384, Y]}, "the proof: pi_a: "),
        ({}, PUBLIC, {"pi_b": [X, Y, 1]}, r"the proof: pi_b\[0\] must be a list, not a string"),
        ({}, PUBLIC, {"pi_b": snarkjs_point(outsider(BLS, 2))}, "the proof: pi_b: .*outside G2"),
        ({}, PUBLIC, {"pi_b": SWAPPED}, "the proof: pi_b: .*halves swapped; give the real half first"),
    ],
)
def test_malformed_groth16(balanced, key, public, proof, reason):
    with pytest.raises(InputError, match=f"^{reason}"):
        verify_groth16(balanced(BLS), changed(KEY, key), public, changed(PROOF, proof))


def test_kzg_opens_a_constant_anywhere(double):
    constant, z = compressed(1, 9), (R - 1).to_bytes(32)
    assert verify_kzg(double, constant, z, (9).to_bytes(32), infinity(1)).cycles == double.cycles_spent
    assert verify_kzg(double, constant, z, (9).to_bytes(32), infinity(1))
    assert not verify_kzg(double, constant, z, (8).to_bytes(32), infinity(1))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"z": R.to_bytes(32)}, "z is not below r"),
        ({"y": R.to_bytes(32)}, "y is not below r"),
        ({"y": bytes(31)}, "y must be 32 bytes, not 31"),
        ({"commitment": compressed_outsider(1)}, "the commitment: .*outside G1"),
        ({"proof": bytes(48)}, "the proof: the compression flag"),
    ],
)
def test_malformed_kzg(double, change, reason):
    zero = {"commitment": infinity(1), "z": bytes(32), "y": bytes(32), "proof": infinity(1)}
    with pytest.raises(InputError, match=f"^{reason}"):
        verify_kzg(double, **zero | change)


@pytest.mark.parametrize("scheme", samples.DRAND_SCHEMES)
def test_drand(double, scheme):
    beacon, chain = samples.drand(scheme)
    assert verify_drand(double, beacon, chain)
    assert verify_drand(double, *samples.drand(scheme, number=1))
    second_version = changed(chain, {"schemeID": ABSENT, "scheme": scheme})
    assert verify_drand(double, changed(beacon, {"randomness": ABSENT}), second_version)
    assert not verify_drand(double, beacon | {"round": 1001}, chain)
    assert not verify_drand(double, beacon | {"randomness": "00" * 32}, chain)


# What the League of Entropy's nodes serve, in both versions of the API.
MAINNET_INFO = {
    "public_key": "868f005eb8e6e4ca0a47c8a77ceaa5309a47978a7c71bc5cce96366b5d7a5699"
    "37c529eeda66c7293784a9402801af31",
    "period": 30,
    "genesis_time": 1595431050,
    "hash": "8990e7a9aaed2ffed73dbd7092123d6f289930540d7651336225dc172e51b2ce",
    "groupHash": "176f93498eac9ca337150b46d21dd58673ea4e3581185f869672e59fa4cb390a",
}
QUICKNET_INFO = {
    "public_key": "83cf0f2896adee7eb8b5f01fcad3912212c437e0073e911fb90022d3e760183c"
    "8c4b450b6a0a6c3ac6a5776a2d1064510d1fec758c921cc22b0e17e63aaf4bcb"
    "5ed66304de9cf809bd274ca73bab4af5a6e9c76a4bc09e76eae8991ef5ece45a",
    "period": 3,
    "genesis_time": 1692803367,
    "genesis_seed": "f477d5c89f21a17c863a7f937c6a6d15859414d2be09cd448d4279af331c5d3e",
    "chain_hash": "52db9ba70e0cc0f6eaf7803dd07447a1f5477735fd3f661792ba94600c84e971",
    "scheme": QUICKNET,
    "beacon_id": "quicknet",
}
FORGED, FORGERS_CHAIN = samples.drand(QUICKNET)


@pytest.mark.parametrize(
    "chain",
    [
        MAINNET_INFO,
        MAINNET_INFO | {"schemeID": CHAINED, "metadata": {"beaconID": "default"}},
        MAINNET_INFO | {"beacon_id": "", "metadata": None},
        QUICKNET_INFO,
        changed(QUICKNET_INFO, {"beacon_id": ABSENT, "metadata": {"beaconID": "quicknet"}}),
    ],
)
def test_the_hashes_of_real_chains_hold(double, chain):
    beacon, _ = samples.drand(chain.get("scheme", CHAINED))
    pinned = bytes.fromhex(chain.get("hash") or chain["chain_hash"])
    # The chain is accepted, and did not sign our beacon.
    assert not verify_drand(double, beacon, chain)
    assert not verify_drand(double, beacon, changed(chain, {"hash": ABSENT}), chain_hash=pinned)
    with pytest.raises(InputError, match=f"with the hash {pinned.hex()}, which is not the pinned one"):
        verify_drand(double, beacon, chain, chain_hash=bytes(32))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"public_key": FORGERS_CHAIN["public_key"]}, "its hash is not that of its key"),
        ({"period": 30}, "its hash is not"),
        ({"genesis_time": 1}, "its hash is not"),
        ({"genesis_seed": "00" * 32}, "its hash is not"),
        ({"beacon_id": "default"}, "its hash is not"),
        ({"period": ABSENT}, "period is missing; the chain's hash covers it"),
        ({"genesis_seed": ABSENT}, "groupHash or genesis_seed is missing"),
        ({"period": 2**32 + 3}, r"period must be below 2\^32"),
        ({"genesis_seed": QUICKNET_INFO["genesis_seed"] + "71", "beacon_id": "uicknet"}, "genesis_seed must"),
        ({"hash": "00" * 32}, "hash and chain_hash differ"),
    ],
)
def test_a_chain_that_contradicts_its_hash(double, change, reason):
    with pytest.raises(InputError, match=f"^the chain: {reason}"):
        verify_drand(double, FORGED, changed(QUICKNET_INFO, change))


def test_leaving_the_hash_out_does_not_get_past_a_pinned_one(double):
    chain = changed(QUICKNET_INFO, {"public_key": FORGERS_CHAIN["public_key"], "chain_hash": ABSENT})
    assert verify_drand(double, FORGED, chain)
    with pytest.raises(InputError, match="not the pinned one"):
        verify_drand(double, FORGED, chain, chain_hash=bytes.fromhex(QUICKNET_INFO["chain_hash"]))


EVMNET_INFO = {
    "public_key": "07e1d1d335df83fa98462005690372c643340060d205306a9aa8106b6bd0b382"
    "0557ec32c2ad488e4d4f6008f89a346f18492092ccc0d594610de2732c8b808f"
    "0095685ae3a85ba243747b1b2f426049010f6b73a0cf1d389351d5aaaa1047f6"
    "297d3a4f9749b33eb2d904c9d9ebf17224150ddd7abd7567a9bec6c74480ee0b",
    "period": 3,
    "genesis_time": 1727521075,
    "genesis_seed": "cd7ad2f0e0cce5d8c288f2dd016ffe7bc8dc88dbb229b3da2b6ad736490dfed6",
    "chain_hash": "04f1e9062b8a81f848fded9c12306733282b2727ecced50032187751166ec8c3",
    "scheme": "bls-bn254-unchained-on-g1",
    "beacon_id": "evmnet",
}
# The League of Entropy's signatures, by round.
EVMNET = {
    1: "11f812d738a36b2210dc88c2d635ad8039588205f42445d6de09e6530165c346"
    "2a23aca348c84badcf8df5321ac24577b7963d5b0d780bc4626baedb45cde373",
    2: "1dbfe644485f31e2a7978fb551b50933b0001e64397fd2b7dc4022e8e2fcdbc3"
    "25798cea5506deec489c8db3b4697f6b1bb6be8934b95bd9c0db88923487d9ad",
    1000: "06fd5996329504d3a56b482d9222bf7205857d0a9559ddd216ca31a286f6a8cc"
    "0a120f021aac2f13553fb164f62bc3a5ca32c76dea88a777b39bcf3cac5fdbd6",
    10_000_000: "2c7b65b5acfe55256910ca71cf0a0fa71ac34c2a1167f86a22930a03e70ebec0"
    "0f7a530796e7ee38600b06da0390634a9b154e3eebc3b323dde2111e1c8ebdf3",
}


def test_evmnet_on_the_rtl(balanced):
    def verify(number, signature, **chain):
        return verify_drand(
            balanced("bn254"), {"round": number, "signature": signature}, chain or EVMNET_INFO
        )

    assert all(verify(*beacon) for beacon in EVMNET.items())
    assert not verify(2, EVMNET[1]) and not verify(1, "00" * 64)
    with pytest.raises(InputError, match=r"^the beacon: signature: it is not on the curve"):
        verify(1, EVMNET[1][:-1] + "0")
    outside = samples.eip("bn254", 2, outsider("bn254", 2)).hex()
    for key, reason in ((outside, ": it is outside G2"), ("00" * 128, " is the point at infinity")):
        with pytest.raises(InputError, match=f"^the chain: public_key{reason}"):
            verify(1, EVMNET[1], public_key=key, scheme=EVMNET_INFO["scheme"])


def test_an_old_drand_node_names_no_scheme(double):
    beacon, chain = samples.drand(CHAINED)
    assert verify_drand(double, beacon, changed(chain, {"schemeID": ABSENT}))


@pytest.mark.parametrize(
    ("scheme", "beacon", "chain", "reason"),
    [
        (CHAINED, {"previous_signature": ABSENT}, {}, "the beacon: previous_signature is missing"),
        (CHAINED, {"previous_signature": ""}, {}, "the beacon: previous_signature must be 96 bytes, not 0"),
        (QUICKNET, {"round": 0}, {}, "the beacon: round must be from 1"),
        (QUICKNET, {"round": 2**64 + 1000}, {}, "the beacon: round must be from 1"),
        (
            QUICKNET,
            {"randomness": ABSENT, "Randomness": "00"},
            {},
            "the beacon: randomness is missing; write",
        ),
        (QUICKNET, {"randomness": "00"}, {}, "the beacon: randomness must be 32 bytes"),
        (QUICKNET, {"signature": compressed_outsider(1).hex()}, {}, "the beacon: signature: .*outside G1"),
        (QUICKNET, {}, {"public_key": infinity(2).hex()}, "the chain: public_key is the point at infinity"),
        (QUICKNET, {}, {"schemeID": CHAINED}, f"the chain: public_key of {CHAINED} must be 48 bytes, not 96"),
        (QUICKNET, {}, {"schemeID": ABSENT}, "the chain: schemeID is missing"),
        (QUICKNET, {}, {"scheme": CHAINED}, "the chain: schemeID and scheme differ"),
        (QUICKNET, {}, {"schemeID": "bls-bn254-on-g2"}, "the chain: schemeID is .*supported ones"),
    ],
)
def test_malformed_drand(double, scheme, beacon, chain, reason):
    documents = map(changed, samples.drand(scheme), (beacon, chain))
    with pytest.raises(InputError, match=f"^{reason}"):
        verify_drand(double, *documents)
