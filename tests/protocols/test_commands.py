"""`precompile` and `verify`, as a script sees them."""

import contextlib
import hashlib
import io
import itertools
import json
import re
from pathlib import Path

import pytest
from py_ecc.bls import G2ProofOfPossession

from amaranth_pairing.cli import main
from tests.protocols import samples
from tests.protocols.samples import compressed, eip, infinity, multiple, signed

GROTH16 = dict(zip(["key.json", "public.json", "proof.json"], samples.groth16("bls12-381"), strict=True))
KEYS = [compressed(1, secret).hex() for secret in (3, 4)]
SIGNATURE = signed(2, [(3, b"\xab")]).hex()
VALID, INVALID = (0, "valid\n"), (1, "invalid\n")


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Returns the status and the output; or after a failure, the status and the reason."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        status = main(arguments)
        out, err = capsys.readouterr()
        if status < 2:
            assert re.search(r"^cycles: \d+$", err, re.MULTILINE)
            return status, out
        assert out == ""
        return status, err.splitlines()[-1].removeprefix("amaranth-pairing: ")

    return command


@pytest.fixture
def quick(command, double, monkeypatch):
    """The same, with the double in place of the RTL."""
    connect = "amaranth_pairing.cli.protocol_options.connect_from_options"
    monkeypatch.setattr(connect, lambda core, options: contextlib.nullcontext(double))
    return command


def save(files, encoding="utf-8"):
    for name, content in files.items():
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        Path(name).write_text(text, encoding, newline="\r\n")


def bls(keys, messages, signature, *more):
    options = [f"--pubkey={key}" for key in keys] + [f"--message={message}" for message in messages]
    return "verify", "bls", *options, "--signature", signature, *more


def test_precompile_on_the_rtl(command, monkeypatch):
    two, three, five = (eip("bn254", 1, multiple("bn254", 1, k)).hex() for k in (2, 3, 5))
    assert command("precompile", "bn254-add", f"0x{two.upper()}", "--core=balanced", f"0X{three}") == (
        0,
        five + "\n",
    )
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"{two}\r\n{three}\r\n".encode("utf-16"))))
    assert command("precompile", "bn254-add", "-") == (0, five + "\n")


def test_groth16_on_the_rtl_takes_its_curve_from_the_key(command):
    save(dict(zip(GROTH16, samples.groth16("bn254", [33]), strict=True)))
    assert command("verify", "groth16", *GROTH16) == VALID
    save({"public.json": [34]})
    assert command("verify", "groth16", *GROTH16) == INVALID


def test_the_counts_of_keys_and_messages_pick_the_bls_check(quick):
    assert quick(*bls(KEYS[:1], ["0xAB"], SIGNATURE)) == VALID
    assert quick(*bls(KEYS[1:], ["ab"], SIGNATURE)) == INVALID
    assert quick(*bls(KEYS, ["ab", ""], signed(2, [(3, b"\xab"), (4, b"")]).hex())) == VALID
    assert quick(*bls(KEYS, ["ab"], signed(2, [(7, b"\xab")]).hex(), "--keys-proven")) == VALID


@pytest.mark.parametrize("tag", [(), ("--dst", "mine"), ("--dst", samples.G2_TAG.decode() + "NUL_")])
@pytest.mark.parametrize(
    ("keys", "messages"), [(KEYS, ["ab"]), (KEYS, ["ab", "0xAB"]), ([*KEYS, KEYS[0]], ["ab", "cd", "ab"])]
)
def test_several_keys_on_one_message_need_proofs_of_possession(quick, keys, messages, tag):
    status, reason = quick(*bls(keys, messages, SIGNATURE, *tag))
    assert status == 3 and "--possession" in reason and "--keys-proven" in reason


