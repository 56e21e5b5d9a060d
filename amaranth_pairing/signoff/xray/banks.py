"""What Vivado sets on the pins that a design leaves idle."""

from collections import defaultdict

from amaranth_pairing.errors import ToolError

from .database import Database
from .fasm import Settings

_STEPDOWN = ".STEPDOWN"


def settle_idle_pins(tiles: defaultdict[str, Settings], database: Database) -> None:
    """Pull up an idle PUDC_B, and step down every pin of a bank that has a pin at 1.8 V or less."""
    used = {(tile, name.partition(".")[0]) for tile in tiles if "IOB33" in tile for name in tiles[tile]}
    bank_pins = [pin for pin in database.package_pins if "IOB33" in pin.tile]
    low_banks = {
        pin.bank for pin in bank_pins if any(name.endswith(_STEPDOWN) for name in tiles.get(pin.tile, ()))
    }

    def enable(tile: str, site: str, ending: str) -> None:
        if (tile, _half(site)) not in used:
            tiles[tile][_feature(database, tile, _half(site), ending)] = 1

    for bank in sorted(low_banks):
        tiles[f"HCLK_IOI3_{database.bank_centres[bank]}"]["STEPDOWN"] = 1
    for pin in bank_pins:
        if pin.bank in low_banks:
            for site in database.tiles[pin.tile]["sites"]:
                enable(pin.tile, site, _STEPDOWN)
        if "PUDC_B" in pin.function:
            receiver = "LVCMOS18.IN" if pin.bank in low_banks else "LVTTL.IN"
            for ending in (receiver, ".IN_ONLY", ".PULLTYPE.PULLUP"):
                enable(pin.tile, pin.site, ending)


def _half(site: str) -> str:
    """X-Ray's name for a site within its tile, which goes by the parity of the site's row."""
    return f"IOB_Y{int(site[-1]) % 2}"


def _feature(database: Database, tile: str, half: str, ending: str) -> str:
    """Names list the I/O standards that they are for, and those lists grow with the database."""
    kind = database.tiles[tile]["type"].removesuffix("_SING")
    for name, _ in database.features(kind, "CLB_IO_CLK").words:
        if name.startswith(half) and name.endswith(ending):
            return name
    raise ToolError(f"Project X-Ray does not know a feature {tile}.{half}.*{ending}")
