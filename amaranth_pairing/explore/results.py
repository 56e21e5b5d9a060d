"""What a sweep has found so far. These fields are the stored format, so a change needs a version."""

from dataclasses import dataclass
from typing import Literal

Stage = Literal["estimated", "compiled", "synthesised"]


@dataclass(frozen=True)
class Estimate:
    """`cycles` and `floor` are for one operation, when the design works on `lanes` of them at once.

    `latency` is from start to result. `preset` names the core that has the same datapath.
    """

    cycles: int
    floor: int
    latency: int
    lanes: int
    luts: int
    dsps: int
    brams: int
    preset: str | None


@dataclass(frozen=True)
class Compiled:
    cycles: int
    floor: int
    latency: int


@dataclass(frozen=True)
class Synthesised:
    luts: int
    ffs: int
    dsps: int
    brams: int
    logic_ns: float | None
    yosys: str


@dataclass(frozen=True)
class Point:
    """A design, and each stage that it has been through. `refused` says why it can go no further."""

    design: str
    estimated: Estimate | None = None
    compiled: Compiled | None = None
    synthesised: Synthesised | None = None
    refused: str | None = None


@dataclass(frozen=True)
class Limits:
    """None is no limit."""

    luts: int | None = None
    ffs: int | None = None
    dsps: int | None = None
    brams: int | None = None


@dataclass(frozen=True)
class Question:
    """What is swept. `curve_identity` tells curves of one name apart; `modulus` is `0x` hex."""

    curve: str | None
    family: str | None
    curve_identity: str | None
    modulus: str
    target: str
    device: str | None
    limits: Limits
    entries: tuple[str, ...] = ("pairing",)
    multiplier: str | None = None

    @property
    def times_a_pairing(self) -> bool:
        return not {"pairing", "pairing-trusted"}.isdisjoint(self.entries)


@dataclass(frozen=True)
class Sweep:
    """The content of ``sweep.json``, as `read_sweep` gives it. docs/formats.md describes the file.

    Attributes
    ----------
    question
        What was swept: its `curve`, `family`, `curve_identity`, `modulus`, `target`, `device`, `limits`,
        `entries` and `multiplier`.
    points
        One for each design, with its name in `design`. Its `estimated`, `compiled` and `synthesised` figures,
        and the reason why it was `refused`, are each None if there are none.
    curve_argument
        What `build` takes for the curve: its name, or the path of its file.
    luts_a_dsp
        The weight of a DSP block in the area, in LUTs.
    mhz
        The clock that is assumed for times.
    toolkit
        A hash of the source that made the figures.
    written
        The hashes of the other files that were written with it.
    """

    question: Question
    toolkit: str
    curve_argument: str | None
    luts_a_dsp: int
    mhz: float
    points: tuple[Point, ...]
    written: tuple[str, ...] = ()
