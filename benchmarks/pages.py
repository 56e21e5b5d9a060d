"""Write docs/performance.md and the README's table from the records."""

from pathlib import Path

from blst_table import blst_table
from performance_page import render
from records import Records, read_records

from amaranth_pairing._files import replace_paths
from amaranth_pairing.errors import InputError

PAGE = Path(__file__).parents[1] / "docs/performance.md"
README = Path(__file__).parents[1] / "README.md"
START, END = "<!-- ./do benchmark writes from here -->\n", "<!-- to here -->\n"


def with_table(readme: str, table: str) -> str:
    before, _, rest = readme.partition(START)
    _, end, after = rest.partition(END)
    if not end:
        raise InputError(f"{README.name} lacks the lines {START.strip()} and {END.strip()}")
    return f"{before}{START}{table}\n{END}{after}"


def page_texts(records: Records) -> dict[Path, str]:
    readme = with_table(README.read_text("utf-8"), blst_table(records.performance))
    return {PAGE: render(records), README: readme}


def write_pages() -> None:
    replace_paths({path: text.encode() for path, text in page_texts(read_records()).items()})
