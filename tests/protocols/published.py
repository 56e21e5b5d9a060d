"""Other projects' published vectors, as calls of the package with the answers that they must give."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from amaranth_pairing import InputError
from amaranth_pairing.protocols import (
    Arkworks,
    Bls,
    decompress,
    hash_on_core,
    precompile,
    verify_drand,
    verify_groth16,
    verify_kzg,
)
from tests.protocols.double import POINTS, flat
from tests.protocols.samples import DRAND_SCHEMES, multiple

BN, BLS = "bn254", "bls12-381"


class Refused(NamedTuple):
    """The reason must contain `cause`."""

    cause: str = ""


class Case(NamedTuple):
    name: str
    curve: str
    run: Callable[[Any], Any]  # from a driver to a `Result`
    answers: list[Any]  # any one of them is right

    def check(self, driver):
        try:
            value = self.run(driver).value
        except InputError as error:
            causes = [answer.cause for answer in self.answers if isinstance(answer, Refused)]
            assert any(cause in str(error) for cause in causes), f"{self.name}: refused: {error}"
        else:
            assert value in self.answers, self.name


def load(path):
    content = json.loads(path.read_text())
    assert content, f"{path} is empty"
    return content


def read_cases(folder):
    """Every file is named here, so that one that is missing is an error."""
    readers = (_precompiles, _hashes, _signatures, _beacons, _groth16, _kzg, _pairings)
    return [case for reader in readers for case in reader(folder)]


def _calling(function, *arguments):
    return lambda driver: function(driver, *arguments)


def _octets(value):
    return (
        [_octets(item) for item in value]
        if isinstance(value, list)
        else bytes.fromhex(value.removeprefix("0x"))
    )


_PRECOMPILES = {
    "bn254-add": ["bn256Add"],
    "bn254-mul": ["bn256ScalarMul"],
    "bn254-pairing": ["bn256Pairing"],
    "bls12-g1-add": ["add_G1_bls", "fail-add_G1_bls"],
    "bls12-g2-add": ["add_G2_bls", "fail-add_G2_bls"],
    "bls12-g1-msm": ["mul_G1_bls", "msm_G1_bls.subset", "fail-mul_G1_bls", "fail-msm_G1_bls"],
    "bls12-g2-msm": ["mul_G2_bls", "fail-mul_G2_bls", "fail-msm_G2_bls"],
    "bls12-pairing": ["pairing_check_bls", "fail-pairing_check_bls"],
    "bls12-map-fp-to-g1": ["map_fp_to_G1_bls", "fail-map_fp_to_G1_bls"],
    "bls12-map-fp2-to-g2": ["map_fp2_to_G2_bls", "fail-map_fp2_to_G2_bls"],
}
_CAUSES = {
    "invalid input length": "the input",
    "invalid field element top bytes": "top 16 bytes",
    "invalid fp.Element encoding": "not below p",
    "invalid point: not on curve": "not on the curve",
    "g1 point is not in the correct subgroup": "outside G1",
    "g2 point is not in the correct subgroup": "outside G2",
}


def _precompiles(folder):
    for name, files in _PRECOMPILES.items():
        curve, place = (BN, "eip196_197") if name.startswith(BN) else (BLS, "eip2537")
        for file in files:
            for case in load(folder / place / f"{file}.json"):
                failure = case.get("ExpectedError")
                answer = Refused(_CAUSES[failure]) if failure else _octets(case["Expected"])
                run = _calling(precompile, name, _octets(case["Input"]))
                yield Case(f"{file}/{case['Name']}", curve, run, [answer])


def _numbers(point):
    return tuple(int(number, 16) for axis in "xy" for number in point[axis].split(","))


def _hashes(folder):
    for group in (1, 2):
        suite = load(folder / f"rfc9380/BLS12381G{group}_XMD_SHA-256_SSWU_RO_.json")
        for n, case in enumerate(suite["vectors"]):
            run = _calling(hash_on_core, group, case["msg"].encode(), suite["dst"].encode())
            yield Case(f"rfc9380/G{group}/{n}", BLS, run, [_numbers(case["P"])])
    # Ethereum's cases have the RFC's tag for G2.
    for name, case in load(folder / "eth_bls/hash_to_G2.json").items():
        run = _calling(hash_on_core, 2, case["input"]["msg"].encode(), suite["dst"].encode())
        yield Case(name, BLS, run, [_numbers(case["output"])])


_BLS_METHODS = {
    "sign": lambda bls, privkey, message: bls.sign(int.from_bytes(privkey), message),
    "aggregate": lambda bls, signatures: bls.aggregate(signatures),
    "verify": lambda bls, pubkey, **rest: bls.verify(pubkey, **rest),
    "aggregate_verify": lambda bls, pubkeys, **rest: bls.aggregate_verify(pubkeys, **rest),
    "fast_aggregate_verify": lambda bls, pubkeys, **rest: bls.fast_aggregate_verify(pubkeys, **rest),
    "batch_verify": lambda bls, pubkeys, **rest: bls.batch_verify(pubkeys, **rest),
}


def _signatures(folder):
    for operation, method in _BLS_METHODS.items():
        for name, case in load(folder / "eth_bls" / f"{operation}.json").items():
            fields = case["input"] if isinstance(case["input"], dict) else {"signatures": case["input"]}
            arguments, output = {field: _octets(value) for field, value in fields.items()}, case["output"]
            # These files do not tell a wrong signature from a malformed one.
            answers = {True: [True], False: [False, Refused()], None: [Refused()]}.get(output) or [
                _octets(output)
            ]
            yield Case(name, BLS, lambda d, m=method, a=arguments: m(Bls(d), **a), answers)
    for group in (1, 2):
        for name, case in load(folder / "eth_bls" / f"deserialization_G{group}.json").items():
            [data] = _octets(list(case["input"].values()))
            answer = flat(POINTS[group].from_compressed_bytes(data)) if case["output"] else Refused()
            yield Case(f"G{group}/{name}", BLS, _calling(decompress, group, data), [answer])


def _beacons(folder):
    for network in load(folder / "drand/beacons.json")["networks"]:
        for beacon in network["beacons"]:
            key_group = 3 - int(network["signature_group"][1])
            traits = key_group, network["dst"].encode(), "previous_signature" in beacon
            [scheme] = [name for name in DRAND_SCHEMES if DRAND_SCHEMES[name] == traits]
            chain = {"public_key": network["public_key"], "schemeID": scheme}
            for number in (beacon["round"], beacon["round"] + 1):
                run = _calling(verify_drand, beacon | {"round": number}, chain)
                yield Case(f"{network['name']}/{number}", BLS, run, [number == beacon["round"]])


def _groth16(folder):
    for name, curve in (("bn128", BN), ("bls12381", BLS)):
        files = ("verification_key", "public", "proof")
        key, public, proof = (load(folder / "groth16" / name / f"{file}.json") for file in files)
        is_test_key = key["vk_gamma_2"] == key["vk_delta_2"]
        for label, inputs in (("given", public), ("changed", [int(public[0]) + 1])):
            run = _calling(partial(verify_groth16, allow_test_key=is_test_key), key, inputs, proof)
            yield Case(f"groth16/{name}/{label}", curve, run, [inputs == public])
        if is_test_key:
            run = _calling(verify_groth16, key, public, proof)
            yield Case(f"groth16/{name}/default", curve, run, [Refused("anyone can forge")])


def _kzg(folder):
    [call] = load(folder / "kzg/pointEvaluation.json")
    run = _calling(precompile, "point-evaluation", _octets(call["Input"]))
    yield Case(call["Name"], BLS, run, [_octets(call["Expected"])])
    for name, case in load(folder / "kzg/verify_kzg_proof.json").items():
        fields = _octets([case["input"][field] for field in ("commitment", "z", "y", "proof")])
        answer = Refused() if case["output"] is None else case["output"]
        yield Case(name, BLS, _calling(verify_kzg, *fields), [answer])


def _pairings(folder):
    draft = load(folder / "ietf_pairing/bls12_381.json")
    P, Q = ([int(n, 16) for n in point] for point in (draft["P"].values(), draft["Q"]["x"] + draft["Q"]["y"]))
    # The draft lists the even powers of w, then the odd ones.
    value = tuple(int(draft["e"][2 * slot + half], 16) for slot in (0, 3, 1, 4, 2, 5) for half in (0, 1))
    yield Case("ietf", BLS, lambda driver: driver.pairing(P, Q), [value])
    for k, cube in enumerate(load(folder / "gt_cubed/bls12_381_kilic.json")["gt"], start=1):
        # kilic's bytes are those of arkworks, backwards.
        yield Case(f"kilic/{k}", BLS, _calling(_cubed_pairing, k), [_octets(cube)[::-1]])


def _cubed_pairing(driver, k):
    return Arkworks(driver).export_gt(driver.pairing(multiple(BLS, 1, k), multiple(BLS, 2, k)).value)
