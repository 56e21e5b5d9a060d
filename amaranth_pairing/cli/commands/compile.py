"""`amaranth-pairing compile`: a program as a microcode image, with its listing."""

import argparse
import os
import re
from dataclasses import replace
from pathlib import Path

from amaranth_pairing._cache import digest
from amaranth_pairing._files import check_writable, replace_paths, writing_to
from amaranth_pairing.compiler import Image, read_image
from amaranth_pairing.compiler.image import FORMAT
from amaranth_pairing.compiler.picture.document import OPENINGS, draw_schedule
from amaranth_pairing.cores import NamedCore
from amaranth_pairing.cores.core_file import is_core_file, names_a_modulus
from amaranth_pairing.errors import InputError, ToolkitError, UsageError
from amaranth_pairing.flow.exports.text import identifier

from ..design import Design, Job, UsersProgram, add_design_options, choose
from ..modulus import FORMS, given_modulus
from ..options import Subparsers
from ..program_file import blaming, load_program_file
from ..summary import entry_rows, format_rows

_DESCRIPTION = """\
Compile the entry points of a Python file, or without one the core's own program. It writes the microcode
image and its listing, and prints each entry point's cycles. Give the image to other commands with --image.

The file is run, as by an import. An error in it gives exit status 3 and one line with its place. --entries
builds the toolkit's entry points in beside the file's.

An earlier image, listing and picture are replaced together or not at all, and no other file is. Without -o,
an image is not replaced if it was compiled from another file, or with another core, target, curve, modulus
or parameter.
"""
_OUR_FILE = re.compile(rb'; \d+ instructions, \d+ registers|\{\s*"format": "%s"' % FORMAT.encode())
_OUR_PICTURE = re.compile("|".join(OPENINGS.values()).encode())
# A listing's second line says what was compiled, so that a later run can tell an edit from another program.
_ORIGIN = re.compile(rb"^; origin ([0-9a-f]{16})", re.MULTILINE)
_CORE = "programmable"
PROGRAMMABLE_PARAMETERS = ("width", "multipliers", "adders", "registers")
_PARAMETER_HELP = {
    "width": "the bits of the widest modulus (default: 256)",
    "multipliers": "the number of multipliers (default: 3)",
    "adders": "the number of adders (default: 1)",
    "registers": "the number of registers (default: 512)",
}
_OPENING_BYTES = 4096


def add_parser(subparsers: Subparsers) -> None:
    summary = "compile a program to a microcode image and a listing"
    parser = subparsers.add_parser("compile", help=summary, description=_DESCRIPTION)
    parser.intermixed = True
    parser.add_argument(
        "source",
        metavar="FILE.py",
        nargs="?",
        type=Path,
        help="a file with @entry_point functions (default: the core's own program)",
    )
    parser.add_argument(
        "--modulus",
        metavar="N",
        help=f"the modulus of FILE.py, {FORMS} "
        "(default: the prime of --curve, or else the file's MODULUS or CURVE)",
    )
    add_design_options(parser, default_core=_CORE)
    parser.add_argument(
        "-o",
        "--output",
        type=_file,
        metavar="IMAGE",
        help="the image to write (default: FILE.image.json, or CORE.image.json, in the current folder. "
        "--multiplier, --dsp-budget, --entries and a --device that chooses the core each add a word)",
    )
    parser.add_argument(
        "--listing",
        type=_file,
        metavar="TEXT",
        help="the listing to write (default: the image's name, with .lst for .json)",
    )
    parser.add_argument(
        "--picture", type=_file, metavar="FILE", help="draw a routine's schedule, as .svg or .html"
    )
    parser.add_argument(
        "--routine", metavar="NAME", help="the routine to draw (default: the first entry point)"
    )
    hardware = parser.add_argument_group(
        "the programmable core",
        "To compile FILE.py for a programmable core that was built with other parameters.",
    )
    for name in PROGRAMMABLE_PARAMETERS:
        hardware.add_argument(f"--{name}", type=int, metavar="N", help=_PARAMETER_HELP[name])
    parser.set_defaults(handler=_handle)


def _file(text: str) -> Path:
    if text.endswith(("/", os.sep)) or not text:
        raise argparse.ArgumentTypeError(f"{text!r:.80} is not the name of a file")
    return Path(text)


def _parameters(options: argparse.Namespace) -> dict[str, int]:
    return {name: value for name in PROGRAMMABLE_PARAMETERS if (value := getattr(options, name)) is not None}


def _users_core(options: argparse.Namespace, design: Design) -> NamedCore:
    given = given_modulus(options)
    entries, modulus, curve = load_program_file(options.source)
    if given not in (None, modulus):
        modulus, curve = given, None
    if modulus is None and design.curve is None and not names_a_modulus(design.core or _CORE):
        raise UsageError(f"{options.source} sets no MODULUS; give --modulus or --curve")
    job = Job(_CORE, program=UsersProgram(entries, modulus, curve, _parameters(options)))
    # To see what a device holds, the program is run. A wrong option is still not its fault.
    with blaming(options.source, passing=ToolkitError):
        core, _ = choose(design, job)
    with blaming(options.source):
        _ = core.program
    return core


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_OPENING_BYTES)


