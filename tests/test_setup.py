"""`amaranth-pairing setup xc7`. Shell scripts stand in for Debian's programs, except in the slow test."""

import errno
import os
import shutil
import signal
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from amaranth_pairing import ToolError, UsageError
from amaranth_pairing._children import Terminated
from amaranth_pairing._tool_tree import xilinx_tree
from amaranth_pairing._tools import XILINX_ADVICE, find_tool
from amaranth_pairing.cli import main
from amaranth_pairing.flow.setup import set_up_xilinx
from tests.disks import contents

ROUTER = "nextpnr-himbaechel-xilinx"
PROGRAMS = (ROUTER, "xc7frames2bit", "bitread")
LIBRARIES = "usr/lib/aarch64-linux-gnu"

# An "archive" is a folder, which the stand-in for dpkg-deb copies.
DEBOOTSTRAP = f"""
printf '%s\\n' "$@" "proxy=$http_proxy,$https_proxy,$no_proxy" > "$HOME/asked"
shift $(($# - 2))
mkdir -p "$1/var/cache/apt/archives/prjxray_1%3a0.1-4_arm64.deb"
cp -a "$HOME/package" "$1/var/cache/apt/archives/{ROUTER}_0.11_arm64.deb"
"""


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A machine whose apt has a mirror. It is no x86, and the tools' folder has a space."""
    script(tmp_path / "bin/apt-get", "echo cdrom:disc; echo file:/mirror/")
    script(tmp_path / "bin/apt-config", "")
    script(tmp_path / "bin/dpkg-deb", 'cp -a "$2/." "$3"')
    script(tmp_path / "sbin/debootstrap", DEBOOTSTRAP)
    for name in ("cp", "mkdir"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    package = tmp_path / "package"
    script(package / LIBRARIES / "ld-linux-aarch64.so.1", 'export LOADED="$1 $2"; shift 2; exec "$@"')
    for name in (*PROGRAMS, "su"):
        script(package / "usr/bin" / name, 'echo "$LOADED|$PYTHONHOME|$PYTHONPATH$LD_LIBRARY_PATH|$*"')
    script(package / "usr/share/nextpnr/himbaechel/xilinx/chipdb-xc7a50t.bin", "")
    (package / "usr/share/prjxray/database/artix7").mkdir(parents=True)
    (package / "usr/lib/sitecustomize.py").symlink_to(tmp_path / "bin/cp")
    monkeypatch.setattr("amaranth_pairing._debian._ADMIN_FOLDERS", [str(tmp_path / "sbin")])
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=10**10))
    places = {"HOME": "", "PATH": "bin", "AMARANTH_PAIRING_TOOLS": "my tools", "AMARANTH_PAIRING_CACHE": "c"}
    for variable, name in places.items():
        monkeypatch.setenv(variable, str(tmp_path / name))
    for variable in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(variable, raising=False)
    return tmp_path


@pytest.fixture
def earlier(home):
    """What passes for the tree of an earlier set-up."""
    tree = xilinx_tree()
    tree.root.mkdir(parents=True)
    tree.manifest.write_text("{}")
    (tree.root / "earlier").touch()
    return tree.root


def asked(home):
    return (home / "asked").read_text().splitlines()


def test_default_tests_do_not_see_the_users_tools():
    assert os.listdir(os.environ["AMARANTH_PAIRING_TOOLS"]) == []


def test_the_tools_are_then_found_with_no_variable_set(home, monkeypatch, capsys):
    monkeypatch.delenv("AMARANTH_PAIRING_TOOLS")
    monkeypatch.setenv("XDG_DATA_HOME", str(home / "data"))
    with pytest.raises(ToolError, match=f"^{ROUTER} is not on the PATH; run `amaranth-pairing setup xc7`"):
        find_tool(ROUTER, XILINX_ADVICE)
    assert main(["setup", "xc7"]) == 0
    root = home / "data/amaranth-pairing/tools/xc7"
    out, err = capsys.readouterr()
    assert out == f"the 7-series tools are in {root}\n"
    assert "download: started\n" in err
    assert [find_tool(name).version for name in PROGRAMS] == ["0.11", "1:0.1-4", "1:0.1-4"]
    assert find_tool("bitread").share == root / "usr/share"
    script(home / "bin/bitread", "")
    assert find_tool("bitread").command == (str(home / "bin/bitread"),)


