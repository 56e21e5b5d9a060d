"""The waveform's file, on every engine: private, and whole or absent."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from amaranth_pairing import UsageError
from amaranth_pairing.sim import simulate
from tests.disks import contents, full_disk
from tests.sim.test_simulation import START, Sampler

EARLIER = {"a.vcd": b"an earlier waveform"}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a.vcd"
    path.write_bytes(EARLIER["a.vcd"])
    path.chmod(0o666)
    return path


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_only_the_owner_can_ever_read_it(engine, path):
    usual = os.umask(0)
    try:
        with path.open("rb") as onlooker, simulate(Sampler, engine=engine, vcd=path) as sim:
            assert [mode(other) for other in path.parent.iterdir() if other != path] == [0o600]
            assert sim.run_until("count", START + 3 * 250, limit=1000) and sim.cycles == 250
            sim.close()
            assert onlooker.read() == EARLIER["a.vcd"]
    finally:
        os.umask(usual)
    assert list(path.parent.iterdir()) == [path] and mode(path) == 0o600
    assert f"b{START + 3 * 250:b} ".encode() in path.read_bytes().replace(b"b00000", b"b")


@pytest.mark.parametrize("cycles", [0, 2**62], ids=["at the end", "in mid-run"])
def test_a_full_disk_ends_the_run_and_leaves_the_earlier_one(engine, path, cycles):
    sim = simulate(Sampler, engine=engine, vcd=path)
    with pytest.raises(UsageError, match=r"waveform .*a\.vcd: File too large"), full_disk(100), sim:
        sim.step(cycles)
    assert contents(path.parent) == EARLIER


def test_a_failure_is_not_forgotten_when_there_is_room_again(engine, path):
    sim = simulate(Sampler, engine=engine, vcd=path)
    with pytest.raises(UsageError, match="File too large"), full_disk(100):
        sim.step(2**62)
    for call in (sim.step, sim.close):
        with pytest.raises(UsageError, match="File too large"):
            call()
    assert contents(path.parent) == EARLIER


def test_a_pipe_is_written_and_not_replaced(engine, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe.vcd")
    with ThreadPoolExecutor() as pool:
        read = pool.submit(pipe.read_bytes)
        with simulate(Sampler, engine=engine, vcd=pipe) as sim:
            sim.step(3)
    assert b"$enddefinitions" in read.result() and pipe.is_fifo()


def test_a_link_is_followed(path):
    (link := path.with_name("link.vcd")).symlink_to(path)
    simulate(Sampler, engine="amaranth", vcd=link).close()
    assert link.is_symlink() and b"$enddefinitions" in path.read_bytes() and mode(path) == 0o600


def test_a_run_that_fails_keeps_its_waveform_for_study(path):
    with pytest.raises(UsageError, match="no port"), simulate(Sampler, engine="amaranth", vcd=path) as sim:
        sim.get("absent")
    assert b"$enddefinitions" in path.read_bytes()


def test_ctrl_c_leaves_the_earlier_one(path):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        simulate(interrupt, engine="amaranth", vcd=path)
    assert contents(path.parent) == EARLIER
    with pytest.raises(KeyboardInterrupt), simulate(Sampler, engine="amaranth", vcd=path):
        interrupt()
    assert contents(path.parent) == EARLIER
