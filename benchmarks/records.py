"""The JSON files that hold the measurements, and their types."""

import json
from pathlib import Path
from typing import NamedTuple, TypedDict

from amaranth_pairing._files import replace_file

PERFORMANCE = Path(__file__).with_name("performance.json")
OPERATIONS = Path(__file__).with_name("operations.json")
BUILDS = Path(__file__).with_name("builds.json")


class Options(TypedDict):
    multiplier: str
    dsp_budget: int
    entries: str


class Row(TypedDict):
    """One design's measurements. `entries` has the compiler's count for each entry point.

    `cores` is the size of an array, whose cycles are those of one core.
    """

    core: str
    curve: str
    target: str
    options: Options | None
    cores: int | None
    board: str | None
    lanes: int
    cycles: int
    validated: int | None
    floor: int
    dsps: int
    luts: int
    ffs: int
    brams: int
    logic_ns: float | None
    fmax_mhz: float | None
    device: str | None
    seed: int | None
    tools: dict[str, str]
    entries: dict[str, int]


class Timed(TypedDict):
    library: str
    rate: int


class Performance(TypedDict):
    """All of performance.json. `software` is by curve, but for "bls": the verification of a signature."""

    processor: str
    tools: dict[str, str]
    software: dict[str, Timed]
    rows: list[Row]
    verifiers: list[Row]


class Calls(TypedDict):
    """The cycles of calls on one core, by their label on the page."""

    core: str
    curve: str
    target: str
    cycles: dict[str, int]


class Units(TypedDict):
    """The compiler's count for a trusted pairing on the programmable core with these units."""

    multipliers: int
    adders: int
    cycles: int


class Operations(TypedDict):
    """All of operations.json."""

    groups: list[Calls]
    verifications: list[Calls]
    programmable: list[Units]


class Built(TypedDict):
    """What a build gave. `fmax_mhz` is None if it ended in a netlist."""

    luts: int
    ffs: int
    dsps: int
    brams: int
    fmax_mhz: float | None
    tools: dict[str, str]


class Build(TypedDict):
    """An entry of builds.json. `mhz` is the example's clock, and `built` is None until it is measured."""

    example: str
    board: str
    mhz: float
    built: Built | None


class Records(NamedTuple):
    performance: Performance
    operations: Operations
    builds: list[Build]


def read_records() -> Records:
    return Records(*(json.loads(path.read_text("utf-8")) for path in (PERFORMANCE, OPERATIONS, BUILDS)))


def write_record(path: Path, record: Performance | Operations | list[Build]) -> None:
    replace_file(path, (json.dumps(record, indent=1) + "\n").encode())