@pytest.mark.parametrize("messages", [["ab"], ["ab", "ab"]])
def test_proofs_of_possession_are_checked(quick, messages):
    tag = G2ProofOfPossession.POP_TAG
    first, second, rogue = (
        f"--possession={signed(2, [(k, compressed(1, k))], tag).hex()}" for k in (3, 4, 7)
    )
    # Who knows 7 signs for both keys, but has no proof for 7 - 3.
    arguments = bls(KEYS, messages, signed(2, [(7, b"\xab")]).hex())
    assert quick(*arguments, first, second) == VALID
    assert quick(*arguments, first, rogue) == quick(*arguments, second, first, "--keys-proven") == INVALID
    assert quick(*bls(KEYS, messages, SIGNATURE), first, second) == INVALID
    assert quick(*arguments, first) == (3, "each --pubkey needs one --possession, and there are 1 for 2")
    assert quick(*arguments, rogue, "--possession=00")[0] == 3


def test_a_test_key_needs_its_option(quick):
    key, proof = GROTH16["key.json"], GROTH16["proof.json"]
    forged = {
        "pi_a": key["vk_alpha_1"],
        "pi_b": key["vk_beta_2"],
        "pi_c": samples.snarkjs_point(multiple("bls12-381", 1, -(17 + 18 * 33))),
    }
    save(GROTH16 | {"key.json": key | {"vk_delta_2": key["vk_gamma_2"]}, "proof.json": proof | forged})
    status, reason = quick("verify", "groth16", *GROTH16)
    assert status == 3 and reason.startswith("key.json: vk_delta_2 equals") and "--allow-test-key" in reason
    assert quick("verify", "groth16", "--allow-test-key", *GROTH16) == VALID


def test_a_pinned_drand_chain(quick):
    beacon, chain = samples.drand("pedersen-bls-chained")
    save({"beacon.json": beacon, "info.json": chain | {"genesis_time": 9, "groupHash": "11" * 32}})
    pinned = hashlib.sha256(bytes.fromhex(f"{3:08x}{9:016x}{chain['public_key']}{'11' * 32}")).hexdigest()
    arguments = "verify", "drand", "beacon.json", "--chain", "info.json", "--chain-hash"
    assert quick(*arguments, pinned) == VALID
    status, reason = quick(*arguments, pinned[::-1])
    assert status == 3 and "not the pinned one" in reason


WORD = f"{5:#066x}"
ARGUMENTS = [[WORD] * 2, [[WORD] * 2] * 2, [WORD] * 2, [WORD]]
CALL_DATA = {
    "printed": json.dumps(ARGUMENTS)[1:-1],
    "unquoted": json.dumps(ARGUMENTS)[1:-1].replace('"', ""),
    "listed": ARGUMENTS,
    "named": dict(zip(["a", "b", "c", "input"], ARGUMENTS, strict=True)),
    "a string": json.dumps(json.dumps(ARGUMENTS)[1:-1]),
    "encoded": "0x" + WORD[2:] * 9,
}


@pytest.mark.parametrize("file", GROTH16)
@pytest.mark.parametrize("form", CALL_DATA)
def test_solidity_call_data_is_named(quick, file, form):
    save(GROTH16 | {file: CALL_DATA[form]})
    status, reason = quick("verify", "groth16", *GROTH16)
    assert status == 3 and reason.startswith(f"{file}: it is Solidity call data")


def test_a_proof_as_eight_words_is_named(quick):
    save(GROTH16 | {"proof.json": [WORD] * 8})
    status, reason = quick("verify", "groth16", *GROTH16)
    assert status == 3 and "Solidity call data" in reason


def test_a_bls_key_in_g2_with_another_tag(quick):
    arguments = bls([compressed(2, 3).hex()], ["ab"], signed(1, [(3, b"\xab")], b"mine").hex())
    assert (quick(*arguments, "--dst", "mine"), quick(*arguments)) == (VALID, INVALID)


@pytest.mark.parametrize("group", [1, 2])
def test_an_uncompressed_key_tells_its_group(quick, group):
    key, signature = samples.uncompressed(compressed(group, 3)), signed(3 - group, [(3, b"\xab")])
    assert quick(*bls([key.hex()], ["ab"], signature.hex())) == VALID


