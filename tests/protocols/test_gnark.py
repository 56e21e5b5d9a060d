"""gnark's JSON.

Each file in gnark/ holds the key, the public witness and the proof as that version of gnark wrote them, and
gnark's verifier accepted each. The circuit's public inputs are Y = 27, N.B = -3 and N.A = [65536, -65536],
and it has secret arrays too. The other expected values are py_ecc's.
"""

import copy
import itertools
import json
import re
from pathlib import Path
from unittest import mock

import pytest

from amaranth_pairing import InputError
from amaranth_pairing._fields import Document
from amaranth_pairing._json import parse_json
from amaranth_pairing.protocols import verify_groth16
from amaranth_pairing.protocols.groth16_files import read_claim, read_key, sort_documents
from tests.protocols import samples
from tests.protocols.samples import LIBRARIES, P, R, multiple

BN, BLS = "bn254", "bls12-381"
NAMES = ("key", "public", "proof")
ABSENT = object()
UNSUPPORTED = "shows a commitment, and gnark's commitments are not supported"


def written(name):
    return json.loads((Path(__file__).parent / "gnark" / f"{name}.json").read_text())


def gnark_point(point):
    if len(point) == 2:
        return {"X": point[0], "Y": point[1]}
    return {"X": {"A0": point[0], "A1": point[1]}, "Y": {"A0": point[2], "A1": point[3]}}


def changed(files, changes):
    """Each change is to a dotted path that starts with the file."""
    files = copy.deepcopy(files)
    for path, value in changes.items():
        *parents, last = (int(step) if step.isdigit() else step for step in path.split("."))
        node = files
        for step in parents:
            node = node[step]
        if value is ABSENT:
            del node[last]
        else:
            node[last] = value
    return files


def read(files):
    key, public, proof = sort_documents([Document(*item) for item in files.items()])
    key = read_key(key)
    return key, read_claim(key, public, proof)


def refusal(function, *arguments):
    with pytest.raises(InputError) as caught:
        function(*arguments)
    return str(caught.value)


GNARK = written("0.14.0-bls12-381")
SNARKJS = dict(zip(NAMES, samples.groth16(BLS), strict=True))
# The proof of that sample, in gnark's layout.
RELAID = {
    "Ar": gnark_point(multiple(BLS, 1, 11)),
    "Bs": gnark_point(multiple(BLS, 2, 13)),
    "Krs": gnark_point(SNARKJS["proof"]["pi_c"][:2]),
}


@pytest.mark.parametrize(("version", "curve"), [("0.8.1", BN), ("0.10.0", BN), ("0.14.0", BLS)])
def test_what_gnark_wrote_in_any_order(version, curve):
    files, r = written(f"{version}-{curve}"), LIBRARIES[curve].curve_order
    for order in itertools.permutations(files.items()):
        key, claim = read(dict(order))
        assert (key.curve, claim.inputs) == (curve, [27, r - 3, 65536, r - 65536])
    fields = [located.field for located in (*key[1:5], key.bases[-1], *claim[1:])]
    assert fields == ["G1.Alpha", "G2.Beta", "G2.Gamma", "G2.Delta", "G1.K[4]", "Ar", "Bs", "Krs"]


def test_gnarks_proof_holds_for_its_inputs_in_their_order(double):
    key, public, proof = GNARK.values()
    assert verify_groth16(double, key, public, proof)
    assert verify_groth16(double, key, [27, -3, 65536, "-65536"], proof)
    assert not verify_groth16(double, key, dict(sorted(public.items())), proof)


def test_the_tools_mix(double):
    assert verify_groth16(double, SNARKJS["key"], SNARKJS["public"], RELAID)
    assert verify_groth16(double, SNARKJS["key"], {"Y": 33, "A": 0}, RELAID)
    _, claim = read(GNARK)
    points = [samples.snarkjs_point(located.point) for located in claim[1:]]
    proof = dict(zip(("pi_a", "pi_b", "pi_c"), points, strict=True))
    assert verify_groth16(double, GNARK["key"], GNARK["public"], proof)


def test_short_forms_of_coordinates():
    library = LIBRARIES[BN]
    minus_generator = tuple(map(int, library.normalize(library.neg(library.G1))))
    changes = {"key.G1.K.1": {"X": 0, "Y": "0"}, "proof.Ar": {"X": 1, "Y": -2}}
    key, claim = read(changed(written("0.10.0-bn254"), changes | {"proof.Bs": gnark_point([0] * 4)}))
    assert (key.bases[1].point, claim.A.point, claim.B.point) == (None, minus_generator, None)


