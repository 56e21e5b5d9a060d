"""The options that choose a design, and the one way from them to a core."""

import argparse
import contextlib
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from amaranth_pairing._fields import naming
from amaranth_pairing._tools import progress
from amaranth_pairing.arithmetic.multipliers import MULTIPLIERS
from amaranth_pairing.compiler import read_image
from amaranth_pairing.cores import NamedCore, build_core, core_from_image, get_core
from amaranth_pairing.cores.catalog import PRESETS
from amaranth_pairing.cores.compose import DEFAULT_CURVE, entry_names, find_curve
from amaranth_pairing.cores.core_file import is_core_file
from amaranth_pairing.cores.description import AnyCurve
from amaranth_pairing.curves.montgomery import MontgomeryCurve
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.explore.designs import DEFAULT_ENTRIES
from amaranth_pairing.explore.fitting import Choice, Request, check_fit
from amaranth_pairing.flow import find_device
from amaranth_pairing.flow.devices import family_of
from amaranth_pairing.flow.exports.text import identifier
from amaranth_pairing.flow.naming import fingerprint
from amaranth_pairing.formulas import EntryPoint
from amaranth_pairing.formulas.entries.selection import ENTRY_GROUPS, VERIFICATIONS
from amaranth_pairing.targets import TARGET_NAMES, Device, FitError

_LONGEST_WORD = 24
_USUAL_CURVES = (
    "bls12-381; bn254 on programmable; bn258 on the few-DSP cores; the curve of an X448 or X25519 core"
)
CURVE_FORMS = "a name such as bn254, FAMILY:SEED such as bn:-0x29, or a curve file ending in .toml"


def add_constraints(
    group: argparse._ActionsContainer, *budget_aliases: str, defaults: Mapping[str, str] | None = None
) -> None:
    """Those options that also narrow a sweep. `defaults` are for --help, where they are not the core's."""

    def help_of(name: str, meaning: str) -> str:
        default = (defaults or {}).get(name, "the core's")
        return f"{meaning} (default: {default})"

    add = group.add_argument
    kinds = help_of("multiplier", f"the modular multiplier: {', '.join(MULTIPLIERS)}")
    add("--multiplier", metavar="KIND", type=str.lower, choices=MULTIPLIERS, help=kinds)
    budget = help_of("dsp_budget", "the most DSP blocks that the multipliers may take")
    add("--dsp-budget", *budget_aliases, metavar="N", type=_count, help=budget)
    entries = help_of(
        "entries",
        f"the operations to build in, separated by commas: {', '.join(ENTRY_GROUPS)}, {VERIFICATIONS}, "
        "or names of entry points. Fewer take less RAM",
    )
    add("--entries", metavar="LIST", type=entry_names, action="extend", help=entries)


def add_design_options(
    parser: argparse.ArgumentParser,
    *,
    default_core: str = "balanced",
    default_curve: str = _USUAL_CURVES,
    default_target: str = "the device's, or ecp5",
    image: bool = False,
) -> None:
    """Add the options that `Design.of` reads. The defaults are for --help."""
    group = parser.add_argument_group("the design")
    add = group.add_argument
    add("--core", metavar="NAME|FILE.toml", help=f"a preset or a core file (default: {default_core})")
    add_constraints(group)
    add("--curve", help=f"{CURVE_FORMS} (default: {default_curve})")
    add(
        "--target",
        help=f"the FPGA family, which shapes the multipliers: {', '.join(TARGET_NAMES)} "
        f"(default: {default_target})",
    )
    add(
        "--device",
        help="a board or a part that the design must fit. Without --core, the fastest design that fits is "
        "chosen",
    )
    if image:
        add(
            "--image",
            metavar="FILE",
            help="microcode from the compile command, in place of --curve and --entries. Its core and target "
            "become the defaults",
        )


def _count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 7):
        raise argparse.ArgumentTypeError(f"must be from 0 to 999,999, not {text!r:.20}")
    return int(text)


class UsersProgram(NamedTuple):
    """What takes the place of a preset's entry points. `--curve` replaces its modulus and its curve."""

    entry_points: Sequence[EntryPoint]
    modulus: int | None
    curve: AnyCurve | None = None
    parameters: Mapping[str, int] | None = None


@dataclass(frozen=True, kw_only=True)
class Design:
    """The options as they were given. None is one that was not."""

    core: str | None = None
    multiplier: str | None = None
    dsp_budget: int | None = None
    entries: tuple[str, ...] | None = None
    curve: str | None = None
    target: str | None = None
    device: str | None = None
    image: str | None = None

    @classmethod
    def of(cls, options: argparse.Namespace) -> Self:
        given = {field.name: getattr(options, field.name, None) for field in fields(cls)}
        return replace(cls(), **given | {"entries": options.entries and tuple(options.entries)})

    def __post_init__(self) -> None:
        for option, what in (("curve", "modulus"), ("entries", "entry points")):
            if self.image is not None and getattr(self, option) is not None:
                raise UsageError(f"--{option} does not go with --image, which has its own {what}")

    @cached_property
    def part(self) -> Device | None:
        return None if self.device is None else find_device(self.device)

    @cached_property
    def family(self) -> str | None:
        """The name of the target, if that or a device was given."""
        return None if self.target is None and self.part is None else family_of(self.target, self.part).name

    @property
    def is_open(self) -> bool:
        """Whether the device is to choose the core."""
        return self.device is not None and self.core is None and self.image is None

    def arguments(self) -> list[str]:
        """The words of a command line that give these options."""
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        given["entries"] = self.entries and ",".join(self.entries)
        return [
            word
            for name, value in given.items()
            if value is not None
            for word in (f"--{name.replace('_', '-')}", str(value))
        ]

    def words(self) -> list[str]:
        """For a file's name: the core, if it is given, and what changes it, apart from curve and target."""
        entries = identifier(" ".join(self.entries)) if self.entries else ""
        if len(entries) > _LONGEST_WORD:
            entries = fingerprint(self.entries)
        core = self.core and (Path(self.core).stem if is_core_file(self.core) else self.core)
        budget = self.dsp_budget is not None and f"{self.dsp_budget}dsp"
        return [word for word in (core, self.multiplier, budget, entries) if word]


