"""The folder from which openXC7 or Vivado finishes a Xilinx build: netlists, constraints and scripts."""

import io
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

import jinja2

from amaranth_pairing import errors, signoff
from amaranth_pairing._cache import cache_root, digest
from amaranth_pairing._files import replace_files, replace_paths, writing_to
from amaranth_pairing._progress import Progress
from amaranth_pairing.errors import InputError, ToolError
from amaranth_pairing.targets.nextpnr import BITSTREAM
from amaranth_pairing.targets.xc7.parts import xray_part

from ..stages.synthesis import Netlist
from .board import BoardTop
from .xdc import word
from .xilinx_netlist import NETLISTS, convert_netlist
from .xilinx_tools import SCRIPTS, Routed, finish

# Lists what a build wrote, so that the next one can tell that from a user's files and edits.
_MANIFEST = ".generated"
_CHECKER = "check.pyz"
_FILES = (*NETLISTS, "top.xdc", _CHECKER, *SCRIPTS.values())


def check_handover_folder(folder: Path) -> None:
    """Raise `InputError` if filling `folder` would lose something that no build wrote."""
    with writing_to(folder):
        if not (folder / _MANIFEST).exists():
            if folder.exists() and any(folder.iterdir()):
                raise InputError(f"{str(folder)!r} is not from a build; move it, or choose another folder")
            return
        ours = (folder / _MANIFEST).read_text(errors="replace").split()
        for path in (folder / name for name in _FILES):
            if path.exists() and digest(path.read_bytes()) not in ours:
                raise InputError(f"{str(path)!r} has been edited; move it, or choose another folder")


def handover_files(
    top: BoardTop, netlist: Netlist, xdc: str, seed: int, progress: Progress
) -> dict[str, bytes]:
    converted = convert_netlist(netlist, progress)
    files = {name: (converted / name).read_bytes() for name in NETLISTS}
    files["top.xdc"] = xdc.encode()
    device = top.board.device
    context = {"part": device.name, "xray": xray_part(device), "mhz": top.mhz, "seed": seed}
    for toolchain, name in SCRIPTS.items():
        if toolchain != "openxc7" or context["xray"]:
            files[name] = _render(name, context).encode()
    if context["xray"]:
        files[_CHECKER] = _checker()
    manifest = "".join(f"{digest(data)}  {name}\n" for name, data in files.items())
    return files | {_MANIFEST: manifest.encode()}


def write_handover(folder: Path, files: Mapping[str, bytes], bitstream: Path) -> None:
    """Replace the folder's files and the `bitstream` beside it, all together or not at all."""
    check_handover_folder(folder)  # Again, since the tools may have taken minutes.
    contents = {folder / name: data for name, data in files.items()}
    if BITSTREAM in files:
        contents[bitstream] = files[BITSTREAM]
    manifest = folder / _MANIFEST
    with writing_to(manifest):
        is_same_design = manifest.exists() and manifest.read_bytes() == files[_MANIFEST]
    # A new netlist must not lie beside the bitstream of an old one.
    outdated = [] if is_same_design else [bitstream, *(folder / name for name in (BITSTREAM, *_FILES))]
    replace_paths(contents, remove=outdated)


def finish_handover(
    folder: Path, files: Mapping[str, bytes], bitstream: Path, toolchain: str, progress: Progress
) -> Routed:
    """Place the design in a scratch folder, so that a failure costs no earlier build."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        replace_files(scratch, files)
        try:
            routed = finish(scratch, toolchain, progress)
        except ToolError as error:
            made = {name: data for name, data in _files_in(scratch).items() if name != BITSTREAM}
            if (folder / _MANIFEST).exists() or bitstream.exists():
                folder = cache_root() / "failed" / folder.name
                replace_files(folder, made)
            else:
                write_handover(folder, made, bitstream)
            raise ToolError(f"{error}; the netlist and the tool's reports are in {folder}") from None
        write_handover(folder, _files_in(scratch), bitstream)
    return routed._replace(logs={stage: folder / log.name for stage, log in routed.logs.items()})


def _checker() -> bytes:
    """The package `signoff` as a program, so that openXC7's machine needs no installation of ours."""
    package = Path(errors.__file__).parent
    sources = [Path(errors.__file__), *sorted(Path(signoff.__file__).parent.rglob("*.py"))]
    texts = {path.relative_to(package.parent).as_posix(): path.read_bytes() for path in sources}
    texts["amaranth_pairing/__init__.py"] = b""
    texts["__main__.py"] = b"from amaranth_pairing.signoff.xray.check import main\n\nmain()\n"
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in texts.items():
            # A bare `ZipInfo` has a fixed date, so the same design gives the same folder.
            archive.writestr(zipfile.ZipInfo(name), text)
    return content.getvalue()


def _files_in(folder: Path) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def _render(name: str, context: Mapping[str, object]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=jinja2.StrictUndefined,
        keep_trailing_newline=True,
        finalize=word,
    )
    return environment.get_template(f"{name}.jinja").render(context)