def test_kzg(quick):
    arguments = ["verify", "kzg", "--commitment", compressed(1, 9).hex(), "--proof", infinity(1).hex()]
    assert quick(*arguments, "--z", f"{8:064x}", "--y", f"{9:#066x}") == VALID
    assert quick(*arguments, "--z", f"{9:064x}", "--y", f"{8:#066x}") == INVALID


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_and_in_any_order(quick, encoding):
    beacon, chain = samples.drand("pedersen-bls-chained")
    beacon |= {"round": "1000", "signature": f"0x{beacon['signature'].upper()}", "note": "Zoë"}
    save(GROTH16 | {"public.json": [33, "0x0"], "beacon.json": beacon, "info.json": chain}, encoding)
    assert quick("verify", "drand", "beacon.json", "--chain", "info.json") == VALID
    assert {quick("verify", "groth16", *order) for order in itertools.permutations(GROTH16)} == {VALID}


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"public.json": ""}, "public.json: it is empty"),
        ({"public.json": '["33", "0"] []'}, "public.json: not JSON at line 1, column 13: more follows"),
        ({"public.json": "[3.3e1, 0]"}, "public.json: input 1 is a floating-point number"),
        ({"public.json": {"inputs": []}}, "public.json: it is no verification key"),
        ({"public.json": GROTH16["proof.json"]}, "public.json and proof.json are each a proof"),
        ({"proof.json": '{"pi_a": 1, "pi_a": 2}'}, 'proof.json: the key "pi_a" appears more than once'),
        ({"proof.json": GROTH16["proof.json"] | {"pi_c": [1, 2]}}, "proof.json: pi_c: "),
    ],
)
def test_a_refusal_names_the_file_and_the_field(quick, files, reason):
    save(GROTH16 | files)
    status, message = quick("verify", "groth16", *GROTH16)
    assert (status, message[: len(reason)]) == (3, reason)


@pytest.mark.parametrize(
    ("arguments", "status", "reason"),
    [
        (("precompile", "bls12-pairing", ""), 3, "bls12-pairing: the input is empty"),
        (("precompile", "bn254-add", "0x1 0x2"), 3, "bn254-add: the input has an odd number of hex digits"),
        pytest.param(("precompile", "bn254-pairing", "00" * 192 * 65_537), 3, "at most 65,536", id="long"),
        (("precompile", "ecadd", ""), 2, "bn254-add"),
        (("precompile", "bn254-add", "", "--core", "x448"), 2, "the x448 core is for curve448 only"),
        (("precompile", "bls12-pairing", "", "--baud", "9600"), 2, "--baud needs --port"),
        (bls(KEYS[:1], ["hello"], SIGNATURE), 3, "--message has 'h', which is no hex digit"),
        (bls([KEYS[0][2:]], ["ab"], SIGNATURE), 3, "--pubkey must be 48 or 96 or 192 bytes, not 47"),
        (
            bls([KEYS[0], SIGNATURE], ["ab", "cd"], SIGNATURE),
            3,
            "public key 2: its first bit says that it is compressed",
        ),
        (bls(KEYS[:1], ["ab", "cd"], SIGNATURE), 3, "the number of messages is 2, and that of public keys 1"),
        (bls(KEYS[:1], ["ab"], "00", "--signature", SIGNATURE), 2, "--signature is given more than once"),
        (("verify", "drand", "absent.json", "--chain", "-"), 2, "cannot read absent.json"),
        (("verify", "drand", "-", "--chain", "-"), 2, "only one file can come from standard input"),
        (("verify", "kzg", "--z", "00"), 2, "required: --commitment, --y, --proof; or give --many"),
        (("verify", "groth16", "key.json"), 2, "give a key, public inputs and a proof, not 1 file"),
        (("verify",), 2, "required"),
    ],
)
def test_failures_that_need_no_core(command, monkeypatch, arguments, status, reason):
    monkeypatch.delattr("amaranth_pairing.cli.protocol_options.connect_from_options")
    found, message = command(*arguments)
    assert (found, reason in message) == (status, True), message


def test_a_missing_board_is_no_verdict(command):
    status, message = command(*bls(KEYS[:1], ["ab"], SIGNATURE, "--port", "absent"))
    assert (status, "absent" in message) == (4, True)


def test_a_core_that_is_not_for_the_curve_is_wrong_usage(command):
    status, reason = command("precompile", "bn254-pairing", "", "--core", "few-dsp")
    assert status == 2 and "the few-dsp core is not for bn254" in reason
