"""Downloading packages of Debian testing from the user's own mirror, without root and with every check on."""

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ._progress import Progress, Stage
from ._tools import Tool, program_on_path, run_stage
from .errors import ToolError, UsageError

# What debootstrap can read. An @ after the host would be a password that is not known for one.
_ADDRESS = re.compile(r"(?P<scheme>https?|ftp)://([^\s/]*@)?(?P<host>[^\s/:@]+)[^\s@]*|file:/[^\s@]*")
# A user's PATH lacks the administrator's folders.
_ADMIN_FOLDERS = ("/usr/sbin", "/sbin")


class Package(NamedTuple):
    name: str
    version: str
    archive: Path


def find_dpkg_deb() -> Tool:
    if tool := program_on_path("dpkg-deb"):
        return tool
    raise ToolError("dpkg-deb is not on the PATH; the set-up needs Debian, Ubuntu or a system like them")


def find_debootstrap() -> str:
    if path := shutil.which("debootstrap", path=os.pathsep.join([*os.get_exec_path(), *_ADMIN_FOLDERS])):
        return os.path.abspath(path)
    raise ToolError("debootstrap is missing; run `sudo apt install debootstrap debian-archive-keyring`")


def check_mirror(address: str) -> None:
    if not _ADDRESS.fullmatch(address):
        # It is not quoted, since there is no telling where a password is in a malformed address.
        raise UsageError("the mirror must be an http://, https://, ftp:// or file:/ address with no spaces")


def apt_mirror() -> str:
    """The first of apt's sources that is Debian's main archive, as opposed to that of security updates."""
    apt = program_on_path("apt-get")
    query = ("indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian")
    for address in apt.run(*query).splitlines() if apt else ():
        if _ADDRESS.fullmatch(address):
            return address
    problem = "apt knows no Debian mirror, as on Ubuntu or before the first `apt update`"
    raise ToolError(f"{problem}; give one with --mirror URL")


@contextlib.contextmanager
def downloaded(names: Iterable[str], mirror: str, progress: Progress) -> Iterator[list[Package]]:
    """These packages and all that they need. debootstrap checks the archive's signature and each hash."""
    with tempfile.TemporaryDirectory(prefix="amaranth-pairing-") as name:
        # In such a folder debootstrap leaves out every dependency, and reports success.
        if re.search(r"[\s*?\[\\]", name):
            raise UsageError(f"debootstrap cannot work in {name!r}; set TMPDIR to a path with no spaces")
        target, stage = Path(name, "target"), Stage("download", Path(name, "setup.log"), progress)
        command = [
            find_debootstrap(),
            "--download-only",
            "--force-check-gpg",  # or else a missing keyring is only a warning
            "--variant=minbase",
            f"--include={','.join(names)}",
            *("testing", str(target), mirror),
        ]
        progress(f"the packages come from {_without_passwords(mirror)}")
        status, printed = run_stage(command, stage, os.environ | _proxy_variables(mirror))
        if status != 0:
            raise _failure(printed, status, target / "debootstrap/debootstrap.log", stage)
        yield [_package(archive) for archive in sorted(target.glob("var/cache/apt/archives/*.deb"))]


def _without_passwords(text: str) -> str:
    return re.sub(r"[^\s/]+@", "***@", text)


def _package(archive: Path) -> Package:
    name, version, _ = archive.name.split("_")
    return Package(name, unquote(version), archive)


def _proxy_variables(mirror: str) -> dict[str, str]:
    """apt's proxy for this mirror, in the form that debootstrap's wget reads."""
    address, config = _ADDRESS.fullmatch(mirror), program_on_path("apt-config")
    if address is None or address["scheme"] is None or config is None:
        return {}
    scheme, host = address["scheme"], address["host"]
    lines = config.run("dump", "--no-empty", "--format", "%f=%v%n", "Acquire").splitlines()
    settings = {key.lower(): value for key, _, value in (line.partition("=") for line in lines)}
    # apt prefers the host's own setting, and lets https fall back on http's.
    methods = ("https", "http") if scheme == "https" else (scheme,)
    for scope in (f"::{host.lower()}", ""):
        for method in methods:
            if proxy := settings.get(f"acquire::{method}::proxy{scope}"):
                return {"no_proxy": host} if proxy in ("DIRECT", "false") else {f"{scheme}_proxy": proxy}
    return {}


def _failure(printed: str, status: int, details: Path, stage: Stage) -> ToolError:
    """debootstrap prints its own errors, and leaves those of wget and the like in a second log."""
    hidden = details.read_text(errors="replace") if details.exists() else ""
    log = _without_passwords(hidden + printed)
    stage.log.write_text(log)
    reasons = re.findall(r"^E: (.*)", log, re.MULTILINE) or [f"exit status {status}"]
    reason = reasons[-1].rstrip(".")
    if "No space left on device" in log or "Disk quota exceeded" in log:
        reason = "the disk is full; set TMPDIR to a folder with room"
    elif re.search(r"keyring file not available|signed by unknown key", log):
        reason += "; install or update debian-archive-keyring"
    return ToolError(f"{stage.name} failed: {reason}; the log is {stage.rescue_log()}")
