import itertools

import pytest
from py_ecc.bls import G2MessageAugmentation, G2ProofOfPossession

from amaranth_pairing import InputError, UsageError
from amaranth_pairing.cores import get_core
from amaranth_pairing.host.operations import MAX_PAIRS
from amaranth_pairing.protocols import Bls, compress, hash_on_core, hash_to_curve
from tests.host.line import Line
from tests.protocols.double import POINTS, flat
from tests.protocols.samples import (
    G2_TAG,
    P,
    R,
    compressed,
    compressed_outsider,
    infinity,
    signed,
    uncompressed,
)

SECRET = 0x1234_5678_9ABC_DEF0 << 180
CLAIMS = [(3, b"one"), (R - 1, b""), (SECRET, b"three")]
MESSAGES = [message for _, message in CLAIMS]
either_group = pytest.mark.parametrize("group", [1, 2])


def keys_in(group):
    return [compressed(group, secret) for secret, _ in CLAIMS]


def test_the_rtl_derives_and_signs_as_py_ecc_does_in_constant_time(balanced):
    bls = Bls(balanced("bls12-381"))
    key, signature = bls.public_key(SECRET), bls.sign(SECRET, b"hello")
    assert key.value == G2ProofOfPossession.SkToPk(SECRET)
    assert signature.value == G2ProofOfPossession.Sign(SECRET, b"hello")
    assert (bls.public_key(1).cycles, bls.sign(1, b"hello").cycles) == (key.cycles, signature.cycles)


@either_group
def test_the_rtl_verifies(balanced, group):
    bls, key, signature = (
        Bls(balanced("bls12-381"), key_group=group),
        keys_in(group)[0],
        signed(3 - group, CLAIMS[:1]),
    )
    assert bls.verify(key, b"one", signature)
    assert not bls.verify(key, b"two", signature)


@either_group
def test_keys_signatures_and_sums(double, group):
    bls = Bls(double, key_group=group)
    assert [bls.public_key(secret).value for secret, _ in CLAIMS] == keys_in(group)
    assert bls.aggregate(bls.sign(*claim).value for claim in CLAIMS).value == signed(3 - group, CLAIMS)
    assert bls.aggregate_keys(keys_in(group)).value == compressed(group, SECRET + 2)


@either_group
def test_aggregates(double, group):
    bls, keys = Bls(double, key_group=group), keys_in(group)
    distinct, same = signed(3 - group, CLAIMS), signed(3 - group, [(secret, b"all") for secret, _ in CLAIMS])
    assert bls.aggregate_verify(keys, MESSAGES, distinct).cycles == double.cycles_spent
    assert bls.aggregate_verify(keys, MESSAGES, distinct)
    assert not bls.aggregate_verify(keys, MESSAGES[::-1], distinct)
    assert bls.fast_aggregate_verify(keys, b"all", same)
    assert not bls.fast_aggregate_verify(keys[1:], b"all", same)


@either_group
def test_a_batch_fails_if_only_its_sum_is_right(double, group):
    bls, keys = Bls(double, key_group=group), keys_in(group)
    signatures = [signed(3 - group, [claim]) for claim in CLAIMS]
    assert bls.batch_verify(keys, MESSAGES, signatures)
    assert not bls.batch_verify(keys, MESSAGES, signatures[::-1])


@either_group
def test_uncompressed_points(double, group):
    bls, keys = Bls(double, key_group=group), keys_in(group)
    key, signature = uncompressed(keys[0]), uncompressed(signed(3 - group, CLAIMS[:1]))
    assert bls.verify(key, b"one", signature) and not bls.verify(key, b"two", signature)
    assert not bls.verify(key, b"one", uncompressed(infinity(3 - group)))
    assert bls.aggregate_verify([key, *keys[1:]], MESSAGES, uncompressed(signed(3 - group, CLAIMS)))
    # What is hashed is the compressed key, in whichever form it comes.
    assert bls.verify_possession(key, bls.prove_possession(3).value)
    augmented = Bls(double, key_group=group, dst=G2_TAG + b"AUG_")
    assert augmented.verify(key, b"m", signed(3 - group, [(3, keys[0] + b"m")], G2_TAG + b"AUG_"))


def changed_y(data, change):
    return data[:-48] + change(int.from_bytes(data[-48:])).to_bytes(48)