class Job(NamedTuple):
    """What a command wants of a design, where the options leave that open.

    `needs` are the entry points that it cannot do without, and `cores` is the size of an array.
    """

    core: str = "balanced"
    needs: tuple[str, ...] = DEFAULT_ENTRIES
    program: UsersProgram | None = None
    cores: int | None = None


_PAIRINGS = Job()


def choose(design: Design, job: Job = _PAIRINGS) -> tuple[NamedCore, Design]:
    """The core, and options that give it again without a device.

    Raises `FitError`, with the fastest design that fits, if it is too big for the device.
    """
    target = design.family
    if design.is_open:
        request = _request(design, job)
        core = request.make(choice := request.choose())
        design = _with_choice(design, choice, request)
        _announce(design, request)
    else:
        core = _named_core(design, job)
        if design.part:
            with naming_what_fits(design, core, job):
                check_fit(core, design.part, job.cores or 1)
    name = job.core if design.core is None and design.image is None else design.core
    return core, replace(design, core=name, target=target, device=None)


def _subject(design: Design, program: UsersProgram | None) -> tuple[AnyCurve | None, int | None]:
    if design.curve is not None:
        return find_curve(design.curve), None
    return (program.curve, program.modulus) if program else (None, None)


def _named_core(design: Design, job: Job) -> NamedCore:
    multiplier, budget, target = design.multiplier, design.dsp_budget, design.family
    if design.image is not None:
        image = read_image(design.image)
        with naming(design.image):
            return core_from_image(
                image, core=design.core, target=target, multiplier=multiplier, dsp_budget=budget
            )
    name, (curve, modulus) = job.core if design.core is None else design.core, _subject(design, job.program)
    if job.program is None:
        return get_core(name, curve, target, multiplier=multiplier, dsp_budget=budget, entries=design.entries)
    return build_core(
        job.program.entry_points,
        modulus,
        core=name,
        curve=curve,
        target=target,
        entries=design.entries or (),
        multiplier=multiplier,
        dsp_budget=budget,
        **job.program.parameters or {},
    )


def _request(design: Design, job: Job) -> Request:
    curve, modulus = _subject(design, job.program)
    if curve is None and modulus is None:
        # Only work that has no meaning on the usual curve takes that of its usual core.
        curve = find_curve(DEFAULT_CURVE if job.needs == DEFAULT_ENTRIES else PRESETS[job.core].curve)
    return Request(
        device=find_device(str(design.device)),
        curve=curve,
        modulus=modulus,
        entries=design.entries,
        needs=job.needs,
        entry_points=tuple(job.program.entry_points) if job.program else (),
        multiplier=design.multiplier,
        dsp_budget=design.dsp_budget,
        cores=job.cores,
    )


def _with_choice(design: Design, choice: Choice, request: Request) -> Design:
    name, multiplier, budget, entries = choice
    design = replace(design, core=name, multiplier=multiplier, dsp_budget=budget, entries=entries or None)
    # The preset's default curve may not be the one that it was chosen for.
    if design.curve is None and request.curve and request.curve != find_curve(PRESETS[name].curve):
        return replace(design, curve=request.curve.name)
    return design


def _spelled(design: Design, request: Request) -> str:
    return shlex.join(replace(design, device=None, target=request.device.target).arguments())


def _announce(design: Design, request: Request) -> None:
    progress(f"the fastest design that fits the {request.device.name}: {_spelled(design, request)}")
    if request.entries is None and design.entries:
        progress("it has no room for all the usual entry points")


@contextlib.contextmanager
def naming_what_fits(design: Design, core: NamedCore, job: Job = _PAIRINGS) -> Iterator[None]:
    """Add the fastest design that fits to the refusal of `core` by the design's device."""
    try:
        yield
    except FitError as error:
        # An image is bound to its hardware.
        if core.given:
            raise
        # A file's entry points were asked for, and a ladder's say whether it is protected.
        keeps_entries = is_core_file(design.core or "") or isinstance(core.curve, MontgomeryCurve)
        entries = core.description.entries if keeps_entries else design.entries
        wanted = Design(curve=design.curve, entries=entries or None, device=design.device)
        request = replace(_request(wanted, job), curve=core.curve, modulus=core.description.modulus)
        try:
            choice = request.choose()
        except (InputError, UsageError) as nothing:
            raise FitError(f"{error}; {nothing}") from None
        other = request.make(choice)
        if (other.machine, other.built_in) == (core.machine, core.built_in):
            raise FitError(f"{error}; give a smaller --dsp-budget, or fewer --entries") from None
        fitting = _spelled(_with_choice(wanted, choice, request), request)
        raise FitError(f"{error}; the fastest design that fits is {fitting}") from None
