"""`amaranth-pairing verify`: does a signature or a proof hold?"""

import argparse
import functools
import os
import sys
from collections.abc import Callable, Iterator
from typing import cast

from amaranth_pairing._fields import Document, naming, read_hex, read_member, read_object
from amaranth_pairing.bus.streams.array import MAX_CORES
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.formulas.entries.selection import how_to_add
from amaranth_pairing.host.operations import Operations
from amaranth_pairing.protocols import Bls, Groth16, verify_kzg, verify_kzg_many
from amaranth_pairing.protocols.bls import VERIFYING_ENTRIES, Signed
from amaranth_pairing.protocols.checks import Check, run_checks
from amaranth_pairing.protocols.compressed import CURVE, group_of
from amaranth_pairing.protocols.drand import Chain
from amaranth_pairing.protocols.groth16 import Json, Public, read_documents, verify_claim
from amaranth_pairing.protocols.groth16_files import read_key
from amaranth_pairing.protocols.kzg import Opening
from amaranth_pairing.protocols.session import Session, Verdict
from amaranth_pairing.protocols.streams import Outcome, read_each

from ..files import read_document
from ..many import Items, verify_many
from ..options import ArgumentParser, Subparsers
from ..protocol_options import add_protocol_options, driver_for

_OUTCOMES = """\
Prints valid (exit status 0) or invalid (1). Malformed input is refused (3), and standard error names the
field and the cause. The arithmetic runs on simulated RTL, or on a board with --port. Standard error gets the
cycles, summed over all starts of the core.
"""
_MANY_HELP = """\
check many items in place of one, with {item} as JSON on each line; - is standard input. Each item gets a
line: valid, invalid, or refused with the cause. The exit status is 3 if any was refused, and else 1 if any
is invalid
"""
# By the group of the key.
_BLS_NEEDS = {1: "bls", 2: "bls-g1"}
_BLS_FIELDS = ("pubkey", "message", "signature")
_UNPROVEN = (
    "several keys sign one message, so one of them could be made to cancel the others; give each key's proof "
    "of possession with --possession, or --keys-proven if those have been checked before"
)
_KZG_FIELDS = {
    "commitment": "the commitment to the polynomial: a compressed point of G1, 48 bytes",
    "z": "where the polynomial is evaluated: 32 bytes, big-endian",
    "y": "its value there: 32 bytes, big-endian",
    "proof": "the proof of that value: a compressed point of G1, 48 bytes",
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
    parser = subparsers.add_parser(
        "verify",
        help="check a signature or a proof",
        description=f"Check a signature or a proof. {_OUTCOMES}",
    )
    kinds = parser.add_subparsers(title="protocols", dest="protocol", required=True)

    def add(
        name: str, handler: Callable[[argparse.Namespace], int], subject: str, item: str
    ) -> ArgumentParser:
        kind = kinds.add_parser(name, help=subject, description=f"Check {subject}. {_OUTCOMES}")
        kind.set_defaults(handler=handler)
        kind.add_argument("--many", metavar="FILE", action=_Once, help=_MANY_HELP.format(item=item))
        array = "with --many, simulate an array of N cores. The cycles are then its time, with transfers"
        kind.add_argument("--cores", metavar="N", type=int, choices=range(1, MAX_CORES + 1), help=array)
        return kind

    bls = add("bls", _bls, "a BLS signature on BLS12-381, single or aggregate", _braced(*_BLS_FIELDS))
    repeated = functools.partial(bls.add_argument, metavar="HEX", action="append")
    repeated(
        "--pubkey", help="the public key: a point of G1 or G2, compressed or not. Repeat it for an aggregate"
    )
    repeated("--message", help="the message: one for each key, or one that all keys signed")
    repeated("--signature", action=_Once, help="the signature: a point of the group that the key is not in")
    bls.add_argument(
        "--possession",
        metavar="HEX",
        action="append",
        default=[],
        help="a proof of possession, once for each --pubkey and in their order. Several keys on one message "
        "need these or --keys-proven. If one does not hold, the answer is invalid, and standard error "
        "names it",
    )
    bls.add_argument(
        "--keys-proven",
        action="store_true",
        help="state that each key's proof of possession was checked before, as when it was registered",
    )
    bls.add_argument(
        "--dst",
        metavar="TEXT",
        action=_Once,
        help="the ciphersuite's domain separation tag (default: Ethereum's, "
        "``BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_``, with G1 for G2 if signatures are in G1)",
    )

    drand = add("drand", _drand, "a drand beacon", "a beacon")
    drand.intermixed = True
    drand.add_argument("beacon", metavar="beacon.json", nargs="?", help="what a node serves for one round")
    drand.add_argument(
        "--chain",
        metavar="info.json",
        action=_Once,
        required=True,
        help="what a node serves for its chain: the key and the scheme",
    )
    drand.add_argument(
        "--chain-hash",
        metavar="HEX",
        action=_Once,
        help="refuse any chain but the one with this hash. Give it if you do not trust the node",
    )

    groth16 = add("groth16", _groth16, "a Groth16 proof from snarkjs or gnark", _braced("proof", "public"))
    groth16.intermixed = True
    groth16.add_argument(
        "files",
        metavar="FILE",
        nargs="+",
        help="verification_key.json, public.json and proof.json, in any order; with --many, the key alone",
    )
    groth16.add_argument(
        "--allow-test-key",
        action="store_true",
        help="accept a key under which anyone can forge a proof, such as one whose gamma equals its delta. "
        "Then valid proves nothing",
    )

    kzg = add("kzg", _kzg, "a point proof of EIP-4844, with the mainnet setup", _braced(*_KZG_FIELDS))
    for name, meaning in _KZG_FIELDS.items():
        kzg.add_argument(f"--{name}", metavar="HEX", action=_Once, help=meaning)

    for kind in (bls, drand, groth16, kzg):
        add_protocol_options(kind)


def _braced(*fields: str) -> str:
    return "{" + ", ".join(f'"{field}"' for field in fields) + "}"


def _is_many(options: argparse.Namespace, needed: dict[str, object], optional: tuple[str, ...] = ()) -> bool:
    """Whether --many takes the place of one item's arguments, which `needed` has by their spelling."""
    if options.many is None:
        if options.cores is not None:
            raise UsageError("--cores needs --many")
        if missing := [name for name, value in needed.items() if value is None]:
            raise UsageError(f"the following arguments are required: {', '.join(missing)}; or give --many")
        return False
    if given := [*(name for name, value in needed.items() if value is not None), *optional]:
        raise UsageError(f"{given[0]} does not go with --many")
    return True


def _bls(options: argparse.Namespace) -> int:
    dst = None if options.dst is None else os.fsencode(options.dst)
    for_aggregates = ("--possession",) * bool(options.possession) + ("--keys-proven",) * options.keys_proven
    if _is_many(options, {f"--{name}": getattr(options, name) for name in _BLS_FIELDS}, for_aggregates):
        return verify_many(options, CURVE, ("bls",), functools.partial(_many_signatures, dst=dst))
    keys, messages = _read_repeated("--pubkey", options.pubkey), _read_repeated("--message", options.message)
    signature = read_hex("--signature", options.signature)
    key_group = group_of("--pubkey", keys[0])
    proofs = _read_repeated("--possession", options.possession)
    one_message = len(keys) > len(messages) == 1
    if proofs and len(proofs) != len(keys):
        counts = f"there are {len(proofs)} for {len(keys)}"
        raise InputError(f"each --pubkey needs one --possession, and {counts}")
    if (one_message or len(set(messages)) < len(messages)) and not (proofs or options.keys_proven):
        raise InputError(_UNPROVEN)

    with driver_for(options, CURVE, (_BLS_NEEDS[key_group] if len(keys) == 1 else "bls-all",)) as driver:
        bls = Bls(driver, key_group=key_group, dst=dst)
        if one_message:
            verdicts = [bls.fast_aggregate_verify(keys, messages[0], signature)]
        else:
            verdicts = [bls.aggregate_verify(keys, messages, signature)]
        verdicts += [_possession(bls, n, keys[n - 1], proof) for n, proof in enumerate(proofs, start=1)]
    return _answer(all(verdicts))


def _many_signatures(driver: Operations, items: Items, dst: bytes | None) -> Iterator[Outcome]:
    """Each item's key tells its group."""
    schemes = {group: Bls(driver, key_group=group, dst=dst) for group in VERIFYING_ENTRIES}
    built_in = {entry.name for entry in driver.core.info.entries}
    if built_in.isdisjoint(VERIFYING_ENTRIES.values()):
        driver.core.info.entry(VERIFYING_ENTRIES[1])  # raises the usual error

    def check_of(item: object) -> Check:
        signed = cast(Signed, _hex_members(item, *_BLS_FIELDS))
        group = group_of("pubkey", signed[0])
        if (entry := VERIFYING_ENTRIES[group]) not in built_in:
            raise InputError(f"pubkey is in G{group}, and this core has no {entry}{how_to_add(entry)}")
        return schemes[group].check_of(signed)

    return run_checks(Session(driver, "a BLS signature", CURVE), read_each(items, check_of))


def _possession(bls: Bls, number: int, key: bytes, proof: bytes) -> Verdict:
    with naming(f"--possession {number}"):
        verdict = bls.verify_possession(key, proof)
    if not verdict:
        print(f"--possession {number} is no proof of possession for --pubkey {number}", file=sys.stderr)
    return verdict


def _drand(options: argparse.Namespace) -> int:
    is_many = _is_many(options, {"beacon.json": options.beacon})
    _check_sources([options.beacon, options.chain, options.many])
    beacon = None if is_many else read_document(options.beacon)
    pinned = None if options.chain_hash is None else read_hex("--chain-hash", options.chain_hash)
    chain = Chain(read_document(options.chain), pinned)
    needs = (_BLS_NEEDS[chain.key_group],)
    if beacon is None:
        return verify_many(options, chain.curve, needs, chain.verify_many)
    with driver_for(options, chain.curve, needs) as driver:
        verdict = chain.verify(driver, beacon)
    return _answer(verdict.value)


def _groth16(options: argparse.Namespace) -> int:
    files, allowed = options.files, options.allow_test_key
    is_many = _is_many(options, {})
    if len(files) != (1 if is_many else 3):
        wanted = "the key alone with --many" if is_many else "a key, public inputs and a proof"
        raise UsageError(f"give {wanted}, not {len(files)} file{'s' * (len(files) > 1)}")
    _check_sources([*files, options.many])
    documents = list(map(read_document, files))
    if is_many:
        return _many_proofs(options, *documents)
    key, claim = read_documents(documents)
    with driver_for(options, key.curve, ("groth16",)) as driver:
        verdict = verify_claim(driver, key, claim, allow_test_key=allowed)
    return _answer(verdict.value)


def _many_proofs(options: argparse.Namespace, key_document: Document) -> int:
    key = read_key(key_document)

    def outcomes(driver: Operations, items: Items) -> Iterator[Outcome]:
        claims = read_each(items, lambda item: cast(tuple[Public, Json], _members(item, "public", "proof")))
        return Groth16(driver, key, allow_test_key=options.allow_test_key).verify_many(claims)

    return verify_many(options, key.curve, ("groth16",), outcomes)


def _kzg(options: argparse.Namespace) -> int:
    texts = {f"--{name}": getattr(options, name) for name in _KZG_FIELDS}
    if _is_many(options, texts):
        return verify_many(options, CURVE, ("kzg",), _many_openings)
    fields = [read_hex(name, text) for name, text in texts.items()]
    with driver_for(options, CURVE, ("kzg",)) as driver:
        verdict = verify_kzg(driver, *fields)
    return _answer(verdict.value)


def _many_openings(driver: Operations, items: Items) -> Iterator[Outcome]:
    return verify_kzg_many(
        driver, read_each(items, lambda item: cast(Opening, _hex_members(item, *_KZG_FIELDS)))
    )


def _members(item: object, *fields: str) -> tuple[object, ...]:
    members = read_object("an item", item)
    return tuple(read_member(members, field) for field in fields)


def _hex_members(item: object, *fields: str) -> tuple[bytes, ...]:
    return tuple(map(read_hex, fields, _members(item, *fields)))


def _read_repeated(option: str, texts: list[str]) -> list[bytes]:
    return [read_hex(f"{option} {n}" if len(texts) > 1 else option, text) for n, text in enumerate(texts, 1)]


def _check_sources(paths: list[str | None]) -> None:
    if paths.count("-") > 1:
        raise UsageError("only one file can come from standard input")


def _answer(is_valid: bool) -> int:
    print("valid" if is_valid else "invalid")
    return 0 if is_valid else 1