@pytest.mark.parametrize(
    ("key", "reason"),
    [
        (changed_y(uncompressed(compressed(1, 3)), lambda y: y + 1), "not on the curve"),
        (changed_y(uncompressed(compressed(1, 3)), lambda y: y + P), "not below p"),
        (uncompressed(compressed_outsider(1)), "outside G1"),
        (uncompressed(infinity(1)), "the point at infinity"),
        (bytes(96), "not on the curve"),
        (b"\x40" + bytes(94) + b"\1", "the infinity flag"),
        (b"\x20" + bytes(95), "the sign flag"),
        (compressed(2, 3), "compressed, so it must be 48 bytes"),
    ],
    ids=range(8),
)
def test_bad_uncompressed_keys(double, key, reason):
    with pytest.raises(InputError, match=f"^the public key.*{reason}"):
        Bls(double).verify(key, b"one", SIGNATURE)
    with pytest.raises(InputError, match=f"^public key 2.*{reason}"):
        Bls(double).fast_aggregate_verify([KEY, key], b"one", SIGNATURE)


def test_a_committee_on_the_rtl_is_validated_once(balanced):
    bls, keys = Bls(balanced("bls12-381")), [compressed(1, secret) for secret in (1, -2, 3, 4, 5, 1)]
    signature = signed(2, [(12, b"m")])
    first, second = (bls.fast_aggregate_verify(keys, b"m", signature) for _ in range(2))
    assert first and second
    assert first.cycles - second.cycles == 2 * balanced("bls12-381").core.info.entry("g1-keys").cycles
    with pytest.raises(InputError, match=r"^public key 9: it is outside G1"):
        bls.aggregate_keys([*keys, compressed(1, 6), compressed(1, 7), compressed_outsider(1)])


@pytest.mark.slow
def test_a_signature_takes_few_round_trips_on_the_serial_link():
    core = get_core("balanced", "bls12-381", entries="bls")
    with Line(core) as line, line.connect() as driver:
        assert Bls(driver).verify(KEY, b"one", SIGNATURE)
    assert line.round_trips <= 6


def test_infinity_signs_nothing(double):
    bls, cancelling = Bls(double), [compressed(1, 5), compressed(1, -5)]
    assert not bls.verify(cancelling[0], b"m", infinity(2))
    assert not bls.fast_aggregate_verify(cancelling, b"m", infinity(2))


@either_group
def test_keys_that_cancel_make_every_aggregate_invalid(double, group):
    bls, nothing = Bls(double, key_group=group), infinity(3 - group)
    keys = [compressed(group, secret) for secret in (5, 6, -11)]
    assert not bls.fast_aggregate_verify(keys, b"m", nothing)
    assert not bls.aggregate_verify(keys, [b"m"] * 3, nothing)
    # An honest signer of another message lends them no credit.
    among = [keys[0], compressed(group, 3), *keys[1:]]
    assert not bls.aggregate_verify(among, [b"m", b"one", b"m", b"m"], signed(3 - group, CLAIMS[:1]))
    with pytest.raises(InputError, match="the public keys cancel"):
        bls.aggregate_keys(keys)


@either_group
def test_keys_count_as_a_sum_only_within_one_message(double, group):
    claims = [(5, b"m"), (R - 5, b"other"), (6, b"m")]
    keys, messages = [compressed(group, secret) for secret, _ in claims], [message for _, message in claims]
    assert Bls(double, key_group=group).aggregate_verify(keys, messages, signed(3 - group, claims))


def test_only_the_basic_scheme_forbids_equal_messages(double):
    for scheme, holds in ((b"POP_", True), (b"NUL_", False)):
        signature = signed(2, [(3, b"m"), (R - 1, b"m")], G2_TAG + scheme)
        verdict = Bls(double, dst=G2_TAG + scheme).aggregate_verify(keys_in(1)[:2], [b"m", b"m"], signature)
        assert verdict.value is holds


KEY, SIGNATURE = compressed(1, 3), signed(2, CLAIMS[:1])


