"""`amaranth-pairing verify`: does a signature or a proof hold?"""

import argparse
import functools
import os
import sys
from collections.abc import Callable

from amaranth_pairing._fields import Document, naming, read_hex, read_octets
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.host import Driver, Result
from amaranth_pairing.protocols import Bls, verify_kzg
from amaranth_pairing.protocols.compressed import CURVE
from amaranth_pairing.protocols.drand import verify_documents
from amaranth_pairing.protocols.groth16 import read_claim, verify_claim
from amaranth_pairing.protocols.layout import FIELD_BYTES
from amaranth_pairing.protocols.session import Verdict

from ..files import read_document
from ..options import ArgumentParser, Subparsers
from ..protocol_options import add_protocol_options, compute

_OUTCOMES = """\
Prints valid (exit status 0) or invalid (1). Malformed input is refused (3). The arithmetic runs on
simulated RTL, or on a board with --port.
"""
_UNPROVEN = (
    "several keys sign one message, so one of them could be made to cancel the others; give each key's proof "
    "of possession with --possession, or --keys-proven if those have been checked before"
)
_KZG_FIELDS = {
    "commitment": "a compressed point of 48 bytes",
    "z": "where the polynomial is evaluated: 32 bytes, big-endian",
    "y": "its value there: 32 bytes, big-endian",
    "proof": "a compressed point of 48 bytes",
}


class _Once(argparse.Action):
    """argparse keeps the last of two, and `valid` would then say nothing about the first."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if getattr(namespace, self.dest) is not None:
            parser.error(f"{option_string} is given more than once")
        setattr(namespace, self.dest, values)


def add_parser(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("verify", help="check a signature or a proof", description=_OUTCOMES)
    kinds = parser.add_subparsers(title="protocols", dest="protocol", required=True)

    def add(name: str, handler: Callable[[argparse.Namespace], int], subject: str) -> ArgumentParser:
        kind = kinds.add_parser(name, help=subject, description=f"Check {subject}. {_OUTCOMES}")
        kind.set_defaults(handler=handler)
        return kind

    bls = add("bls", _bls, "a BLS signature on BLS12-381, single or aggregate")
    required = functools.partial(bls.add_argument, metavar="HEX", action="append", required=True)
    required("--pubkey", help="48 bytes in G1, or 96 in G2; repeat it for an aggregate")
    required("--message", help="one for each key, or one that all keys signed")
    required("--signature", action=_Once, help="a compressed point of the other group")
    bls.add_argument(
        "--possession",
        metavar="HEX",
        action="append",
        default=[],
        help="a proof of possession for each key, in their order; several keys on one message need them",
    )
    bls.add_argument(
        "--keys-proven", action="store_true", help="each key's proof of possession has been checked before"
    )
    bls.add_argument(
        "--dst", metavar="TEXT", action=_Once, help="the ciphersuite's tag (default: Ethereum's)"
    )

    drand = add("drand", _drand, "a drand beacon")
    drand.add_argument("beacon", metavar="beacon.json", help="what a node serves for one round")
    drand.add_argument(
        "--chain", metavar="info.json", action=_Once, required=True, help="the chain's key and scheme"
    )
    drand.add_argument(
        "--chain-hash", metavar="HEX", action=_Once, help="refuse any chain but the one with this hash"
    )

    groth16 = add("groth16", _groth16, "a Groth16 proof from snarkjs, on bn128 or bls12381")
    groth16.intermixed = True
    groth16.add_argument(
        "files",
        metavar="FILE",
        nargs=3,
        help="verification_key.json, public.json and proof.json, in any order",
    )
    groth16.add_argument(
        "--allow-test-key",
        action="store_true",
        help="accept a key under which anyone can forge a proof, such as one whose gamma equals its delta",
    )

    kzg = add("kzg", _kzg, "a point proof of EIP-4844, with the mainnet setup")
    for name, meaning in _KZG_FIELDS.items():
        kzg.add_argument(f"--{name}", metavar="HEX", action=_Once, required=True, help=meaning)

    for kind in (bls, drand, groth16, kzg):
        add_protocol_options(kind)


def _bls(options: argparse.Namespace) -> int:
    keys, messages = _read_each("--pubkey", options.pubkey), _read_each("--message", options.message)
    signature = read_hex("--signature", options.signature)
    key_group = len(read_octets("--pubkey", keys[0], FIELD_BYTES, 2 * FIELD_BYTES)) // FIELD_BYTES
    dst = None if options.dst is None else os.fsencode(options.dst)
    proofs = _read_each("--possession", options.possession)
    one_message = len(keys) > len(messages) == 1
    if proofs and len(proofs) != len(keys):
        counts = f"there are {len(proofs)} for {len(keys)}"
        raise InputError(f"each --pubkey needs one --possession, and {counts}")
    if (one_message or len(set(messages)) < len(messages)) and not (proofs or options.keys_proven):
        raise InputError(_UNPROVEN)

    def check(driver: Driver) -> Verdict:
        bls = Bls(driver, key_group=key_group, dst=dst)
        if one_message:
            verdicts = [bls.fast_aggregate_verify(keys, messages[0], signature)]
        else:
            verdicts = [bls.aggregate_verify(keys, messages, signature)]
        verdicts += [_possession(bls, n, keys[n - 1], proof) for n, proof in enumerate(proofs, start=1)]
        return Result(all(verdicts), sum(verdict.cycles for verdict in verdicts))

    return _answer(options, CURVE, check)


def _possession(bls: Bls, number: int, key: bytes, proof: bytes) -> Verdict:
    with naming(f"--possession {number}"):
        verdict = bls.verify_possession(key, proof)
    if not verdict:
        print(f"--possession {number} is no proof of possession for --pubkey {number}", file=sys.stderr)
    return verdict


def _drand(options: argparse.Namespace) -> int:
    beacon, chain = _read_documents([options.beacon, options.chain])
    pinned = None if options.chain_hash is None else read_hex("--chain-hash", options.chain_hash)
    return _answer(options, CURVE, lambda driver: verify_documents(driver, beacon, chain, pinned))


def _groth16(options: argparse.Namespace) -> int:
    claim, allowed = read_claim(_read_documents(options.files)), options.allow_test_key
    return _answer(options, claim.curve, lambda driver: verify_claim(driver, claim, allow_test_key=allowed))


def _kzg(options: argparse.Namespace) -> int:
    fields = [read_hex(f"--{name}", getattr(options, name)) for name in _KZG_FIELDS]
    return _answer(options, CURVE, lambda driver: verify_kzg(driver, *fields))


def _read_each(option: str, texts: list[str]) -> list[bytes]:
    return [read_hex(f"{option} {n}" if len(texts) > 1 else option, text) for n, text in enumerate(texts, 1)]


def _read_documents(paths: list[str]) -> list[Document]:
    if paths.count("-") > 1:
        raise UsageError("only one file can come from standard input")
    return [read_document(path) for path in paths]


def _answer(options: argparse.Namespace, curve: str, check: Callable[[Driver], Verdict]) -> int:
    needs = "bls" if options.protocol == "drand" else options.protocol
    valid = compute(options, curve, (needs,), check)
    print("valid" if valid else "invalid")
    return 0 if valid else 1
