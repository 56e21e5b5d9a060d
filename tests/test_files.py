import errno
import itertools
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from amaranth_pairing import UsageError
from amaranth_pairing._files import check_writable, replace_file, replace_files
from tests.disks import contents, full_disk

OLD = {"a": b"old a", "b": b"old b", "stale": b"old", "mine": b"the user's"}
NEW = {"a": b"new a", "deep/er/c": b"new c", "b": b"new b" * 100}
AFTER = {**NEW, "mine": b"the user's", "deep": None, "deep/er": None}
# Three old files leave, and three new ones come.
RENAMES = range(6)


@pytest.fixture
def folder(tmp_path):
    for name, content in OLD.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def replace(folder):
    replace_files(folder, NEW, remove=["stale", "a", "absent"])


def disturb_rename(monkeypatch, number, disturb, *, after=False):
    calls, rename = itertools.count(), os.replace

    def disturbed(source, target):
        is_due = next(calls) == number
        if is_due and not after:
            disturb()
        rename(source, target)
        if is_due and after:
            disturb()

    monkeypatch.setattr(os, "replace", disturbed)


def fail():
    raise OSError(errno.EIO, "Input/output error")


def test_a_set_is_replaced_from_any_thread(folder):
    with ThreadPoolExecutor() as pool:
        pool.submit(replace, folder).result()
    assert contents(folder) == AFTER


@pytest.mark.parametrize("within", [".", "not/yet"])
def test_a_full_disk_changes_nothing(folder, within):
    with pytest.raises(UsageError, match=r"cannot write '.*/b' \(File too large\)"), full_disk(100):
        replace(folder / within)
    assert contents(folder) == OLD


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("number", RENAMES)
def test_a_failure_at_any_rename_changes_nothing(folder, monkeypatch, number, after):
    disturb_rename(monkeypatch, number, fail, after=after)
    with pytest.raises(UsageError, match="Input/output error"):
        replace(folder)
    assert contents(folder) == OLD


@pytest.mark.parametrize("number", RENAMES)
def test_ctrl_c_waits_until_the_set_is_whole(folder, monkeypatch, number):
    disturb_rename(monkeypatch, number, lambda: signal.raise_signal(signal.SIGINT))
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            replace(folder)
    finally:
        assert signal.signal(signal.SIGINT, usual) is signal.default_int_handler
    assert contents(folder) == AFTER


def test_a_link_is_followed_and_permissions_stay(folder):
    (folder / "a").chmod(0o640)
    (folder / "link").symlink_to("a")
    replace_file(folder / "link", b"new")
    assert (folder / "link").is_symlink() and (folder / "a").read_bytes() == b"new"
    assert (folder / "a").stat().st_mode & 0o777 == 0o640


def test_the_longest_name_can_be_written(tmp_path):
    replace_file(tmp_path / ("n" * 255), b"new")
    assert contents(tmp_path) == {"n" * 255: b"new"}


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir, lambda path: path.symlink_to(path)])
def test_what_is_no_file_is_not_replaced(folder, make):
    make(folder / "odd")
    with pytest.raises(UsageError, match=r"cannot write '.*/odd'"):
        check_writable(folder / "odd")
    with pytest.raises(UsageError, match=r"cannot write '.*/odd'"):
        replace_files(folder, {"a": b"new", "odd": b"new"})
    assert contents(folder) == {**OLD, "odd": None}


def test_checking_changes_nothing(folder):
    check_writable(folder / "a")
    check_writable(folder / "not" / "yet")
    with pytest.raises(UsageError, match="Not a directory"):
        check_writable(folder / "a" / "below")
    assert contents(folder) == OLD
