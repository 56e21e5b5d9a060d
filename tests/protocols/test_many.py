"""Streams of items, from Python and with `--many`."""

import hashlib
import io
import itertools
import json
import re
import tracemalloc
import weakref
from pathlib import Path

import pytest

from amaranth_pairing import InputError
from amaranth_pairing.cli import main
from amaranth_pairing.cores import get_core
from amaranth_pairing.protocols import Bls, Groth16, verify_drand_many, verify_kzg_many
from amaranth_pairing.protocols.streams import in_batches
from tests.protocols import samples
from tests.protocols.double import Double
from tests.protocols.samples import R, compressed, compressed_outsider, infinity, signed, uncompressed

BN, BLS = samples.LIBRARIES
KEY, SIGNATURE = compressed(1, 3), signed(2, [(3, b"m")])
GOOD, WRONG = (KEY, b"m", SIGNATURE), (KEY, b"n", SIGNATURE)


def letters(outcomes):
    return "".join("r" if isinstance(outcome, InputError) else "iv"[outcome.value] for outcome in outcomes)


@pytest.mark.parametrize("lanes", [1, 3])
def test_each_signature_has_its_own_verdict(lanes):
    off_curve = uncompressed(KEY)[:-1] + b"\0"
    items = [
        *(GOOD, WRONG, (KEY[1:], b"m", SIGNATURE), (compressed_outsider(1), b"m", SIGNATURE)),
        *((uncompressed(KEY), b"m", uncompressed(SIGNATURE)), (off_curve, b"m", SIGNATURE)),
        *(InputError("a parser's"), None, (infinity(1), b"m", infinity(2)), GOOD),
    ]
    outcomes = list(Bls(Double(lanes)).verify_many(items * 5))
    assert letters(outcomes) == "virrvrrrrv" * 5
    assert str(outcomes[5]) == "the public key: it is not on the curve" and str(outcomes[6]) == "a parser's"
    assert [bool(outcome) for outcome in outcomes] == [letter == "v" for letter in letters(outcomes)]


def test_what_the_host_refuses_leaves_no_lane_empty():
    driver = Double(lanes=4)
    assert letters(Bls(driver).verify_many([GOOD, None] * 8)) == "vr" * 8
    assert driver.cycles_spent == 2 * driver.core.info.entry("bls-verify").cycles


@pytest.mark.parametrize("item", [1, InputError()])
def test_a_stream_is_read_only_a_batch_ahead(item):
    counter = itertools.count()
    outcomes = in_batches(itertools.chain([1], (item for _ in counter)), 10, lambda batch: batch)
    assert len(list(itertools.islice(outcomes, 5))) == 5 and next(counter) < 100


def test_a_refusal_that_waits_in_a_batch_does_not_hold_its_item():
    class Item:
        pass

    held = weakref.WeakSet()

    def items():
        yield GOOD
        for _ in range(20):
            held.add(item := Item())
            yield item

    outcomes = Bls(Double(lanes=4)).verify_many(items())
    assert next(outcomes) and len(held) <= 1


def test_the_verdicts_before_a_failing_source_come_first():
    def items():
        yield from (GOOD, WRONG)
        raise OSError

    outcomes = Bls(Double(lanes=4)).verify_many(items())
    assert letters(itertools.islice(outcomes, 2)) == "vi"
    with pytest.raises(OSError):
        next(outcomes)


def test_openings_and_beacons():
    z, nine = bytes(32), (9).to_bytes(32)
    openings = [(compressed(1, 9), z, y, infinity(1)) for y in (nine, z, R.to_bytes(32), nine)]
    assert letters(verify_kzg_many(Double(3), openings)) == "virv"
    beacon, chain = samples.drand("pedersen-bls-chained")
    beacons = [beacon, beacon | {"round": 7}, {}, beacon | {"randomness": "00" * 32}, beacon]
    assert letters(verify_drand_many(Double(3), beacons, chain)) == "viriv"


def proofs(curve, count, inputs=2, errors=()):
    """The key, and proofs for large inputs. `errors` has what is added to C, by place."""
    r, errors = samples.LIBRARIES[curve].curve_order, dict(errors)
    made = [
        samples.groth16(curve, [(r - 1 - n * 7**80 * k) % r for k in range(inputs)], error=errors.get(n, 0))
        for n in range(count)
    ]
    return made[0][0], [(public, proof) for _, public, proof in made]


