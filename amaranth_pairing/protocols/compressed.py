"""Zcash's points of BLS12-381: three flag bits over x, and maybe y. Big-endian, imaginary half first."""

from collections.abc import Sequence
from typing import NamedTuple

from amaranth_pairing._fields import naming, read_octets
from amaranth_pairing.curves import get_curve
from amaranth_pairing.errors import InputError
from amaranth_pairing.formulas.towers.joint_roots import LANES
from amaranth_pairing.host import Result
from amaranth_pairing.host.operations import Operations
from amaranth_pairing.host.points import Point, check_group

from .layout import FIELD_BYTES, pack, reduced_point, unpack
from .refusals import Given, refusal_of
from .session import Affine, Numbers, Session, point_slots

CURVE = "bls12-381"
_COMPRESSED, _INFINITY, _LARGER = 0x80, 0x40, 0x20
_FLAGS = _COMPRESSED | _INFINITY | _LARGER
_SWAPPED = "it lies in G2 with its Fp2 halves swapped; give the imaginary half first"


class Encoded(NamedTuple):
    """A point whose bytes are well-formed, and which the core has yet to validate.

    `field` is what messages call it. `x` is None at infinity, and `y` is None unless the bytes have it.
    """

    field: str
    group: int
    x: Numbers | None
    larger: bool = False
    y: Numbers | None = None

    @property
    def slots(self) -> Numbers:
        """As a whole verification takes it."""
        return (0,) * self.group + (0, 1) if self.x is None else (*self.x, int(self.larger), 0)

    @property
    def compressed(self) -> bytes:
        if self.x is None:
            return _flagged(bytes(self.group * FIELD_BYTES), _COMPRESSED | _INFINITY)
        return _flagged(pack(reversed(self.x), FIELD_BYTES), _COMPRESSED | _LARGER * self.larger)

    @property
    def point(self) -> Affine:
        """Of one that has its y."""
        return None if self.x is None or self.y is None else self.x + self.y

    def hint(self) -> str | None:
        """A likely cause of the core's refusal. It only words a decision that has been made."""
        if self.point is not None:
            return Given(self.field, self.group, self.point, get_curve(CURVE), "imaginary").hint()
        return _SWAPPED if self.group == 2 and self.x and _is_x_in_g2(self.x[::-1]) else None


def compress(group: int, point: Point) -> bytes:
    """Zcash's encoding of a point of BLS12-381, in 48 bytes (G1) or 96 (G2). It runs on the host.

    Raises `InputError` for a point off the curve, whose y would not survive decompression.
    """
    numbers = reduced_point(group, point, get_curve(CURVE).p)
    if numbers is not None and not get_curve(CURVE).group(group).on_curve(numbers):
        raise InputError(f"the point is not on the curve of G{group}")
    return encoded("the point", group, numbers).compressed


def decompress(driver: Operations, group: int, data: bytes) -> Result[Affine]:
    """The point of G1 or G2 that `compress` encodes as `data`. Raises `InputError` for any other bytes."""
    check_group(group)
    session = Session(driver, "decompression", CURVE)
    [point] = validated(session, [read_compressed("the point", group, data)])
    return session.result(point)


