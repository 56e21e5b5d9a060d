"""The three JSON files of a Groth16 proof, as snarkjs or gnark writes them.

    key_document, public, proof = sort_documents(documents)
    key = read_key(key_document)
    claim = read_claim(key, public, proof)

The points that come out are not validated: that is the core's work.

documents       telling the files apart, and the checks between them
snarkjs, gnark  each tool's fields, points and numbers
common          what is read, whichever tool wrote it
"""

from .common import Claim, Key, Located
from .documents import read_claim, read_key, sort_documents

__all__ = ["Claim", "Key", "Located", "read_claim", "read_key", "sort_documents"]