def test_the_longest_negative_number_of_an_old_gnark():
    _, claim = read(changed(GNARK, {"public.Y": "-18446744073709551615"}))
    assert claim.inputs[0] == R - 2**64 + 1


@pytest.mark.parametrize("name", ["G1", "Ar", "Commitment", "protocol", "curve"])
def test_an_input_may_have_a_name_from_the_other_files(name):
    _, claim = read(GNARK | {"public": {name: "1", "G2": {"X": 2, "Y": [[3], [4]]}}})
    assert claim.inputs == [1, 2, 3, 4]


def test_a_circuit_without_public_inputs():
    _, claim = read(changed(GNARK, {"key.G1.K": GNARK["key"]["G1"]["K"][:1], "public": {}}))
    assert claim.inputs == []


@pytest.mark.parametrize(
    ("version", "in_key", "in_proof"),
    [
        ("0.8.1", "CommitmentInfo", "Commitment"),
        ("0.10.0", "PublicAndCommitmentCommitted", "Commitments"),
        ("0.14.0", "CommitmentKeys", "Commitments"),
    ],
)
def test_commitments_that_gnark_wrote(version, in_key, in_proof):
    files, plain = written(f"{version}-bn254-commitment"), written("0.10.0-bn254")
    assert refusal(read, files) == f"key: {in_key} {UNSUPPORTED}"
    assert refusal(read_key, Document("key", files["key"])) == f"key: {in_key} {UNSUPPORTED}"
    public, proof = (Document(name, files[name]) for name in NAMES[1:])
    assert refusal(read_claim, read(plain)[0], public, proof) == f"proof: {in_proof} {UNSUPPORTED}"


@pytest.mark.parametrize("files", [GNARK, SNARKJS])
@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("key.PublicAndCommitmentCommitted", [[]]),
        ("key.PublicAndCommitmentCommitted", [None]),
        ("key.CommitmentKeys", [{}]),
        ("key.CommitmentInfo", {"Committed": None, "CommitmentIndex": 4}),
        ("proof.Commitments", [{"X": 0, "Y": 0}]),
        ("proof.CommitmentPok", {"X": 0, "Y": 2}),
        ("proof.Commitment", "AAEC"),
    ],
)
def test_one_sign_of_a_commitment_is_enough(files, path, value):
    assert refusal(read, changed(files, {path: value})) == f"{path.replace('.', ': ')} {UNSUPPORTED}"


def test_a_commitment_key_counts_unless_the_key_says_that_it_is_unused():
    files = changed(written("0.10.0-bn254"), {"key.PublicAndCommitmentCommitted": ABSENT})
    assert refusal(read, files) == f"key: CommitmentKey {UNSUPPORTED}"


def test_what_is_no_commitment():
    assert read(changed(GNARK, {"key.PublicAndCommitmentCommitted": None, "proof.Commitments": None}))
    assert read(changed(SNARKJS, {"proof.commitment": "123"}))


