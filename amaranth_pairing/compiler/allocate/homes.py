"""Where the values that cross a call live.

A call passes blocks of consecutive registers. Values are computed straight into the block that needs
them where that is safe, and copied there otherwise.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple

from ..bounds import Body, Operation, OperationT, Variable
from ..isa import Base
from .occupancy import Occupancy


@dataclass(eq=False)
class Area:
    """Consecutive registers in a routine's own frame. `offset` is set when the frame is packed."""

    size: int
    offset: int = 0


class Home(NamedTuple):
    area: Area | Base
    position: int

    def plus(self, distance: int) -> Home:
        return Home(self.area, self.position + distance)


NOWHERE = Home(Base.ABSOLUTE, 0)

Copy = Callable[[Variable, Variable], OperationT]  # (result, value)


@dataclass
class Layout(Generic[OperationT]):
    """A body with its copies. Variables without a home live within one block, in scratch registers."""

    blocks: list[list[OperationT]]
    homes: dict[Variable, Home]
    call_blocks: list[tuple[Home, Home, Home]] = dataclasses.field(default_factory=list)  # out, x, y
    # For a result that replaces an argument: the argument.
    overwrites: dict[Variable, Variable] = dataclasses.field(default_factory=dict)
    frame_size: int = 0


def _positions(ops: Sequence[Operation]) -> tuple[dict[Variable, int], dict[Variable | None, int]]:
    """Where each value is made, and where it is last read."""
    made_at = {op.result: n for n, op in enumerate(ops)}
    return made_at, {value: n for n, op in enumerate(ops) for value in op.sources}


class _Planner(Generic[OperationT]):
    """Steps are numbered in program order: block n is step 2n, and the call after it step 2n + 1."""

    def __init__(
        self, body: Body[OperationT], argument_homes: Sequence[Home], copy: Copy[OperationT]
    ) -> None:
        self.body = body
        homes = dict(zip((*body.x, *body.y), argument_homes, strict=True))
        self.layout = Layout([list(block) for block in body.blocks], homes)
        self.homes = homes
        self.copy_operation = copy
        self.made_in = {op.result: n for n, block in enumerate(body.blocks) for op in block}
        self.last_use: dict[Variable, int] = {}
        for n, block in enumerate(body.blocks):
            used = [*body.calls[n].x, *body.calls[n].y] if n < len(body.calls) else body.results
            self.last_use.update({value: 2 * n for op in block for value in op.sources})
            self.last_use.update(dict.fromkeys(used, 2 * n + 1))
        self.gathered: dict[tuple[Variable, ...], Home] = {}

    def copy(self, value: Variable, block: int) -> Variable:
        result = Variable(value.bound)
        self.layout.blocks[block].append(self.copy_operation(result, value))
        self.made_in[result] = block
        return result

    def store(self, value: Variable, home: Home, block: int, *, may_move_in: bool) -> Variable:
        if not (may_move_in and value in self.made_in and value not in self.homes):
            value = self.copy(value, block)
        self.homes[value] = home
        return value

    def consecutive(self, values: Sequence[Variable]) -> Home | None:
        if not values:
            return NOWHERE
        first = self.homes.get(values[0])
        return (
            first if first and all(self.homes.get(v) == first.plus(n) for n, v in enumerate(values)) else None
        )

    def pass_read_only(self, values: tuple[Variable, ...], block: int) -> Home:
        if values not in self.gathered:
            if (first := self.consecutive(values)) is None:
                first = Home(Area(len(values)), 0)
                for n, value in enumerate(values):
                    self.store(value, first.plus(n), block, may_move_in=True)
            self.gathered[values] = first
        return self.gathered[values]

    def pass_state(self, values: tuple[Variable, ...], others: tuple[Variable, ...], block: int) -> Home:
        """A block that the callee may overwrite."""
        spent = [self.last_use[value] <= 2 * block + 1 and value not in others for value in values]
        first = self.consecutive(values)
        if first is None or not isinstance(first.area, Area) or not all(spent):
            first = Home(Area(len(values)), 0)
            for n, value in enumerate(values):
                self.store(value, first.plus(n), block, may_move_in=spent[n])
        return first

    def place_calls(self) -> None:
        for block, call in enumerate(self.body.calls):
            if call.callee.in_place:
                out = x = self.pass_state(call.x, call.y, block)
            else:
                out, x = Home(Area(len(call.results)), 0), self.pass_read_only(call.x, block)
            self.layout.call_blocks.append((out, x, self.pass_read_only(call.y, block)))
            self.homes.update({result: out.plus(n) for n, result in enumerate(call.results)})

    def place_results(self, result_homes: Sequence[Home], may_reorder: bool) -> None:
        last = len(self.body.calls)
        arguments = {self.homes[value]: value for value in self.body.x}
        replaced = {arguments[home] for home in result_homes if home in arguments}
        # An argument that moves within its block is saved first, or two copies could wait for each other.
        pending = [
            (self.copy(value, last) if value in replaced else value, home)
            for value, home in zip(self.body.results, result_homes, strict=True)
            if self.homes.get(value) != home
        ]
        made_at, read_at = _positions(self.layout.blocks[last])
        is_too_soon = (
            made_at.get(value, math.inf) < read_at.get(arguments.get(home), 0) for value, home in pending
        )
        if may_reorder and any(is_too_soon):
            # Results that nothing here reads can wait for the readers of what they replace, and need no copy.
            self.layout.blocks[last].sort(key=lambda op: op.result not in read_at)
            made_at, read_at = _positions(self.layout.blocks[last])
        for value, home in pending:
            if (old := arguments.get(home)) is None:
                self.store(value, home, last, may_move_in=True)
            else:
                comes_after_readers = value in made_at and made_at[value] >= read_at.get(old, 0)
                self.layout.overwrites[self.store(value, home, last, may_move_in=comes_after_readers)] = old

    def place_survivors(self) -> None:
        for n, block in enumerate(self.layout.blocks):
            for value in (value for op in block for value in op.sources):
                if self.made_in.get(value, n) != n and value not in self.homes:
                    self.homes[value] = Home(Area(1), 0)

    def pack_frame(self) -> None:
        """First fit: areas that are never in use together share registers."""
        steps: dict[Area, list[int]] = {}
        for n, block in enumerate(self.layout.blocks):
            touched = [(2 * n, self.homes.get(value)) for op in block for value in (op.result, *op.sources)]
            touched += [(2 * n + 1, home) for homes in self.layout.call_blocks[n : n + 1] for home in homes]
            for step, home in touched:
                if home and isinstance(home.area, Area):
                    steps.setdefault(home.area, []).append(step)
        occupancy = Occupancy(2 * len(self.layout.blocks))
        for area in sorted(steps, key=lambda area: -area.size):
            area.offset = occupancy.take(area.size, steps[area][0], steps[area][-1])
        self.layout.frame_size = max((area.offset + area.size for area in steps), default=0)


def plan_homes(
    body: Body[OperationT],
    argument_homes: Sequence[Home],
    result_homes: Sequence[Home],
    copy: Copy[OperationT],
    *,
    may_reorder: bool = False,
) -> Layout[OperationT]:
    """`may_reorder` spares copies, each of which would lengthen a pass through an overlapped loop."""
    planner = _Planner(body, argument_homes, copy)
    planner.place_calls()
    planner.place_results(result_homes, may_reorder)
    planner.place_survivors()
    planner.pack_frame()
    return planner.layout
