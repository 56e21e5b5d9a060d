"""Finding and running outside programs, with shell scripts standing in for native ones."""

import hashlib
import importlib.metadata
import os
import sys
import sysconfig

import pytest

from amaranth_pairing import ToolError, _children, _tools, _yowasp
from amaranth_pairing._tools import Tool, find_tool, find_yosys


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(name, script):
        path = tmp_path / name
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)
        return str(path)

    return install


def test_a_recent_native_tool_is_preferred(install):
    path = install("yosys", "echo 'Yosys 0.100+12 (git sha1 abc, g++ 12.2.0)'")
    assert (find_yosys().command, find_yosys().version) == ((path,), "0.100+12")


def test_an_old_one_gives_way_to_yowasp_which_needs_no_path(install, tmp_path):
    install("yosys", "echo 'Yosys 0.23 (git sha1 7ce5011c24b)'")
    (tmp_path / "a.v").write_text("module a; endmodule")
    find_yosys().run("-q", "-p", "read_verilog a.v; write_json a.json", cwd=tmp_path)
    assert '"a"' in (tmp_path / "a.json").read_text()


def test_one_with_a_known_fault_serves_only_for_want_of_better(install, tmp_path, monkeypatch):
    faulty = install("yosys", "echo 'Yosys 0.62 (git sha1 abc)'")
    assert find_yosys().version.endswith("(YoWASP)")
    monkeypatch.setattr(_yowasp, "packages", dict)
    assert find_yosys().command == (faulty,)
    (tmp_path / "later").mkdir()
    sound = install("later/yosys", "echo 'Yosys 0.69'")
    monkeypatch.setenv("PATH", f"{tmp_path}:{tmp_path / 'later'}")
    assert find_yosys().command == (sound,)


def test_without_either_the_reason_says_what_to_install(install, monkeypatch):
    monkeypatch.setattr(_yowasp, "packages", dict)
    with pytest.raises(ToolError, match=r"^yosys is not on the PATH; install the `flow` extra"):
        find_yosys()
    install("yosys", "echo 'error while loading shared libraries'; exit 127")
    with pytest.raises(ToolError, match=r"/yosys does not run; install the `flow` extra"):
        find_yosys()
    install("yosys", "echo 'Yosys 0.23'")
    with pytest.raises(ToolError, match=r"^yosys 0\.23 is too old .*`flow` extra"):
        find_yosys()


def test_a_slow_first_run_is_announced_once(install, monkeypatch, tmp_path, capsys):
    find_yosys().run("-V")
    capsys.readouterr()
    monkeypatch.setattr(_tools, "_announced", set())
    find_yosys()
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(_tools, "_announced", set())
    monkeypatch.setenv("YOWASP_CACHE_DIR", str(tmp_path))
    find_yosys()
    find_yosys()
    assert capsys.readouterr().err.count("The first run of YoWASP's yosys") == 1


def test_a_first_run_leaves_alone_the_code_that_another_has_mapped(install, monkeypatch, tmp_path):
    monkeypatch.setenv("YOWASP_CACHE_DIR", str(tmp_path / "cache"))
    tool = find_tool("icepll")
    cached = tmp_path / "cache" / _yowasp.missing_code(tool.package / "icepll.wasm")
    mapped = tmp_path / "mapped"
    mapped.write_text("in use")
    run_child = _yowasp.run_child

    def lose_the_race(*arguments, **options):
        if not cached.exists():
            cached.parent.mkdir(parents=True, exist_ok=True)
            cached.hardlink_to(mapped)
        return run_child(*arguments, **options)

    monkeypatch.setattr(_yowasp, "run_child", lose_the_race)
    printed = tool.run("-i", "12", "-o", "48")
    assert "48.000 MHz (achieved)" in printed
    assert "Preparing to run" not in printed
    assert mapped.read_bytes() == b"in use"
    assert list(cached.parent.iterdir()) == [cached]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("echo noise; echo 'ERROR: no room' >&2; echo more; exit 1", "ERROR: no room"),
        ("exit 7", "exit status 7"),
        ("kill -9 $$", "it was ended by signal 9"),
    ],
)
def test_a_failure_is_one_line(install, script, reason):
    install("packer", script)
    with pytest.raises(ToolError, match=f"^packer failed: {reason}[^\n]*$"):
        find_tool("packer").run()


def test_a_module_is_hashed_once_and_again_after_an_upgrade(tmp_path, monkeypatch):
    wasm, hashed, file_digest = tmp_path / "a.wasm", [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda *given: hashed.append(1) or file_digest(*given))
    wasm.write_text("old")
    old = _yowasp.missing_code(wasm)
    assert (_yowasp.missing_code(wasm), len(hashed)) == (old, 1)
    wasm.write_text("new")
    os.utime(wasm, (1, 1))
    assert _yowasp.missing_code(wasm).name == hashlib.sha1(b"new").hexdigest()


@pytest.fixture
def uncompiled(tmp_path, monkeypatch):
    monkeypatch.setenv("YOWASP_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "router.wasm").touch()
    return Tool("router", ("sh", "-c", '[ "$0" != --help ] || sleep 0.1'), "1", package=tmp_path)


def test_the_first_compile_has_a_heartbeat(uncompiled, monkeypatch, capsys):
    monkeypatch.setattr(_children, "_HEARTBEAT_SECONDS", 0.02)
    uncompiled.run()
    assert " s, compiling router; this happens once\n" in capsys.readouterr().err


def test_an_unwritable_yowasp_cache_names_its_variable(uncompiled, tmp_path):
    (tmp_path / "cache").touch()
    with pytest.raises(ToolError, match=r"^cannot write YoWASP's cache in .*; set YOWASP_CACHE_DIR"):
        uncompiled.run()


def test_a_native_tool_has_the_share_folder_of_its_prefix(install, tmp_path):
    (tmp_path / "opt/bin").mkdir(parents=True)
    (tmp_path / "bitread").symlink_to(install("opt/bin/bitread", "echo bitread"))
    assert (find_tool("bitread").share, find_tool("bitread").version) == (tmp_path / "opt/share", "unknown")


def test_debians_xray_has_its_packages_version(install, tmp_path, monkeypatch):
    install("bitread", "echo bitread")
    install("dpkg-query", '[ "$3" = prjxray ] && printf 0.1+git7-4')
    assert find_tool("bitread").version == "unknown"
    monkeypatch.setattr(_tools, "_SYSTEM_PROGRAMS", tmp_path)
    assert find_tool("bitread").version == "0.1+git7-4"


def test_the_gowin_tools_are_found_without_being_started(install, monkeypatch):
    monkeypatch.setattr(_tools, "run_child", None)
    router = find_tool("nextpnr-himbaechel-gowin")
    assert (router.package / f"{router.name}.wasm").is_file()
    assert (router.share / "himbaechel/gowin").is_dir()
    packer = find_tool("gowin_pack")
    assert (packer.command[0], packer.version) == (sys.executable, importlib.metadata.version("apycula"))
    suites = install("gowin_pack", "exit 1")
    assert find_tool("gowin_pack").command == (suites,)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"))
    assert find_tool("gowin_pack") == packer
