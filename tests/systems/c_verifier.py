"""The C driver's verifications through ctypes, and points in the bytes that they take."""

import ctypes
import hashlib
from types import SimpleNamespace

from tests.systems.c_driver import HASHER, INVALID, OK, REFUSED, U32, CDriver

BLS, BN = "bls12-381", "bn254"
ALLOW_TEST_KEY = 1
SIZE = ctypes.c_size_t


class Verdict(ctypes.Structure):
    _fields_ = (
        ("valid", ctypes.c_int),
        ("status", ctypes.c_int),
        ("subject", ctypes.c_char_p),
        ("reason", ctypes.c_char_p),
        ("cycles", ctypes.c_uint64),
    )


@HASHER
def sha256(_, parts, count, digest):
    state = hashlib.sha256()
    for part in parts[:count]:
        if not part.data:
            return 1
        state.update(ctypes.string_at(part.data, part.length))
    ctypes.memmove(digest, state.digest(), 32)
    return 0


def spans(*items):
    """A pointer and a length for each. A number stands for a null pointer with that length."""
    pairs = ((None, item) if isinstance(item, int) else (item, len(item)) for item in items)
    return [argument for data, length in pairs for argument in (data, SIZE(length))]


class CVerifier(CDriver):
    """Each verification gives True, False, the text of a refusal, or another status with its text."""

    def __init__(self, core, folder, bus):
        super().__init__(core, None, folder, bus)
        assert self.opened == OK
        self.device.sha256 = sha256

    def judge(self, function, *arguments):
        getattr(self.library, f"t_{function}").restype = Verdict
        self.verdict = verdict = self(function, *arguments)
        assert verdict.valid == (verdict.status == OK)
        text = f"{verdict.subject.decode()} {verdict.reason.decode()}"
        return {OK: True, INVALID: False, REFUSED: text}.get(verdict.status, (verdict.status, text))

    def bls(self, key, message, signature, tag=0, *, group=2):
        return self.judge(
            "bls_verify" if group == 2 else "bls_g1_verify", *spans(key, message, signature, tag)
        )

    def expand(self, message, tag, length):
        """The bytes or the status. It must write no further."""
        room = ctypes.create_string_buffer(length + 32)
        status = self("expand_message", *spans(message, tag), room, SIZE(length))
        assert not any(room.raw[length:])
        return room.raw[:length] if status == OK else status

    def kzg(self, commitment, z, y, proof):
        return self.judge("kzg_verify", *spans(commitment, z, y, proof))

    def prepare(self, data, flags=0, *, capacity=8, key=None):
        """The answer, and the key. The driver gets a copy of `data`, which is then overwritten."""
        key = key or SimpleNamespace(
            own=(ctypes.c_uint64 * 256)(), bases=(U32 * (3 * self.count * capacity))()
        )
        copy = (ctypes.c_char * len(data)).from_buffer_copy(data)
        answer = self.judge("groth16_prepare", key.own, key.bases, SIZE(capacity), *spans(copy), flags)
        ctypes.memset(copy, 0xFF, len(data))
        return answer, key

    def groth16(self, key, inputs, proof):
        return self.judge("groth16_verify", key.own, *spans(inputs, proof))


def uncompressed(curve, group, point):
    """As Zcash or EIP-197 has it."""
    size = 48 if curve == BLS else 32
    if point is None:
        return (b"\x40" if curve == BLS else b"\0") + bytes(2 * group * size - 1)
    return b"".join(point[n ^ (group - 1)].to_bytes(size) for n in range(2 * group))


def scalars(numbers):
    return b"".join(int(number).to_bytes(32) for number in numbers)
