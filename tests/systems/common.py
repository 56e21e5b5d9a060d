"""The manual's numbers, typed in again, and what the tests of whole systems share."""

import json
import re
from pathlib import Path

from tests.known import TOY_CURVE, known_cases

ROOT = Path(__file__).parents[2]
MAGIC, VERSION, IDENTITY_LOW, IDENTITY_HIGH, CONTROL, STATUS, FAULTS, CYCLES, SCRATCH = range(9)
PROGRAM, EVENTS, IRQ_ENABLE = 10, 13, 14
START, ABORT = 0x100, 0x400
DONE, REFUSED, SEGMENT_WANTED, ABORTED, REJECTED, BAD_ACCESS = 1, 2, 4, 8, 16, 32
PAIR = 0x50414952
WAIT = 3 << 28


def slot(number):
    return 0x4000 + 64 * number


def write(address, *words):
    return [1 << 28 | len(words) << 16 | address, *words]


def read(address, count=1):
    return [2 << 28 | count << 16 | address]


def pairing_case(number=1, curve=TOY_CURVE):
    """The operands of the entry point `pairing`, and PARI's value."""
    P, Q, value = known_cases(curve)[number]
    return [*P, 0, *Q, 0], list(value)


def exported_entry(folder, name):
    """Its number, and the word addresses of its operands and its results."""
    [path] = Path(folder).glob("*_registers.json")
    [entry] = [entry for entry in json.loads(path.read_text())["entries"] if entry["name"] == name]
    return entry["number"], *(
        [slot(n) for n in entry[key].values()] for key in ("operand_slots", "result_slots")
    )


def code_on(page, heading, language):
    """The one block in that language between the heading and the next."""
    text = (ROOT / "docs" / page).read_text()
    section = re.split(r"\n##+ ", text.partition(f"## {heading}\n")[2])[0]
    [code] = re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)
    return code
