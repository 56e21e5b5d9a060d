"""Files that open, and files that are refused with their real cause, in every reader."""

import base64
import json
import subprocess
import sys
import tempfile

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.x448 import X448PrivateKey

from amaranth_pairing import InputError
from amaranth_pairing._fields import read_hex, read_integer, read_octets
from amaranth_pairing._text import decode_text
from amaranth_pairing.cli import main
from amaranth_pairing.cli.cases import read_bytes, read_cases, read_point
from amaranth_pairing.cli.files import read_document, read_plain_text
from amaranth_pairing.cli.modulus import read_modulus
from amaranth_pairing.curves.curve_file import read_curve

RAW = bytes(range(100, 156))
KEY = X448PrivateKey.from_private_bytes(RAW)
PEM, DER = (
    KEY.private_bytes(encoding, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    for encoding in (serialization.Encoding.PEM, serialization.Encoding.DER)
)
PUBLIC_DER = KEY.public_key().public_bytes(
    serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
)
# As `openssl pkey -text` prints it.
PRINTED = "    " + ":\n    ".join(RAW[n : n + 15].hex(":") for n in range(0, len(RAW), 15)) + "\n"
CASE = '{"P": [1, "0x2"]}'
READERS = {read_cases: CASE, read_document: CASE, read_curve: 'family = "BN"\nseed = -41\n'}


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        path = tmp_path / "in.txt"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return saved


def with_note(note):
    return f'{{"note": {note}, "P": [1, "0x2"]}}'


OPENING = {
    **{name: CASE.encode(name) for name in ("utf-32", "utf-32-le", "utf-32-be")},
    "UTF-16, big-endian, with a mark": f"\ufeff{CASE}".encode("utf-16-be"),
    "two marks": f"\ufeff\ufeff{CASE}",
    "old Mac line ends": f"\r{CASE}\r".replace(" ", "\r"),
    "bytes that are no UTF-8": with_note('"\xff\xfe"').encode("latin-1"),
    "half a surrogate pair": with_note('"\\ud800"'),
    "an escaped NUL": with_note('"\\u0000"'),
    "a long number": with_note("9" * 5000),
    "floats": with_note("[NaN, -Infinity, 1e999]"),
    "a repeated key that nobody reads": with_note('{"a": 1, "a": 2}'),
    "200 levels": with_note("[" * 199 + "]" * 199),
    "a certificate in a note": with_note('"-----BEGIN CERTIFICATE-----"'),
}


@pytest.mark.parametrize("form", OPENING)
def test_files_that_open(saved, form):
    path = saved(OPENING[form])
    for case in (*read_cases(path), read_document(path).content):
        assert read_point(case, "P", ("x", "y")) == (1, 2)


@pytest.mark.parametrize("reader", [*READERS, read_plain_text])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("tail", ["\0", "\n" + "\0" * 999, "\0\0\r\n"], ids=["one", "many", "line end"])
def test_trailing_nul_bytes_are_named(saved, reader, encoding, tail):
    with pytest.raises(InputError, match=r"in\.txt: it ends with NUL bytes"):
        reader(saved((READERS.get(reader, "00ff") + tail).encode(encoding)))


@pytest.mark.parametrize("reader", [read_cases, read_document])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (PEM, "PEM form; give the raw bytes"),
        (b'{"k": "' + PEM + b'"}', "PEM form; give the raw bytes"),
        (DER, "DER form; give the raw bytes"),
        (PUBLIC_DER, "DER form; give the raw bytes"),
        (b"zkey\1\0\0\0\n\0\0\0\1", "NUL byte in line 1, so it is binary"),
        (bytes(64), "NUL byte in line 1"),
    ],
    ids=["PEM", "pasted PEM", "DER", "public DER", "zkey", "zeros"],
)
def test_files_of_another_kind_are_named(saved, reader, content, cause):
    with pytest.raises(InputError, match=cause):
        reader(saved(content))


@pytest.mark.parametrize("text", [RAW.hex(":"), RAW.hex(":").upper(), PRINTED, PRINTED.replace("\n", "\r\n")])
def test_bytes_as_openssl_prints_them(text):
    assert read_hex("it", text) == read_bytes({"k": text}, "k", 56) == RAW


def test_a_number_as_openssl_prints_it():
    assert read_integer("k", PRINTED) == int(RAW.hex(), 16)
    assert read_modulus("00:ff:\n    f1") == 65521


def test_no_hex_text_is_taken_for_der():
    for text in (start + "0" * length for start in ("0x", "00", "01", "0a") for length in range(130)):
        assert decode_text(text.encode()) == text


@pytest.mark.parametrize("text", ["a:b", "aa:b:cc:d", "aab:b", "aa::bb", ":aa"])
def test_a_colon_follows_a_whole_byte(text):
    with pytest.raises(InputError, match=r"odd number|':'"):
        read_hex("it", text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (PEM.decode(), "PEM form"),
        (base64.b64encode(DER).decode(), "base64 of a key in PEM or DER form"),
        (DER.hex(), "DER form"),
        (PUBLIC_DER.hex(":"), "DER form"),
    ],
    ids=["PEM", "base64", "DER", "public DER"],
)
def test_a_wrapped_key_in_a_field_is_named_and_not_quoted(text, cause):
    for read in (lambda: read_bytes({"k": text}, "k", 56), lambda: read_octets("k", read_hex("k", text), 48)):
        with pytest.raises(InputError, match=f"^k is .*{cause}; give the raw bytes") as refusal:
            read()
        assert text[40:48] not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "cause"), [(PRINTED + ":f", "neither 0x hex"), (PEM.decode(), "a key in PEM")]
)
def test_a_key_in_the_place_of_a_number_is_named(text, cause):
    with pytest.raises(InputError, match=f"^k is {cause}"):
        read_integer("k", text)


@pytest.mark.parametrize(
    "arguments",
    [
        ["x448", json.dumps({"k": RAW.hex()})],
        ["x448", PRINTED],
        ["x448", PEM.decode()],
        ["x448", f"--k={RAW.hex()}"],
        ["g1-mul", str(int.from_bytes(RAW))],
        [RAW.hex()],
    ],
    ids=["JSON", "printed", "PEM", "option", "decimal", "operation"],
)
def test_a_key_given_as_an_argument_is_not_repeated(arguments, capsys):
    assert main(["run", *arguments]) == 2
    reason = capsys.readouterr().err
    assert "[hidden]" in reason and arguments[-1][-40:-30] not in reason


def test_keys_go_into_no_temporary_file(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    cases = [{"k": RAW.hex(), "u": RAW.hex()}] * 5000
    assert read_cases(saved(json.dumps(cases))) == cases


def test_a_curve_file_with_an_endless_dotted_key(saved):
    with pytest.raises(InputError, match="more than 500 dots"):
        read_curve(saved("a." * 30_000 + "a = 1"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on address space")
@pytest.mark.parametrize(
    ("producer", "cause"),
    [
        ("yes", "larger than 256 MiB"),
        ("(echo [; yes 1, | head -c 30000000; echo 1])", "more than 8,388,608 values"),
        ("(echo [; yes '{\"a\":1},' | head -n 4000000; echo 1])", "too large for this computer's memory"),
    ],
    ids=["endless", "values", "memory"],
)
def test_oversized_input_is_refused_in_bounded_memory(producer, cause):
    line = f'ulimit -v {512 << 10}; {producer} | "$0" -m amaranth_pairing run pairing -'
    done = subprocess.run(["sh", "-c", line, sys.executable], text=True, capture_output=True)
    assert (done.returncode, cause in done.stderr) == (3, True), done.stderr