def test_they_run_on_their_own_libraries_and_python(home, monkeypatch):
    root = set_up_xilinx()
    for variable in ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(variable, "/elsewhere")
    assert find_tool(ROUTER).run("a b") == f"--library-path {root / LIBRARIES}|{root / 'usr'}||a b\n"
    assert sorted(os.listdir(root / "usr/bin")) == sorted(PROGRAMS)
    assert not (root / "usr/lib/sitecustomize.py").is_symlink()
    assert os.listdir(root.parent) == ["xc7"]


def test_debootstrap_gets_apts_mirror_and_must_check_the_signature(home):
    set_up_xilinx()
    *options, suite, _, mirror, _ = asked(home)
    assert (suite, mirror) == ("testing", "file:/mirror/")
    included = f"--include={ROUTER},prjxray,prjxray-database"
    assert options == ["--download-only", "--force-check-gpg", "--variant=minbase", included]


@pytest.mark.parametrize(
    ("mirror", "proxies"),
    [
        ("http://far.invalid/debian", "general,,"),
        ("https://far.invalid/debian", ",general,"),
        ("http://me:secret@near.invalid:81/debian", ",,near.invalid"),
    ],
)
def test_apts_proxy_is_used(home, mirror, proxies):
    settings = "echo Acquire::http::Proxy=general; echo Acquire::HTTP::proxy::near.invalid=DIRECT"
    script(home / "bin/apt-config", settings)
    set_up_xilinx(mirror=mirror)
    assert asked(home)[-2:] == [mirror, f"proxy={proxies}"]


def test_a_second_run_downloads_only_if_forced_or_after_damage(home):
    root, said = set_up_xilinx(), []
    (home / "asked").unlink()
    set_up_xilinx(progress=said.append)
    assert said == ["the tools are there already; --force sets them up again"]
    assert not (home / "asked").exists()
    (root / "usr/bin/bitread").unlink()
    set_up_xilinx()
    assert (root / "usr/bin/bitread").exists()
    (root / "stale").touch()
    assert main(["setup", "xc7", "--force"]) == 0
    assert not (root / "stale").exists()


@pytest.mark.parametrize(
    ("program", "text", "error", "reason"),
    [
        ("sbin/debootstrap", "echo 'E: Bad hash'; exit 1", ToolError, "^download failed: Bad hash; the log"),
        ("sbin/debootstrap", "echo No space left on device; exit 1", ToolError, "the disk is full"),
        ("sbin/debootstrap", "echo keyring file not available; exit 1", ToolError, "debian-archive-keyring"),
        ("sbin/debootstrap", "", ToolError, f"^the set-up lacks {ROUTER}"),
        ("package/usr/bin/bitread", "echo 'no libc'; exit 127", ToolError, "^bitread failed: no libc$"),
        ("bin/dpkg-deb", f"kill -{signal.SIGTERM.value} $PPID", Terminated, "143"),
        ("bin/dpkg-deb", "exit 130", KeyboardInterrupt, None),
    ],
)
def test_a_failure_leaves_only_the_earlier_tools(home, earlier, program, text, error, reason):
    before = contents(earlier.parent)
    script(home / program, text)
    with pytest.raises(error, match=reason):
        set_up_xilinx(force=True)
    assert contents(earlier.parent) == before