@pytest.mark.parametrize(("lanes", "inputs"), [(1, 0), (1, 2), (4, 9)])
def test_good_proofs_share_one_equation(lanes, inputs):
    driver, (key, items) = Double(lanes), proofs(BLS, 24, inputs)
    assert letters(Groth16(driver, key).verify_many(items)) == "v" * 24
    assert (driver.jobs["product-finish"], driver.jobs["groth16-verify"]) == (1, 0)


def test_the_weights_are_fresh_and_have_128_bits():
    driver, (key, items) = Double(), proofs(BLS, 1)
    for _ in range(2):
        assert letters(Groth16(driver, key).verify_many(items * 10)) == "v" * 10
    assert len(set(driver.weights)) == 20 and max(driver.weights) >= 2**124


def test_errors_that_cancel_are_found_and_spoil_no_other_proof():
    driver, (key, items) = Double(), proofs(BLS, 3, errors={1: 5, 2: -5})
    outside = items[0][0], items[0][1] | {"pi_c": samples.snarkjs_point(samples.outsider(BLS, 1))}
    stream = [items[0]] * 60 + [*items[1:], outside, ([1], items[0][1])]
    outcomes = list(Groth16(driver, key).verify_many(stream))
    assert letters(outcomes) == "v" * 60 + "iirr"
    assert str(outcomes[62]) == "the proof: pi_c: it is outside G1"
    assert driver.jobs["groth16-verify"] <= 16


@pytest.mark.parametrize(("lanes", "count"), [(1, 7), (1, 60), (12, 96)])
def test_bad_proofs_cost_at_most_twice_their_single_checks(lanes, count):
    driver, (key, items) = Double(lanes), proofs(BLS, 1, errors={0: 1})
    verifier = Groth16(driver, key)
    began = driver.cycles_spent
    assert letters(verifier.verify_many(items * count)) == "i" * count
    assert driver.jobs["groth16-weigh"] == count
    assert driver.cycles_spent - began <= 2 * count // lanes * verifier.verify(*items[0]).cycles


def test_after_a_bad_batch_the_next_is_not_combined():
    driver, (key, items) = Double(), proofs(BLS, 2, errors={0: 1})
    assert (
        letters(Groth16(driver, key).verify_many(items[:1] * 128 + items[1:] * 140)) == "i" * 128 + "v" * 140
    )
    assert driver.jobs["groth16-weigh"] == 128 + 12


@pytest.mark.parametrize(("bases", "public"), [((0, 18), [0]), ((18, -18), [1])])
def test_inputs_that_a_key_shows_to_be_forgeable_are_refused_in_bulk_too(bases, public):
    key, _, proof = samples.groth16(BLS, [0])
    key |= {"IC": [samples.snarkjs_point(samples.multiple(BLS, 1, k) or (0, 0)) for k in bases]}
    forged = proof | {"pi_a": key["vk_alpha_1"], "pi_b": key["vk_beta_2"], "pi_c": [0, 1, 0]}
    assert letters(Groth16(Double(), key).verify_many([(public, forged)] * 12)) == "r" * 12


def test_an_equation_on_the_rtl(balanced):
    driver, (key, items) = balanced(BN), proofs(BN, 7, inputs=4, errors={6: 1})
    verifier = Groth16(driver, key)
    began = driver.cycles_spent
    assert letters(verifier.verify_many(items[:6] * 2)) == "v" * 12
    assert driver.cycles_spent - began < 12 * driver.core.info.entry("groth16-verify").cycles
    assert letters(verifier.verify_many(items)) == "vvvvvvi"


@pytest.mark.slow
def test_every_core_of_an_array_works(many):
    lines = [line(*GOOD), line(*WRONG), "{", line(*GOOD), line(*GOOD)]
    _, out, err = many("bls", "--entries=bls", "--cores=2", lines=lines)
    assert "".join(word[0] for word in out) == "virvv"
    one = get_core("balanced", BLS, entries="bls").info.entry("bls-verify").cycles
    assert 2 * one < int(re.search(r"^cycles: (\d+)$", err, re.M)[1]) < 2.1 * one


def line(key, message, signature):
    return json.dumps({"pubkey": key.hex(), "message": message.hex(), "signature": signature.hex()})


