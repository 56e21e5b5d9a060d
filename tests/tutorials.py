"""Follows a tutorial as its reader would: in one shell, from the top.

In a `console` block, `$ ` starts a command, and the lines after it are all that it prints; `...` stands for
any text. Any other block is a file, and the paragraph before it ends with its name.
"""

import re
import shlex
import subprocess
from typing import NamedTuple

_PART = re.compile(
    r"^## (?P<heading>.*?)$|(?:`(?P<file>[^`\s]+)`:\n\n)?^```(?P<kind>\w*)\n(?P<text>.*?)^```$", re.M | re.S
)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.M)
_END = "-- the step has ended --"
# Synthesis, routing and the firmware's compiler give other figures with each version of the tools.
_TOOL_FIGURE = re.compile(r"(\d[\d,.]*)")
_TOOL_LINE = re.compile(r"LUTs|flip-flops|MHz")
_FIRMWARE_FIGURE = re.compile(r"(\d+)(?= bytes$| cycles, \d+ of them)")
_TOLERANCE = 0.2


class Step(NamedTuple):
    command: str
    output: str
    installs: bool


def steps_of(page):
    heading = None
    for part in _PART.finditer(page):
        if part["heading"]:
            heading = part["heading"]
        elif part["kind"] == "console":
            before, *pieces = _COMMAND.split(part["text"])
            assert not before, f"this output has no command: {before}"
            for command, output in zip(pieces[::2], pieces[1::2], strict=True):
                yield Step(command, output, heading == "Install")
        else:
            assert part["file"], f"the page names no file for: {part['text']}"
            yield Step(f"printf %s {shlex.quote(part['text'])} > {part['file']}", "", False)


def matches(shown, printed):
    pattern, figures = "", []
    for line in shown.splitlines(keepends=True):
        pieces = (_TOOL_FIGURE if _TOOL_LINE.search(line) else _FIRMWARE_FIGURE).split(line)
        figures += pieces[1::2]
        pattern += _TOOL_FIGURE.pattern.join(map(_text_pattern, pieces[::2]))
    found = re.fullmatch(pattern, printed, re.S)
    return bool(found) and all(map(_is_near, figures, found.groups()))


def _text_pattern(text):
    if text == "...\n":
        return r"(?:[^\n]*\n)*?"
    # Columns of figures are padded to their width.
    return ".*?".join(re.sub(r"(\\ )+", " +", re.escape(piece)) for piece in text.split("..."))


def _is_near(shown, printed):
    if shown == printed:
        return True
    expected, actual = (float(text.replace(",", "").rstrip(".")) for text in (shown, printed))
    return abs(actual - expected) <= _TOLERANCE * expected


def follow(steps, folder, environment):
    """Fail at the first step that fails or prints something else than the page shows."""
    script = "".join(f"{step.command}\n[ $? = 0 ] || exit 1\necho '{_END}'\n" for step in steps)
    done = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        env=environment,
        text=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    *outputs, rest = done.stdout.split(_END + "\n")
    for step, printed in zip(steps, outputs, strict=False):
        assert matches(step.output, printed), f"$ {step.command}\n{printed}\nThe page has:\n{step.output}"
    assert len(outputs) == len(steps), f"$ {steps[len(outputs)].command}\n{rest}\nThis command failed."
