"""The manual's Python examples run, and its links lead somewhere."""

import re
import runpy
from pathlib import Path

import luna_soc  # noqa: F401 - it puts its copy of amaranth-soc on the path
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "benchmarks/README.md",
    *sorted((ROOT / "docs").rglob("*.md")),
]


def examples():
    """Today's, and those of the last release's manual that differ from them."""
    shown = set()
    # test_tutorials.py runs those of the tutorials.
    guide = [page for page in PAGES if page.parent.name != "tutorials"]
    for page in [*guide, ROOT / "tests/release/manual.md"]:
        for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)):
            marks = [pytest.mark.large] if "ArrayDriver" in code else []
            if code not in shown:
                yield pytest.param(code, id=f"{page.stem}-{number}", marks=marks)
            shown.add(code)


@pytest.mark.parametrize("code", list(examples()))
def test_example(code, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    example = tmp_path / "example.py"
    # Some make a component for the reader's own design, and so never elaborate it.
    example.write_text("# amaranth: UnusedElaboratable=no\n" + code, encoding="utf-8")
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out or len(list(tmp_path.iterdir())) > 1, "the example shows nothing"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_as_plain_markdown(page):
    """`./do docs` checks those of the built manual, the ones into the reference included."""
    links = re.findall(r"\]\((?!https?:|#amaranth_pairing\.)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    places = [(page.parent / (file or page.name), anchor) for file, anchor in links]
    assert [path for path, _ in places if not path.exists()] == []
    assert [(path.name, anchor) for path, anchor in places if anchor and anchor not in anchors(path)] == []


def test_the_arithmetic_table_has_the_units_present_timing():
    rows = runpy.run_path(str(ROOT / "benchmarks/measure_arithmetic.py"))["rows"]()
    page = (ROOT / "docs/arithmetic.md").read_text("utf-8")
    assert [row.start for row in rows if row.start not in page] == []
