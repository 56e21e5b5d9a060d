"""The named curves, and how a name becomes a curve. docs/curves.md cites their security estimates."""

import dataclasses
import functools
import os
import re
from typing import NamedTuple

from amaranth_pairing.errors import UsageError

from .curve import Curve
from .curve_file import read_curve
from .families import get_family
from .seeds import parse_seed
from .tower import Flat


class _Preset(NamedTuple):
    """A seed and the choices that convention fixes. Generators that are left out are derived."""

    family: str
    seed: int
    i2: int
    a: int | None = None
    b: int | None = None
    v2: Flat | None = None
    xi: Flat | None = None
    g1: tuple[int, ...] | None = None
    g2: tuple[int, ...] | None = None


_PRESETS = {
    # Generators: Zcash, and the CFRG draft on pairing-friendly curves.
    "bls12-381": _Preset(
        "BLS12",
        -0xD201000000010000,
        b=4,
        i2=-1,
        xi=(1, 1),
        g1=(
            0x17F1D3A73197D7942695638C4FA9AC0FC3688C4F9774B905A14E3A3F171BAC586C55E83FF97A1AEFFB3AF00ADB22C6BB,
            0x8B3F481E3AAA0F1A09E30ED741D8AE4FCF5E095D5D00AF600DB18CB2C04B3EDD03CC744A2888AE40CAA232946C5E7E1,
        ),
        g2=(
            0x24AA2B2F08F0A91260805272DC51051C6E47AD4FA403B02B4510B647AE3D1770BAC0326A805BBEFD48056C8C121BDB8,
            0x13E02B6052719F607DACD3A088274F65596BD0D09920B61AB5DA61BBDC7F5049334CF11213945D57E5AC7D055D042B7E,
            0xCE5D527727D6E118CC9CDC6DA2E351AADFD9BAA8CBDD3A76D429A695160D12C923AC9CC3BACA289E193548608B82801,
            0x606C4A02EA734CC32ACD2B02BC28B99CB3E287E85A763AF267492AB572E99AB3F370D275CEC1DA1AAA9075FF05F79BE,
        ),
    ),
    # Generators: Zexe, and EIP-2539.
    "bls12-377": _Preset(
        "BLS12",
        0x8508C00000000001,
        b=1,
        i2=-5,
        xi=(0, 1),
        g1=(
            0x8848DEFE740A67C8FC6225BF87FF5485951E2CAA9D41BB188282C8BD37CB5CD5481512FFCD394EEAB9B16EB21BE9EF,
            0x1914A69C5102EFF1F674F5D30AFEEC4BD7FB348CA3E52D96D182AD44FB82305C2FE3D3634A9591AFD82DE55559C8EA6,
        ),
        g2=(
            0x18480BE71C785FEC89630A2A3841D01C565F071203E50317EA501F557DB6B9B71889F52BB53540274E3E48F7C005196,
            0xEA6040E700403170DC5A51B1B140D5532777EE6651CECBE7223ECE0799C9DE5CF89984BFF76FE6B26BFEFA6EA16AFE,
            0x690D665D446F7BD960736BCBB2EFB4DE03ED7274B49A58E458C282F832D204F2CF88886D8C7C2EF094094409FD4DDF,
            0xF8169FD28355189E549DA3151A70AA61EF11AC3D591BF12463B01ACEE304C24279B83F5E52270BD9A1CDD185EB8F93,
        ),
    ),
    "bls12-461": _Preset("BLS12", -(2**77) + 2**50 + 2**33, b=4, i2=-1, xi=(1, 1)),
    # Ethereum's curve. Generators: EIP-197.
    "bn254": _Preset(
        "BN",
        0x44E992B44A6909F1,
        b=3,
        i2=-1,
        xi=(9, 1),
        g1=(0x1, 0x2),
        g2=(
            0x1800DEEF121F1E76426A00665E5C4479674322D4F75EDADD46DEBD5CD992F6ED,
            0x198E9393920D483A7260BFB731FB5D25F1AA493335A9E71297E485B7AEF312C2,
            0x12C85EA5DB8C6DEB4AAB71808DCB408FE3D1E7690C43D37B4CE6CC0166FA7DAA,
            0x90689D0585FF075EC9E99AD690C3395BC4B313370B38EF355ACDADCD122975B,
        ),
    ),
    # Generators: those of RELIC and AMCL.
    "bn254n": _Preset(
        "BN",
        -(2**62 + 2**55 + 1),
        b=2,
        i2=-1,
        xi=(1, 1),
        g1=(0x2523648240000001BA344D80000000086121000000000013A700000000000012, 0x1),
        g2=(
            0x61A10BB519EB62FEB8D8C7E8C61EDB6A4648BBB4898BF0D91EE4224C803FB2B,
            0x516AAF9BA737833310AA78C5982AA5B1F4D746BAE3784B70D8C34C1E7D54CF3,
            0x21897A06BAF93439A90E096698C822329BD0AE6BDBE09BD19F0E07891CD2B9A,
            0xEBB2B0E7C8B15268F6D4456F5F38D37B09006FFD739C9578A2D1AEC6B3ACE9B,
        ),
    ),
    # Generators: those published under the name Fp254BNa.
    "bn254b": _Preset(
        "BN",
        2**62 - 2**54 + 2**44,
        b=5,
        i2=-5,
        xi=(0, 1),
        g1=(0x1, 0xD45589B158FAAF6AB0E4AD38D998E9982E7FF63964EE1460342A592677CCCB0),
        g2=(
            0x19B0BEA4AFE4C330DA93CC3533DA38A9F430B471C6F8A536E81962ED967909B5,
            0xA1CF585585A61C6E9880B1F2A5C539F7D906FFF238FA6341E1DE1A2E45C3F72,
            0x17ABD366EBBD65333E49C711A80A0CF6D24ADF1B9B3990EEDCC91731384D2627,
            0xEE97D6DE9902A27D00E952232A78700863BC9AA9BE960C32F5BF9FD0A32D345,
        ),
    ),
    "bn258": _Preset("BN", 2**63 + 857, b=12, i2=-1, xi=(5, 1)),
    # Generators: the CFRG draft on pairing-friendly curves.
    "bn462": _Preset(
        "BN",
        2**114 + 2**101 - 2**14 - 1,
        b=5,
        i2=-1,
        xi=(2, 1),
        g1=(
            0x21A6D67EF250191FADBA34A0A30160B9AC9264B6F95F63B3EDBEC3CF4B2E689DB1BBB4E69A416A0B1E79239C0372E5CD70113C98D91F36B6980D,
            0x118EA0460F7F7ABB82B33676A7432A490EEDA842CCCFA7D788C659650426E6AF77DF11B8AE40EB80F475432C66600622ECAA8A5734D36FB03DE,
        ),
        g2=(
            0x257CCC85B58DDA0DFB38E3A8CBDC5482E0337E7C1CD96ED61C913820408208F9AD2699BAD92E0032AE1F0AA6A8B48807695468E3D934AE1E4DF,
            0x1D2E4343E8599102AF8EDCA849566BA3C98E2A354730CBED9176884058B18134DD86BAE555B783718F50AF8B59BF7E850E9B73108BA6AA8CD283,
            0xA0650439DA22C1979517427A20809ECA035634706E23C3FA7A6BB42FE810F1399A1F41C9DDAE32E03695A140E7B11D7C3376E5B68DF0DB7154E,
            0x73EF0CBD438CBE0172C8AE37306324D44D5E6B0C69AC57B393F1AB370FD725CC647692444A04EF87387AA68D53743493B9EBA14CC552CA2A93A,
        ),
    ),
    "bls24-318": _Preset("BLS24", -(2**32) + 2**28 + 2**12, b=5, i2=-1, v2=(3, 1)),
    "bls24-559": _Preset("BLS24", -(2**56) - 2**43 + 2**9 - 2**6, b=9, i2=-1, v2=(1, 1)),
    "gmt8-544": _Preset("GMT8", 2**64 - 2**54 + 2**37 + 2**32 - 4, a=2, i2=5, xi=(0, 1)),
}

