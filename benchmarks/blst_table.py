"""The table that holds each board against blst, for the README and the performance page."""

from cells import BOARDS, code, duration, seconds_apart, table
from records import Performance, Row

# Timing a processor is no more exact than this.
_LEVEL = 1.05


def fastest_by_board(rows: list[Row]) -> dict[str, Row]:
    """Each board's fastest routed design for BLS12-381, the fastest board first."""
    routed = [row for row in rows if row["fmax_mhz"] and row["curve"] == "bls12-381"]
    fastest: dict[str, Row] = {}
    for row in sorted(routed, key=seconds_apart):
        fastest.setdefault(str(row["board"]), row)
    return fastest


def comparison(seconds: float, theirs: float) -> str:
    factor = max(seconds / theirs, theirs / seconds)
    if factor < _LEVEL:
        return "about the same"
    times = f"{factor:.1f}" if factor < 10 else f"{factor:.0f}"
    return f"{times}\N{MULTIPLICATION SIGN} {'faster' if seconds < theirs else 'slower'}"


def blst_table(data: Performance) -> str:
    """The rows are in the order of a pairing's time, blst's among them."""
    blst_pairing, blst_check = (1 / data["software"][job]["rate"] for job in ("bls12-381", "bls"))
    blst = ["blst, in software", None, f"one {data['processor']} core"]
    blst += [duration(blst_pairing), None, duration(blst_check), None]
    lines = [(blst_pairing, [text and f"*{text}*" for text in blst])]
    verifiers = fastest_by_board(data["verifiers"])
    for board, row in fastest_by_board(data["rows"]).items():
        title, fpga = BOARDS[board]
        pairing, check = seconds_apart(row), seconds_apart(verifiers[board])
        cells = [f"{title}, {row['cores']} cores" if row["cores"] else title, code(board), fpga]
        cells += [duration(pairing), comparison(pairing, blst_pairing)]
        cells += [duration(check), comparison(check, blst_check)]
        lines.append((pairing, cells))
    return table(
        "board | `--device` | FPGA | a pairing | beside blst | a BLS signature check | beside blst",
        (cells for _, cells in sorted(lines, key=lambda line: line[0])),
    )