def encoded(field: str, group: int, point: Affine) -> Encoded:
    """The compressed form of a point of the curve."""
    if point is None:
        return Encoded(field, group, None)
    # The real half of y decides only if the imaginary one is 0.
    return Encoded(field, group, point[:group], (point[-1] or point[group]) > get_curve(CURVE).p // 2)


def group_of(field: str, data: bytes) -> int:
    """Which a point of either form is in. 96 bytes may be either, and then the first bit tells."""
    size = len(read_octets(field, data, FIELD_BYTES, 2 * FIELD_BYTES, 4 * FIELD_BYTES)) // FIELD_BYTES
    return 2 if size == 4 or (size == 2 and data[0] & _COMPRESSED) else 1


def read_point(field: str, group: int, data: bytes) -> Encoded:
    """Compressed or uncompressed."""
    size = group * FIELD_BYTES
    data = read_octets(field, data, size, 2 * size)
    if len(data) == size:
        return read_compressed(field, group, data)
    with naming(field):
        if data[0] & _COMPRESSED:
            raise InputError(
                f"its first bit says that it is compressed, so it must be {size} bytes in G{group}"
            )
        if data[0] & _LARGER:
            raise InputError("the sign flag is set, which only a compressed point may have")
        if _is_infinity(data):
            return Encoded(field, group, None)
    x, y = (unpack(part, FIELD_BYTES)[::-1] for part in (data[:size], data[size:]))
    return encoded(field, group, x + y)._replace(y=y)


def read_compressed(field: str, group: int, data: bytes) -> Encoded:
    data = read_octets(field, data, group * FIELD_BYTES)
    with naming(field):
        if not data[0] & _COMPRESSED:
            # The flags may have moved with their half.
            hint = f" ({_SWAPPED})" if group == 2 and _holds_swapped(data) else ""
            raise InputError(f"the compression flag, which is its first bit, is not set{hint}")
        if _is_infinity(data):
            return Encoded(field, group, None)
    return Encoded(field, group, unpack(_flagged(data, 0), FIELD_BYTES)[::-1], bool(data[0] & _LARGER))


def validated(session: Session, points: Sequence[Encoded]) -> list[Affine]:
    """Points of one group, decompressed and checked on all lanes. Raises `InputError` for a bad one."""
    driver, group = session.driver, points[0].group
    lacking = {n: point for n, point in enumerate(points) if point.x is not None and point.y is None}
    is_checked = group == 1 and len(lacking) > driver.width and driver.has_entry("g1-keys")
    find_ys = _checked_ys if is_checked else _ys
    ys = dict(zip(lacking, find_ys(session, list(lacking.values())) if lacking else (), strict=True))
    whole = [point._replace(y=ys.get(n, point.y)).point for n, point in enumerate(points)]

    unchecked = [n for n, point in enumerate(whole) if point is not None and not (is_checked and n in ys)]
    if unchecked:
        answers = session.answers(f"g{group}-check", (point_slots(group, whole[n]) for n in unchecked))
        for n, answer in zip(unchecked, answers, strict=True):
            if isinstance(answer, InputError):
                raise refusal_of(answer, {"PQ"[group - 1]: points[n]})
    return whole


def _ys(session: Session, points: list[Encoded]) -> list[Numbers]:
    group, ys = points[0].group, []
    answers = session.answers(f"g{group}-decompress", (point.slots[:-1] for point in points))
    for point, answer in zip(points, answers, strict=True):
        if isinstance(answer, InputError):
            raise refusal_of(answer, {"PQ"[group - 1]: point})
        ys.append(answer.value)
    return ys


def _checked_ys(session: Session, points: list[Encoded]) -> list[Numbers]:
    """Of points of G1, `LANES` to a start. The last point fills up the last start."""
    padded = points + points[-1:] * (-len(points) % LANES)
    fours = [padded[n : n + LANES] for n in range(0, len(padded), LANES)]
    cases = ([point.slots[part] for part in (0, 1) for point in four] for four in fours)
    ys: list[Numbers] = []
    for four, answer in zip(fours, session.answers("g1-keys", cases), strict=True):
        if isinstance(answer, InputError):
            raise refusal_of(answer, {f"f{n}": point for n, point in enumerate(four)})
        ys += [(y,) for y in answer.value]
    return ys[: len(points)]


def _is_infinity(data: bytes) -> bool:
    if data[0] & _INFINITY and (data[0] & _LARGER or any(_flagged(data, 0))):
        raise InputError("the infinity flag is set, and so are bits that must then be 0")
    return bool(data[0] & _INFINITY)


def _holds_swapped(data: bytes) -> bool:
    first, second = data[:FIELD_BYTES], data[FIELD_BYTES:]
    return bool(second[0] & _COMPRESSED) and _is_x_in_g2(unpack(first + _flagged(second, 0), FIELD_BYTES))


def _is_x_in_g2(x: Numbers) -> bool:
    curve = get_curve(CURVE)
    tower, g2 = curve.tower, curve.group(2)
    y_squared = tower.add(tower.mul(tower.mul(x, x), x), g2.b)
    return tower.has_root(y_squared, 2) and x + tower.root(y_squared, 2) in g2


def _flagged(data: bytes, flags: int) -> bytes:
    return bytes([data[0] & ~_FLAGS | flags]) + data[1:]
