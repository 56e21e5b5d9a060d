"""The driver's and the simulator's examples print the right answers."""

import inspect
import re
import textwrap
from pathlib import Path

from amaranth_pairing.formulas import pairing
from amaranth_pairing.sim import simulate


def run_example(code):
    names = {"__name__": "example"}
    exec(code, names)
    return names


def test_the_simulation_example(capsys):
    (code,) = re.findall(r"::\n((?:\n| {4}.*\n)+)", inspect.getdoc(simulate) or "")
    run_example(textwrap.dedent(code))
    assert capsys.readouterr().out == "1000\n"


def test_the_driver_example(capsys):
    text = (Path(__file__).parents[2] / "docs/driver.md").read_text("utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    names = run_example(code)
    assert names["result"].value == pairing(names["core"].curve, names["P"], names["Q"])
    assert capsys.readouterr().out.splitlines()[1:] == ["computed", "refused", "computed"]
