"""The cache on a full disk."""

import shutil
from types import SimpleNamespace

import pytest

from amaranth_pairing import ToolError
from amaranth_pairing._cache import cached_directory
from tests.disks import contents, full_disk


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("AMARANTH_PAIRING_CACHE", str(tmp_path))


@pytest.mark.parametrize("size", [1, 1000], ids=["the checksum", "the content"])
def test_a_write_that_fails_is_named_and_leaves_nothing(tmp_path, size):
    def fill(folder):
        (folder / "made").write_bytes(bytes(size))

    with pytest.raises(ToolError, match=r"cache in .*\(File too large\); set AMARANTH"), full_disk(10):
        cached_directory("kind", "key", fill)
    assert contents(tmp_path) == {"kind": None}
    assert (cached_directory("kind", "key", fill) / "made").read_bytes() == bytes(size)


@pytest.mark.parametrize(("free", "reason"), [(0, "No space left on device"), (1 << 30, "syntax error")])
def test_a_tool_that_fails_on_a_full_disk_is_not_blamed(monkeypatch, free, reason):
    def fill(folder):
        raise ToolError("verilator failed: syntax error")

    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=free))
    with pytest.raises(ToolError, match=reason):
        cached_directory("kind", "key", fill)
