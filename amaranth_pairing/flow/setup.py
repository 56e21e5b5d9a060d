"""Setting up the open tools for the 7-series: Debian testing's packages, unpacked into a user's folder."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from amaranth_pairing import _debian
from amaranth_pairing._children import sigterm_unwinds
from amaranth_pairing._progress import Progress, silent
from amaranth_pairing._tool_tree import PACKAGE_OF_PROGRAM, ToolTree, xilinx_tree
from amaranth_pairing._tools import Tool, program_in_tree
from amaranth_pairing.errors import ToolError, UsageError

__all__ = ["set_up_xilinx"]

_PACKAGES = ("nextpnr-himbaechel-xilinx", "prjxray", "prjxray-database")
# The rest of the base system is of no use here, and its set-user-ID programs would never get an update.
_KEPT = ("usr/lib", "usr/share", *(f"usr/bin/{program}" for program in PACKAGE_OF_PROGRAM))
_ROOM_MB = 1000
_MOVE_ADVICE = "set AMARANTH_PAIRING_TOOLS to another folder"


def set_up_xilinx(*, mirror: str | None = None, force: bool = False, progress: Progress = silent) -> Path:
    """Fill the folder where the flow looks for nextpnr and Project X-Ray, and give its path.

    Tools that are there and start are left alone, unless `force`. The `mirror` is apt's by default.
    After a failure, which is a `ToolError` or a `UsageError`, the folder is as it was before.
    """
    if mirror is not None:
        _debian.check_mirror(mirror)
    tree = xilinx_tree()
    _check_place(tree)
    if tree.manifest.exists() and not force:
        try:
            _check_tools(tree)
        except ToolError as error:
            progress(f"the earlier set-up is damaged, and will be replaced: {error}")
        else:
            progress("the tools are there already; --force sets them up again")
            return tree.root
    try:
        _install(tree.root.resolve(), mirror, progress)
    except OSError as error:
        raise ToolError(f"cannot write in {tree.root.parent} ({error.strerror}); {_MOVE_ADVICE}") from None
    return tree.root


def _check_place(tree: ToolTree) -> None:
    # The loader and Python split their search paths at : and ;, and the loader expands $.
    if special := re.search(r"[:;$\n]", f"{tree.root}{os.path.realpath(tree.root)}"):
        raise UsageError(f"the tools cannot run in {tree.root}, which has {special[0]!r}; {_MOVE_ADVICE}")
    if os.path.lexists(tree.root) and not os.path.exists(tree.manifest):
        raise UsageError(f"{tree.root} was not made by this command; move it away, or {_MOVE_ADVICE}")


def _install(place: Path, mirror: str | None, progress: Progress) -> None:
    """The tree is made and tried beside its place, so that it arrives by one rename."""
    dpkg_deb = _debian.find_dpkg_deb()
    _debian.find_debootstrap()
    mirror = mirror or _debian.apt_mirror()
    place.parent.mkdir(parents=True, exist_ok=True)
    _check_room(place.parent)
    with sigterm_unwinds(), tempfile.TemporaryDirectory(prefix="partial-", dir=place.parent) as name:
        scratch = Path(name)
        with _debian.downloaded(_PACKAGES, mirror, progress) as packages:
            progress(f"unpacking {len(packages)} packages")
            fresh = _unpack(dpkg_deb, packages, scratch)
        progress("checking that the tools start")
        _check_tools(fresh)
        _swap(fresh.root, place, scratch / "earlier")


def _check_room(folder: Path) -> None:
    free_mb = shutil.disk_usage(folder).free // 10**6
    if free_mb < _ROOM_MB:
        raise ToolError(f"the set-up takes {_ROOM_MB} MB, and {folder} has {free_mb} MB free; {_MOVE_ADVICE}")


def _unpack(dpkg_deb: Tool, packages: Sequence[_debian.Package], scratch: Path) -> ToolTree:
    """No package's scripts are run, which is why this needs no root."""
    system, tree = scratch / "system", ToolTree(scratch / "tree")
    for package in packages:
        dpkg_deb.run("--extract", str(package.archive), str(system))
    (tree.root / "usr/bin").mkdir(parents=True)
    for name in _KEPT:
        if (system / name).exists():
            (system / name).rename(tree.root / name)
    # An absolute link leads out of the tree, as from its Python to the system's sitecustomize.py.
    for path in list(tree.root.rglob("*")):
        if path.is_symlink() and path.readlink().is_absolute():
            path.unlink()
    tree.manifest.write_text(json.dumps({package.name: package.version for package in packages}, indent=2))
    return tree


def _check_tools(tree: ToolTree) -> None:
    for program in PACKAGE_OF_PROGRAM:
        tool = program_in_tree(program, tree)
        if tool is None:
            raise ToolError(f"the set-up lacks {program} or its loader")
        tool.run("--version")
    for pattern in ("nextpnr/himbaechel/xilinx/chipdb-*.bin", "prjxray/database/*"):
        if not any(tree.share.glob(pattern)):
            raise ToolError(f"the set-up lacks usr/share/{pattern}")


def _swap(fresh: Path, place: Path, earlier: Path) -> None:
    try:
        # The download took a while, so this is asked again: only a tree of ours may leave.
        if ToolTree(place).manifest.exists():
            place.rename(earlier)
        fresh.rename(place)
    finally:
        if earlier.exists() and not place.exists():
            earlier.rename(place)