@pytest.mark.parametrize(
    ("method", "arguments", "reason"),
    [
        ("verify", (infinity(1), b"one", infinity(2)), "^the public key is the point at infinity"),
        ("verify", (compressed_outsider(1), b"one", SIGNATURE), "^the public key: .*outside G1"),
        ("verify", (KEY, b"one", compressed_outsider(2)), "^the signature: .*outside G2"),
        ("verify", (KEY, b"one", KEY), "^the signature must be 96 or 192 bytes, not 48"),
        ("verify", (KEY.hex(), b"one", SIGNATURE), "^the public key must be bytes, not str"),
        ("verify", (KEY, "one", SIGNATURE), "^the message must be bytes, not str"),
        (
            "fast_aggregate_verify",
            ([KEY, infinity(1)], b"one", SIGNATURE),
            "^public key 2 is the point at inf",
        ),
        ("fast_aggregate_verify", ([], b"one", infinity(2)), "^at least one public key"),
        ("fast_aggregate_verify", (KEY, b"one", SIGNATURE), "^expected a list of public keys, not bytes"),
        ("aggregate_verify", ([], [], infinity(2)), "^at least one public key"),
        (
            "aggregate_verify",
            ([KEY], MESSAGES, SIGNATURE),
            "the number of messages is 3, and that of public keys 1",
        ),
        ("aggregate_verify", ([KEY] * MAX_PAIRS, [b""] * MAX_PAIRS, SIGNATURE), "the limit is"),
        (
            "batch_verify",
            ([KEY], [b"one"], [SIGNATURE] * 2),
            "the number of signatures is 2, and that of public keys 1",
        ),
        ("aggregate", (itertools.repeat(SIGNATURE),), "^there are more than 4,194,304 signatures"),
        ("aggregate", ([],), "^at least one signature"),
        ("aggregate", ([SIGNATURE, compressed_outsider(2)],), "^signature 2: .*outside G2"),
        ("sign", (0, b""), "^the secret key must be from 1 to r - 1$"),
        ("sign", (R, b""), "^the secret key must be from 1 to r - 1$"),
        ("public_key", (-SECRET,), "^the secret key must be from 1 to r - 1$"),
        ("public_key", (hex(SECRET),), "^the secret key must be an integer, not str$"),
    ],
)
def test_refusals(double, method, arguments, reason):
    with pytest.raises(InputError, match=reason):
        getattr(Bls(double), method)(*arguments)


def test_unsuitable_settings(balanced, double):
    with pytest.raises(UsageError, match="needs a core for bls12-381, and this one is for bn254"):
        Bls(balanced("bn254"))
    with pytest.raises(UsageError, match="the groups are 1 and 2, not 0"):
        Bls(double, key_group=0)
    with pytest.raises(InputError, match="tag is empty"):
        Bls(double, dst=b"")


def test_hashing_gives_the_value_of_rfc_9380():
    x, _ = hash_to_curve(1, b"abc", b"QUUX-V01-CS02-with-BLS12381G1_XMD:SHA-256_SSWU_RO_")
    assert f"{x:096x}".startswith("03567bc5ef9c690c2ab2ecdf6a96ef1c139cc0b2f284dca0")  # appendix J.9.1


@either_group
def test_the_rtl_hashes_in_constant_time(balanced, group):
    cases = [(b"", b"t"), (b"m" * 1000, b"t" * 256)]
    results = [hash_on_core(balanced("bls12-381"), group, *case) for case in cases]
    assert [result.value for result in results] == [
        flat(POINTS[group].hash_to_curve(*case)) for case in cases
    ]
    assert results[0].cycles == results[1].cycles


@pytest.mark.parametrize("scheme", ["NUL_", "NUL_MYAPP", "NUL:version=2_", "AUG_"])
def test_a_rogue_key_fails_in_the_schemes_without_proofs_of_possession(double, scheme):
    tag = f"BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_{scheme}".encode()
    # The two keys sum to that of 99, which alone signs.
    keys = [compressed(1, 5), compressed(1, 94)]
    forged = compress(2, double.multiply(2, hash_to_curve(2, b"m", tag), 99).value)
    bls = Bls(double, dst=tag)
    assert not bls.fast_aggregate_verify(keys, b"m", forged)
    assert not bls.aggregate_verify(keys, [b"m", b"m"], forged)
    with pytest.raises(UsageError, match="needs a tag of that scheme"):
        bls.prove_possession(5)


def test_the_augmented_scheme_and_proofs_of_possession_are_py_eccs(double):
    key, bls = compressed(1, SECRET), Bls(double, dst=G2MessageAugmentation.DST)
    signature, proof = G2MessageAugmentation.Sign(SECRET, b"m"), G2ProofOfPossession.PopProve(SECRET)
    assert bls.sign(SECRET, b"m").value == signature and bls.verify(key, b"m", signature)
    assert Bls(double).prove_possession(SECRET).value == proof and Bls(double).verify_possession(key, proof)
    assert not Bls(double).verify_possession(key, Bls(double).sign(SECRET, key).value)


@pytest.mark.parametrize(
    ("point", "reason"), [((1, 1), "not on the curve"), (b"ab", "a sequence"), (5, "a sequence")]
)
def test_only_a_point_is_compressed(point, reason):
    with pytest.raises(InputError, match=reason):
        compress(1, point)


def test_a_secret_in_the_place_of_a_group_is_not_quoted(double):
    with pytest.raises(UsageError, match=r"^the groups are 1 and 2$"):
        Bls(double, key_group=SECRET)
