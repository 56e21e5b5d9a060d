"""The exported C driver, through ctypes."""

import ctypes
import subprocess
from unittest import mock

from amaranth_pairing.bus import AxiCore
from amaranth_pairing.flow import export
from amaranth_pairing.flow.exports import files
from tests.bus.stand_in import AdderCore
from tests.systems import common as c

STRICT = ["cc", "-std=c99", "-Wall", "-Wextra", "-Wconversion", "-pedantic", "-Werror"]
OK, REFUSED, BAD_ARGUMENT, WRONG_HARDWARE, BUSY, TIMEOUT, INTERRUPTED, WRONG_ANSWER = range(8)
INVALID, HASH_FAILED = 8, 9
U32 = ctypes.c_uint32
READER = ctypes.CFUNCTYPE(U32, ctypes.c_void_p, U32)
WRITER = ctypes.CFUNCTYPE(None, ctypes.c_void_p, U32, U32)
RANDOM = ctypes.CFUNCTYPE(U32, ctypes.c_void_p)


class Part(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("length", ctypes.c_size_t))


HASHER = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_void_p, ctypes.POINTER(Part), ctypes.c_size_t, ctypes.c_void_p
)


def words_of(numbers, count):
    return [number >> 32 * n & 0xFFFFFFFF for number in numbers for n in range(count)]


def export_driver(core, folder, known=None):
    """The export `t`, but for its Verilog, which takes most of the time."""
    with mock.patch.multiple(files, top_component=lambda *_: AxiCore(AdderCore()), to_verilog=lambda *_: ""):
        export(core, folder, known, name="t")


class CDriver:
    """The driver of an export, with a simulated core's register bus behind it."""

    def __init__(self, core, known, folder, bus):
        export_driver(core, folder, known)
        subprocess.run([*STRICT, "-shared", "-fPIC", "t.c", "-o", "t.so"], cwd=folder, check=True)
        self.library, self.bus, self.count = ctypes.CDLL(str(folder / "t.so")), bus, core.info.operand_words
        self.library.t_fault_text.restype = ctypes.c_char_p
        pointers = [(name, ctypes.c_void_p) for name in ("read", "write", "context")]
        hashing = [("sha256", HASHER), ("sha256_context", ctypes.c_void_p)]
        fields = [
            *pointers,
            ("random", RANDOM),
            ("random_context", ctypes.c_void_p),
            *(hashing if hasattr(self.library, "t_expand_message") else []),
            ("faults", U32 * core.info.lanes),
            ("cycles", U32),
        ]
        self.device = type("Device", (ctypes.Structure,), {"_fields_": [*fields, ("own", U32 * 4)]})()
        self.callbacks = READER(self._read), WRITER(lambda _, offset, word: bus.write(offset // 4, [word]))
        self.opened = self("open_with", *self.callbacks, None)

    def _read(self, _, offset):
        if offset == 4 * c.STATUS and self.patient:
            self.bus.pause(10_000)
        return self.bus.read(offset // 4, 1)[0]

    patient = True

    def __call__(self, function, *arguments):
        return getattr(self.library, f"t_{function}")(ctypes.byref(self.device), *arguments)

    def array(self, numbers):
        return (U32 * (len(numbers) * self.count))(*words_of(numbers, self.count))

    def finish(self, count):
        words = (U32 * (count * self.count))()
        status, data, size = self("finish", words), bytes(words), 4 * self.count
        return status, [int.from_bytes(data[n : n + size], "little") for n in range(0, len(data), size)]

    def send(self, function, *arguments):
        """The reply to a packet, carried out as the manual says."""
        write, size = getattr(self.library, f"t_{function}_packet"), ctypes.c_size_t
        packet = (U32 * write(*arguments, None, size(0)))()
        assert write(*arguments, packet, size(len(packet))) == len(packet)
        words, reply = iter(packet), []
        for command in words:
            address, count = command & 0xFFFF, command >> 16 & 0xFFF
            if command >> 28 == 1:
                self.bus.write(address, [next(words) for _ in range(count)])
            elif command >> 28 == 2:
                reply += self.bus.read(address, count)
            else:
                self.bus.pause(100_000)
                while self.bus.read(c.STATUS, 1)[0] & 0b1001 == 1:  # busy, and wants no segment
                    self.bus.pause(100_000)
        return reply + self.bus.read(c.EVENTS, 1)

    def by_packet(self, number, operands):
        reply = self.send("case", number, self.array(operands))
        return self.library.t_check_reply(
            number, (U32 * len(reply))(*reply), ctypes.c_size_t(len(reply))
        ), reply[0]

    def run(self, number, operands, results, cases=1):
        assert self("start", number, self.array(operands), cases) == OK
        return self.finish(results)