#: The names of the preset curves, for `get_curve`.
CURVE_NAMES = tuple(_PRESETS)

# Keyed without case or separators.
_SPELLINGS = {name.replace("-", ""): name for name in _PRESETS} | {"bn128": "bn254", "altbn128": "bn254"}


def get_curve(name: str | os.PathLike[str]) -> Curve:
    """A preset such as `bls12-381`, a `FAMILY:SEED` such as `bn:-0x29`, or the path of a curve file.

    Case, hyphens and underscores in a preset's name do not matter. `bn128` and `alt_bn128` mean `bn254`.
    A seed is decimal, `0x` hex, or a sum of those and powers of 2, such as `-2^32 + 2^28 + 2^12`.

    Raises `UsageError` for an unknown name or a file that cannot be opened, and `InputError` for a seed
    or a file that gives no curve.
    """
    if isinstance(name, os.PathLike):
        return read_curve(name)
    if not isinstance(name, str):  # `open` would take an integer for a file descriptor, and close it
        raise UsageError(f"a curve is given by a name or a path, not {type(name).__name__}")
    if preset := _SPELLINGS.get(re.sub(r"[-_\s]", "", name.lower())):
        return _preset(preset)
    if name.lower().endswith(".toml") or os.path.isfile(name):
        return read_curve(name)
    family, colon, seed = name.partition(":")
    if not colon:
        raise UsageError(
            f"unknown curve {name!r}; the known ones are {', '.join(CURVE_NAMES)}, "
            "or give FAMILY:SEED or a .toml file"
        )
    return _custom(get_family(family).name, parse_seed(seed))


@functools.cache
def _custom(family: str, seed: int) -> Curve:
    return Curve.from_seed(family, seed)


@functools.cache
def _preset(name: str) -> Curve:
    family, seed, i2, a, b, v2, xi, g1, g2 = _PRESETS[name]
    curve = Curve.from_seed(family, seed, name=name, a=a, b=b, i2=i2, v2=v2, xi=xi)
    # Checking the generators' order would be the slowest step of all; the tests do it instead.
    return dataclasses.replace(curve, _g1=g1, _g2=g2)
