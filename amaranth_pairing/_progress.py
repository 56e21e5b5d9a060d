"""Telling the user how far a long job has come."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ._cache import cache_root

Progress = Callable[[str], None]

_ROUTER_PASS = re.compile(r"Info: +iter=(\d+) wires=\d+ overused=(\d+)")
# nextpnr's router2 never gives up. In 70 routes that finished, a new low took at most 14 passes.
_STALLED_PASSES = 100
# Log lines that say how far Yosys or nextpnr has come, and how to put them.
_MILESTONES = (
    (re.compile(r"Preparing to run (\S+)\. "), "compiling {0}; this happens once and takes minutes"),
    (re.compile(r"\d+\.[\d.]* Executing (\S+)"), "pass {0}"),
    (re.compile(r"Info: +\d+ \|.*\| +(\d+)\|"), "routing, {0} arcs left"),
    (re.compile(r"Info: Routing globals"), "routing the global nets"),
    (re.compile(r"Info: Running main router loop"), "routing, first pass"),
    (_ROUTER_PASS, "routing, {1} wires overused after pass {0}"),
    (re.compile(r"Info: +(?:at iteration #|iter=)(\d+)"), "placing, iteration {0}"),
)


def silent(message: str) -> None:
    """The `Progress` that shows nothing."""


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


class Stage(NamedTuple):
    """A long run of a tool. What it prints becomes `log`, or is added to it if the tool `writes_log`."""

    name: str
    log: Path
    progress: Progress
    writes_log: bool = False

    @property
    def console(self) -> Path:
        return self.log.with_suffix(".console") if self.writes_log else self.log

    def tell(self, news: str) -> None:
        self.progress(f"{self.name}: {news}")

    def milestone(self) -> str:
        for line in reversed((tail(self.log) or tail(self.console)).splitlines()):
            for pattern, text in _MILESTONES:
                if match := pattern.match(line):
                    return text.format(*match.groups())
        return "working"

    def stall(self) -> str | None:
        """Why the tool will not finish, if its log shows that."""
        overused = [int(count) for _, count in _ROUTER_PASS.findall(tail(self.log))]
        fewest = min(overused, default=0)
        if fewest == 0 or fewest not in overused[:-_STALLED_PASSES]:
            return None
        return (
            f"{_STALLED_PASSES} passes of the router did not bring the overused wires below {fewest:,}; "
            "try another --seed, or a larger part"
        )

    def close_log(self) -> None:
        if self.writes_log:
            with self.log.open("ab") as output:
                output.write(self.console.read_bytes())
            self.console.unlink()

    def rescue_log(self) -> Path:
        """Scratch folders are removed after a failure, so the log is copied to a place that stays."""
        kept = cache_root() / "failed" / self.log.name
        kept.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.copyfile(self.log, kept))


def tail(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - (1 << 18)))
        return file.read().decode(errors="replace")
