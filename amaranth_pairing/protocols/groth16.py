"""Groth16 proofs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from amaranth_pairing._fields import Document
from amaranth_pairing.errors import InputError
from amaranth_pairing.host import Result
from amaranth_pairing.host.jobs import accepted
from amaranth_pairing.host.operations import Operations

from .groth16_batches import Batches
from .groth16_files import Claim, Key, read_claim, read_key, sort_documents
from .groth16_key import PreparedKey
from .session import Session, Verdict
from .streams import Outcome, in_batches, parts_of, read_each

# A list, or gnark's public witness.
Public = Sequence[int | str] | Mapping[str, object]
Json = Mapping[str, object]

# A batch has at least so many proofs, and so many for each lane, to spread the cost of its equation.
_BATCH_PROOFS, _BATCH_STARTS = 128, 16
_PUBLIC, _PROOF = "the public inputs", "the proof"


def verify_groth16(
    driver: Operations, key: Json, public: Public, proof: Json, *, allow_test_key: bool = False
) -> Verdict:
    """Whether a proof holds, from the parsed JSON of the three files that snarkjs or gnark writes.

    The core must be for the key's curve, BN254 or BLS12-381. Each document may come from either tool:

    - From snarkjs, a point is ``[x, y, 1]`` or ``[x, y]``. Infinity is ``[0, 1, 0]``, or has zeros for x and
      y. ``vk_alphabeta_12`` is not read. Solidity call data is refused.
    - From gnark, give the key and the proof as ``json.Marshal`` writes them, and the public witness from its
      ``ToJSON`` or as a list. A witness's values count in the order of the file. The key's points determine
      the curve. A key or a proof with commitments is refused.

    Parameters
    ----------
    allow_test_key
        Accept a key that shows how to forge a proof (see docs/protocols.md). The verdict then proves nothing.

    Raises
    ------
    InputError
        A document is malformed, a point is outside its group, a public input is r or more, or the key shows
        how to forge a proof.
    """
    documents = [Document("the key", key), Document(_PUBLIC, public), Document(_PROOF, proof)]
    return verify_claim(driver, *read_documents(documents), allow_test_key=allow_test_key)


class Groth16:
    """A verification key that is validated and prepared once, for any number of proofs.

    The arguments and the errors are those of `verify_groth16`.
    """

    def __init__(self, driver: Operations, key: Json | Key, *, allow_test_key: bool = False) -> None:
        self._key = key if isinstance(key, Key) else read_key(Document("the key", key))
        self._session = Session(driver, "this key", self._key.curve)
        self._prepared = PreparedKey(self._session, self._key, allow_test_key=allow_test_key)

    def verify(self, public: Public, proof: Json) -> Verdict:
        """Whether the proof holds for these public inputs."""
        began = self._session.cycles
        [outcome] = self._prepared.check_each([self._claim((public, proof))])
        return Result(accepted(outcome).value, self._session.cycles - began)

    def verify_many(self, items: Iterable[tuple[Public, Json] | InputError]) -> Iterator[Outcome]:
        """`verify` for each (public inputs, proof), as in `Bls.verify_many`, with one equation per batch.

        A batch has at least 128 proofs, and 16 per lane. Each proof is validated and gets a fresh 128-bit
        weight from the operating system. If the equation fails, halves of the batch are tried, and the
        remaining proofs are checked singly. The equations may take 85% of the time of single checks, so no
        stream costs twice as much as those.

        A batch is checked singly if it is too short to gain, or if over a sixteenth of the previous one was
        invalid.
        """
        width = self._session.driver.width
        size = width * max(_BATCH_STARTS, -(-_BATCH_PROOFS // width))
        return in_batches(read_each(items, self._claim), size, Batches(self._prepared).check)

    def _claim(self, item: tuple[Public, Json]) -> Claim:
        public, proof = parts_of(item, "public inputs", "a proof")
        return read_claim(self._key, Document(_PUBLIC, public), Document(_PROOF, proof))


def read_documents(documents: Sequence[Document]) -> tuple[Key, Claim]:
    """From the three files, in any order."""
    key_document, public, proof = sort_documents(documents)
    key = read_key(key_document)
    return key, read_claim(key, public, proof)


def verify_claim(driver: Operations, key: Key, claim: Claim, *, allow_test_key: bool) -> Verdict:
    session = Session(driver, "this proof", key.curve)
    [outcome] = PreparedKey(session, key, allow_test_key=allow_test_key).check_each([claim])
    return session.result(accepted(outcome).value)