def test_so_does_a_failure_of_the_last_rename(earlier, monkeypatch):
    rename = Path.rename

    def refuse_the_new_tree(path, target):
        if target == earlier and not (path / "earlier").exists():
            raise OSError(errno.EIO, "refused")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", refuse_the_new_tree)
    with pytest.raises(ToolError, match=r"^cannot write in .* \(refused\)"):
        set_up_xilinx(force=True)
    assert (earlier / "earlier").exists()


def test_missing_data_is_no_success(home):
    shutil.rmtree(home / "package/usr/share/prjxray")
    with pytest.raises(ToolError, match=r"^the set-up lacks usr/share/prjxray/database"):
        set_up_xilinx()
    assert contents(home / "my tools") == {}


def test_a_folder_of_the_users_is_never_replaced(home):
    script(home / "my tools/xc7/mine", "")
    with pytest.raises(UsageError, match="xc7 was not made by this command"):
        set_up_xilinx(force=True)
    assert list(contents(home / "my tools/xc7")) == ["mine"]


def test_a_password_is_in_no_message_and_no_log(home):
    script(home / "sbin/debootstrap", 'shift $(($# - 1)); echo "E: Failed getting $1"; exit 1')
    said = []
    with pytest.raises(ToolError, match=r"Failed getting http://\*\*\*@far.invalid/;") as failure:
        set_up_xilinx(mirror="http://me:sec@ret@far.invalid/", progress=said.append)
    log = Path(str(failure.value).partition("the log is ")[2]).read_text()
    assert log == "E: Failed getting http://***@far.invalid/\n"
    assert said[0] == "the packages come from http://***@far.invalid/"


@pytest.mark.parametrize("mirror", ["", "--no-check-gpg", "file:/a b", "http://me:sec/ret@far.invalid/"])
def test_a_malformed_mirror_is_refused_unquoted(home, mirror):
    with pytest.raises(UsageError, match=r"^the mirror must be an http://.* with no spaces$"):
        set_up_xilinx(mirror=mirror)


@pytest.mark.parametrize(
    ("program", "reason"),
    [
        ("sbin/debootstrap", "sudo apt install debootstrap"),
        ("bin/dpkg-deb", "needs Debian, Ubuntu or a system like them"),
        ("bin/apt-get", "as on Ubuntu .* --mirror URL"),
    ],
)
def test_a_missing_program_gets_advice(home, program, reason):
    (home / program).unlink()
    with pytest.raises(ToolError, match=reason):
        set_up_xilinx()


def test_an_unfit_folder_is_refused_before_the_download(home, monkeypatch):
    (home / "a b").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(home / "a b"))
    with pytest.raises(UsageError, match=r"^debootstrap cannot work in .*/a b/.*; set TMPDIR"):
        set_up_xilinx()
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=5 * 10**6))
    with pytest.raises(ToolError, match=r"^the set-up takes 1000 MB, and .* has 5 MB free"):
        set_up_xilinx()
    monkeypatch.setenv("AMARANTH_PAIRING_TOOLS", str(home / "a:b"))
    with pytest.raises(UsageError, match="a:b/xc7, which has ':'"):
        set_up_xilinx()
    assert not (home / "asked").exists()


@pytest.mark.slow
def test_the_real_tools_come_from_apts_mirror(tmp_path, monkeypatch):
    monkeypatch.setenv("AMARANTH_PAIRING_TOOLS", str(tmp_path / "my tools"))
    root = set_up_xilinx()
    # No native tool is to be found, and the user's modules are not to be imported.
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "json.py").write_text("raise SystemExit(1)")
    (tmp_path / "hook.py").write_text("import json; print(json.__file__)")
    router = find_tool(ROUTER)
    chipdb = router.share / "nextpnr/himbaechel/xilinx/chipdb-xc7z010.bin"
    part = ("--device", "xc7z010clg400-1", "--chipdb", str(chipdb))
    assert f"{root}/usr/lib/python3" in router.run(*part, "--run", "hook.py", cwd=tmp_path)
    shutil.rmtree(root)