@pytest.fixture
def many(capsys, tmp_path, monkeypatch):
    """Runs on the double, and returns the status, the output's lines and standard error."""
    monkeypatch.chdir(tmp_path)
    connect = "amaranth_pairing.cli.protocol_options.connect_from_options"
    monkeypatch.setattr(connect, lambda core, options: Double())

    def many(*arguments, lines, encoding="utf-8"):
        Path("items").write_text("\n".join(lines), encoding, newline="\r\n")
        status = main(["verify", *arguments, "--many", "items"])
        out, err = capsys.readouterr()
        return status, out.splitlines(), err

    return many


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_the_worst_item_gives_the_status(many, encoding):
    in_g2 = line(compressed(2, 3), b"m", signed(1, [(3, b"m")]))
    status, out, err = many("bls", lines=[line(*GOOD), "", in_g2, " "], encoding=encoding)
    assert (status, out) == (0, ["valid"] * 2) and err.splitlines()[-1].startswith("cycles: 24")
    assert many("bls", lines=[line(*WRONG), line(*GOOD)], encoding=encoding)[:2] == (1, ["invalid", "valid"])
    status, out, err = many("bls", lines=["[]", line(*WRONG)], encoding=encoding)
    assert (status, out) == (3, ["refused: an item must be an object, not a list of 0", "invalid"])
    assert "cycles: " in err and err.endswith("items: refused 1 of 2 items\n")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (line(*GOOD)[:-9], "not JSON at column"),
        (line(*GOOD) + line(*GOOD), "each line must be one whole object"),
        (line(*GOOD).replace("message", "Message"), "write 'message', not 'Message'"),
        (line(*GOOD).replace("{", '{"pubkey": "", '), "more than once"),
        (line(*GOOD) + "\0x", "NUL"),
        (f"x\r{line(*GOOD)}", "not JSON at column 1"),
        ("x" * 5000, "the line has more than 4,000 characters"),
    ],
    ids=range(7),
)
def test_a_bad_line_spoils_no_other(many, monkeypatch, text, cause):
    monkeypatch.setattr("amaranth_pairing.cli.files._MAX_LINE", 4000)
    status, (first, refused, last), _ = many("bls", lines=[line(*GOOD), text, "\ufeff" + line(*GOOD)])
    assert (
        (status, first, last) == (3, "valid", "valid")
        and refused.startswith("refused: ")
        and cause in refused
    )


def test_a_key_in_a_group_that_the_core_lacks_is_one_refused_item(many):
    _, out, _ = many("bls", "--entries=bls", lines=[line(compressed(2, 3), b"", KEY), line(*GOOD)])
    assert "name bls-g1" in out[0] and out[1] == "valid"


def test_no_items_are_not_all_valid(many):
    status, out, err = many("bls", lines=["", ""])
    assert (status, out) == (3, []) and "it has no items" in err


def test_the_other_protocols(many):
    key, items = proofs(BLS, 2, errors={1: 1})
    beacon, chain = samples.drand("bls-unchained-g1-rfc9380")
    Path("key.json").write_text(json.dumps(key))
    Path("info.json").write_text(json.dumps(chain))
    opening = {"commitment": compressed(1, 9).hex(), "z": "00" * 32, "proof": infinity(1).hex()}
    for arguments, pair in (
        (("groth16", "key.json"), [{"public": public, "proof": proof} for public, proof in items]),
        (("drand", "--chain", "info.json"), [beacon, beacon | {"round": 1}]),
        (("kzg",), [opening | {"y": f"{y:064x}"} for y in (9, 8)]),
    ):
        assert many(*arguments, lines=map(json.dumps, pair))[:2] == (1, ["valid", "invalid"])


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (("bls", "--message", ""), "--message does not go with --many"),
        (("bls", "--keys-proven"), "--keys-proven does not go with --many"),
        (("bls", "--cores=2", "--port=x"), "does not go with --port"),
        (("bls", "--entries", "kzg"), "bls-verify"),
        (("drand", "beacon.json", "--chain", "info.json"), "beacon.json does not go with --many"),
        (("groth16", "a", "b", "c"), "give the key alone with --many, not 3 files"),
    ],
)
def test_wrong_usage(many, arguments, reason):
    status, out, err = many(*arguments, lines=[line(*GOOD)])
    assert (status, out) == (2, []) and reason in err


def test_progress_is_shown_and_standard_input_is_read(many, monkeypatch, capsys):
    monkeypatch.setattr("amaranth_pairing.cli.many._PROGRESS_SECONDS", 0.001)
    data = io.BufferedReader(io.BytesIO(f"{line(*GOOD)}\n".encode() * 20))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(data))
    assert main(["verify", "bls", "--many", "-"]) == 0
    out, err = capsys.readouterr()
    assert out == "valid\n" * 20 and " 0 invalid, 0 refused so far" in err


def test_memory_is_flat():
    def peak(count):
        items = ((KEY, hashlib.sha256(b"%d" % n).digest() * 100, infinity(2)) for n in range(count))
        tracemalloc.start()
        try:
            assert not any(bls.verify_many(items))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    bls = Bls(Double(lanes=2))
    assert peak(200) < 2 * peak(20) + 100_000