def _require_replaceable(path: Path, ours: re.Pattern[bytes], what: str) -> None:
    with writing_to(path):
        is_free = not path.exists() or (path.is_file() and not path.stat().st_size)
        is_ours = not is_free and path.is_file() and ours.match(_opening(path))
    if not (is_free or is_ours):
        raise InputError(f"{str(path)!r} is no {what}; move it, or choose another name")
    check_writable(path)


def _check_files(image: Path, listing: Path, picture: Path | None) -> None:
    for path in (image, listing):
        _require_replaceable(path, _OUR_FILE, "image or listing")
    if image.resolve() == listing.resolve():
        raise UsageError("the image and the listing need two files")
    if picture is None:
        return
    if picture.suffix.lower()[1:] not in OPENINGS:
        raise UsageError(f"the picture's name must end in .svg or .html, unlike {str(picture)!r}")
    _require_replaceable(picture, _OUR_PICTURE, "picture of a schedule")
    if picture.resolve() in (image.resolve(), listing.resolve()):
        raise UsageError("the picture needs a file of its own")


def _origin(options: argparse.Namespace, design: Design, image: Image) -> str:
    """A hash of what the command chose, beside the core and the target. Editing the file leaves it alone."""
    source, here = options.source and options.source.resolve(), Path.cwd()
    if source and source.is_relative_to(here):
        source = source.relative_to(here)  # so that a project can move
    is_given = options.modulus is not None or options.curve is not None
    modulus = image.modulus if source and is_given else None
    chosen: list[object] = [source and source.as_posix(), modulus, _parameters(options)]
    if is_core_file(design.core or _CORE) or design.is_open or replace(design, core=None).words():
        chosen.append(image.description)
    return digest(ascii(tuple(chosen)))[:16]


def _require_same_design(image: Image, origin: str, image_path: Path, listing_path: Path) -> None:
    """Designs share a default name, and one must not take the place of another unasked."""
    try:
        earlier = read_image(image_path)
    except ToolkitError:
        return  # There is nothing to lose.
    with writing_to(listing_path):
        recorded = _ORIGIN.search(_opening(listing_path)) if listing_path.exists() else None
    differs = {
        "core": earlier.core != image.core,
        "target": earlier.target != image.target,
        "curve": repr(earlier.curve) != repr(image.curve),  # It leaves out whether generators were given.
    }
    if recorded:
        differs["source file, modulus or parameter"] = recorded[1].decode() != origin
    else:
        differs["modulus"] = earlier.modulus != image.modulus
        differs["program"] = set(earlier.entry_names).isdisjoint(image.entry_names)
    for what, is_other in differs.items():
        if is_other:
            raise InputError(
                f"{str(image_path)!r} was compiled with another {what}; "
                "give -o with a new name, or with this one to replace it"
            )


def _listing(core: NamedCore, origin: str) -> bytes:
    heading, _, rest = core.program.listing().partition("\n")
    return f"{heading}\n; origin {origin}\n{rest}".encode()


def _default_stem(source: Path | None, design: Design) -> str:
    """The file, or else the core; and then each option that changes that."""
    words = replace(design, core=None if source else design.core).words()
    if design.is_open:
        words.insert(0, identifier(str(design.device)))
    elif source is None and design.core is None:
        words.insert(0, _CORE)
    return "-".join([source.stem, *words] if source else words)


def _handle(options: argparse.Namespace) -> int:
    if options.source is None and options.modulus is not None:
        raise UsageError("--modulus needs a FILE.py; a core's own program takes --curve")
    if options.source is None and (given := _parameters(options)):
        raise UsageError(f"--{next(iter(given))} needs a FILE.py")
    if options.routine is not None and options.picture is None:
        raise UsageError("--routine needs --picture")
    design = Design.of(options)
    if design.is_open and (given := _parameters(options)):
        raise UsageError(f"--{next(iter(given))} needs --core, since --device alone chooses the hardware")
    stem = _default_stem(options.source, design)
    image_path: Path = options.output or Path(f"{stem}.image.json")
    listing_path: Path = options.listing or Path(f"{str(image_path).removesuffix('.json')}.lst")
    _check_files(image_path, listing_path, options.picture)
    core = _users_core(options, design) if options.source else choose(design, Job(_CORE))[0]
    image = core.image
    origin = _origin(options, design, image)
    if options.output is None:
        _require_same_design(image, origin, image_path, listing_path)
    files = {image_path: image.to_bytes(), listing_path: _listing(core, origin)}
    if options.picture:
        form = options.picture.suffix.lower()[1:]
        files[options.picture] = draw_schedule(core.program, options.routine, form=form).encode()
    replace_paths(files)
    size = f"{len(image.words):,} instructions, {image.registers_used:,} registers"
    rows = [
        ("image", f"{image_path} ({size}; for {image.core} on {image.target})"),
        ("listing", str(listing_path)),
        *([("picture", str(options.picture))] if options.picture else []),
    ]
    print(format_rows(rows + entry_rows(core.info)))
    return 0