@pytest.mark.parametrize("curve", ["bls12-377", "bw6-761"])
def test_other_curves(curve):
    reason = "key: G1.Alpha and the points of G2 are on neither bn254 nor bls12-381, the supported curves"
    assert refusal(read, written(f"0.14.0-{curve}")) == reason


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"key.G1.Alpha.Y": 5}, "the key: G1.Alpha: "),
        ({"key.G1.K.2": gnark_point(samples.outsider(BLS, 1))}, "the key: G1.K[2]: it is outside G1"),
        ({"key.G2.Delta": GNARK["key"]["G2"]["Gamma"]}, "the key: G2.Delta equals G2.Gamma"),
        ({"proof.Ar.X": int(GNARK["proof"]["Ar"]["X"]) + P}, "the proof: Ar: "),
        ({"proof.Krs": {"X": P, "Y": 0}}, "the proof: Krs: "),
    ],
)
def test_a_bad_point_reaches_the_core_as_written(double, changes, reason):
    assert refusal(verify_groth16, double, *changed(GNARK, changes).values()).startswith(reason)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"key.G2.Gamma": ABSENT}, "key: G2.Gamma is missing"),
        ({"key.G1.Alpha": ABSENT}, "key: G1.Alpha is missing"),
        ({"key.G2.Delta": gnark_point([0] * 4)}, "key: G2.Delta is the point at infinity"),
        ({"key.G1.K": None}, "key: G1.K is empty"),
        ({"key.G1.K.1": [1, 2]}, "key: G1.K[1] must be an object, not a list of 2"),
        ({"key.G1.Alpha.X": [1, 2, 3, 4], "key.G2": {}}, "key: G1.Alpha.X must be an integer, not a list; g"),
        ({"key.Domain": {}}, "key: it is a proving key"),
        ({"key.vk_alpha_1": [1, 2]}, "key: it has the points of both snarkjs's format and gnark's"),
        ({"key.pi_a": [1, 2]}, "key: it has fields of both a verification key and a proof"),
        ({"proof.Krs": ABSENT}, "proof: Krs is missing"),
        ({"proof.Bs.Y": {"A0": 1, "a1": 2}}, "proof: Bs.Y.A1 is missing; write 'A1', not 'a1'"),
        ({"proof.Ar.X": 1e76}, "proof: Ar.X is a floating-point number"),
        ({"proof.Ar.X": -(2**64)}, "proof: Ar.X is negative"),
        ({"proof.commitment_pok": {"x": 1}}, f"proof: commitment_pok {UNSUPPORTED}"),
        ({"proof.CommitmentPok": parse_json(b'{"X": 1, "X": 0}')}, 'proof: the key "X" appears more'),
        ({"proof": written("0.8.1-bn254")["proof"]}, "proof: its points are on bn254, and those of key are"),
        ({"proof": {"protocol": "plonk"}}, 'proof: protocol is "plonk", not groth16'),
        ({"proof": {"LRO": []}}, "neither public nor proof is a verification key"),
        ({"proof": {"LRO": []}, "public": [1] * 4}, "proof: it is no verification key"),
        ({"proof": ABSENT}, "there is no proof"),
        ({"public.N.A.1": str(R)}, "public: N.A[1] is not below r"),
        ({"public.Y": 27 - R}, "public: Y is negative"),
        ({"public.Y": str(-(2**64))}, "public: Y is negative"),
        ({"public.Y": True}, "public: Y must be an integer, not true"),
        ({"public.Y": ABSENT, "public.a\nb": "x"}, 'public: "a\\nb" is neither 0x hex nor decimal'),
        ({"public.Y": None}, "public: the number of inputs is 3, and key takes 4"),
        ({"public.X": 3}, "public: it has more inputs than the 4 that key takes; give the public witness"),
        ({"public": {}}, "public: the number of inputs is 0, and key takes 4; write a witness with"),
        ({"public.N": parse_json(b'{"B": 1, "B": 2}')}, 'public: the key "B" appears more than once'),
        ({"public.Y": json.loads("[" * 100 + "]" * 100)}, "public: it is nested too deeply"),
    ],
)
def test_malformed(changes, reason):
    assert refusal(read, changed(GNARK, changes)).startswith(reason)


def test_gnarks_forms_need_a_file_of_gnarks():
    assert refusal(read, SNARKJS | {"public": [33, -1]}) == "public: input 2 is negative"
    assert refusal(read, SNARKJS | {"public": {"a": 33, "b": 0}}).startswith("public: it is no verification")


@pytest.mark.parametrize("files", [GNARK, SNARKJS])
def test_a_document_of_the_wrong_kind(files):
    key, public, proof = (Document(*item) for item in files.items())
    assert refusal(read_key, proof) == "proof: it is a proof, not a verification key"
    assert refusal(read_key, public).startswith("public: it is ")
    known = read_key(key)
    assert refusal(read_claim, known, public, key) == "key: it is a verification key, not a proof"
    assert refusal(read_claim, known, proof, proof) == "proof: it is a proof, not a list of public inputs"
    assert refusal(read_claim, known, Document("short", [1]), proof).startswith("short: the number of inputs")


@pytest.mark.parametrize(
    ("files", "path", "item"),
    [
        (GNARK, "key.G1.K", {"X": "1", "Y": "2"}),
        (GNARK, "public.Y", "1"),
        (GNARK, "public", "1"),
        (changed(SNARKJS, {"key.nPublic": ABSENT}), "key.IC", ["1", "2"]),
    ],
)
def test_a_huge_list_is_counted_and_not_read(files, path, item):
    files = changed(files, {path: [item] * 10_000})
    with mock.patch("amaranth_pairing._fields.re.fullmatch", wraps=re.fullmatch) as conversions:
        assert "inputs" in refusal(read, files)
    assert conversions.call_count < 100
