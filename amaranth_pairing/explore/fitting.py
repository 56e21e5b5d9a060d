"""The fastest core that a part holds.

The candidates are the presets with each multiplier at each DSP budget, so a command line can name the winner.
They are tried in the order of their estimated cycles. Only one that may fit is compiled.
"""

import heapq
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from amaranth_pairing._cache import cached_directory, digest
from amaranth_pairing._checks import require_integer
from amaranth_pairing.arithmetic.multipliers import MULTIPLIERS, multiplier_kind
from amaranth_pairing.bus.streams.array import MAX_CORES
from amaranth_pairing.cores import NamedCore, build_core, get_core
from amaranth_pairing.cores.catalog import PRESETS
from amaranth_pairing.cores.compose import BASIC_ENTRIES, DEFAULT_CURVE, entry_names, find_curve
from amaranth_pairing.cores.description import AnyCurve
from amaranth_pairing.curves.montgomery import MontgomeryCurve
from amaranth_pairing.errors import InputError, UsageError
from amaranth_pairing.flow import find_device
from amaranth_pairing.formulas import EntryPoint, ProgramError, select_entry_points
from amaranth_pairing.formulas.entries.verifications import verification_entry_points
from amaranth_pairing.targets import Device, FitError, Resources

from .area import compiled_size, estimated_size, resources_of
from .candidates import shrinking
from .cycles import timed_work
from .datapaths import ProgramSize
from .designs import DEFAULT_ENTRIES
from .jobs import toolkit_digest

# The most that the serial link adds to the listed builds.
_LINK = Resources(luts=750, ffs=400, dsps=0, brams=1)
# A fuller chip routes badly, and the estimates may be low.
_USABLE_LOGIC = 0.85
# Where LUTs and flip-flops share cells, nextpnr packs each into this many. Such small chips route when full.
_CELLS_EACH, _USABLE_CELLS = 0.82, 0.95
# The shares of the estimated logic and of the counted RAM that synthesis does not get below.
_SURE_LOGIC, _SURE_RAM = 0.7, 0.85
# The open flow has routed no core of more DSP blocks.
_ROUTABLE_DSPS = 240
_NO_PROGRAM = ProgramSize(instructions=1, registers=1, constants=1, operands=1, results=1)

Names = tuple[str, ...]


class Choice(NamedTuple):
    """Arguments of `get_core`. None is the preset's own."""

    core: str
    multiplier: str
    dsp_budget: int | None
    entries: Names | None


def _with_links(used: Resources, cores: int) -> Resources:
    return Resources(**{name: cores * (count + vars(_LINK)[name]) for name, count in vars(used).items()})


def _scaled(used: Resources, logic: float, ram: float) -> Resources:
    return Resources(round(used.luts * logic), round(used.ffs * logic), used.dsps, round(used.brams * ram))


def check_fit(core: NamedCore, device: Device, cores: int = 1) -> None:
    """Raise `FitError` if that many with their links are surely too big. Only synthesis tells a near miss."""
    require_integer("cores", cores, 1, MAX_CORES)
    # Compiling takes long on just those cores whose multipliers are far too big.
    device.check_fit(Resources(luts=0, ffs=0, dsps=cores * core.dsp_count, brams=0))
    used = _with_links(resources_of(core, compiled_size(core)), cores)
    device.check_fit(_scaled(used, _SURE_LOGIC, _SURE_RAM), "at least ")


@dataclass(frozen=True, kw_only=True)
class Request:
    """What `fit` is asked; its docstring has the fields."""

    device: Device
    curve: AnyCurve | None
    modulus: int | None = None
    entries: Names | None = None
    needs: Names = DEFAULT_ENTRIES
    entry_points: tuple[EntryPoint, ...] = ()
    multiplier: str | None = None
    dsp_budget: int | None = None
    cores: int | None = None

    def make(self, choice: Choice) -> NamedCore:
        name, multiplier, budget, entries = choice
        target = self.device.target
        if not self.entry_points:
            return get_core(
                name, self.curve, target, multiplier=multiplier, dsp_budget=budget, entries=entries
            )
        return build_core(
            self.entry_points,
            self.modulus,
            core=name,
            curve=self.curve,
            target=target,
            entries=entries or (),
            multiplier=multiplier,
            dsp_budget=budget,
        )

    def choose(self) -> Choice:
        """Raises `FitError` if nothing fits, or the reason why no core can do the work on any part."""
        if self.cores is not None:
            require_integer("cores", self.cores, 1, MAX_CORES)
        if self.dsp_budget is not None:
            require_integer("dsp_budget", self.dsp_budget, 0)
        if self.multiplier is not None:
            multiplier_kind(self.multiplier)
        if self.entries == ():
            raise UsageError("entries must name at least one entry point or group")
        if self.entries and self.curve is None:
            raise UsageError("the toolkit's own entry points need a curve, not only a modulus")
        if self.entry_points:
            return self._search()  # No digest covers a user's source.

        def fill(folder: Path) -> None:
            (folder / "choice.json").write_text(json.dumps(self._search()), encoding="utf-8")

        stored = cached_directory("fit", digest(toolkit_digest(), repr(self)), fill) / "choice.json"
        core, multiplier, budget, entries = json.loads(stored.read_bytes())
        return Choice(core, multiplier, budget, entries and tuple(entries))

    def _presets(self) -> list[str]:
        """The first for each datapath, loadable or not. A ladder has its own, which may be protected."""
        if isinstance(self.curve, MontgomeryCurve):
            protected = f"{self.curve.function}-protected"
            return [protected if protected in (self.entries or ()) else self.curve.function]
        firsts: dict[object, str] = {}
        for name, preset in PRESETS.items():
            is_loadable = preset.options.get("loadable", False)
            # An array has no way to load a program.
            if not (is_loadable and self.cores):
                firsts.setdefault((preset.options["datapath"], is_loadable), name)
        return list(firsts.values())

    def _sizes(self, kind: Choice) -> Iterator[tuple[float, Choice]]:
        """With the estimated cycles of one operation, from the most DSP blocks down."""
        most = self.device.capacity.dsps // (self.cores or 1)
        most = most if self.dsp_budget is None else min(most, self.dsp_budget)
        scalable = multiplier_kind(kind.multiplier).scalable

        def make(budget: int | None) -> NamedCore:
            return self.make(kind._replace(dsp_budget=budget))

        try:
            for core in shrinking(make, most) if scalable else [make(None)]:
                if core.dsp_count <= most and self._may_route(core) and self._fits(core, _NO_PROGRAM):
                    cycles = timed_work(core).cycles / core.machine.threads
                    yield cycles, kind._replace(dsp_budget=core.description.dsp_budget)
        except ProgramError:
            raise
        except (InputError, UsageError):
            return  # The multiplier does not suit this datapath, curve or family.

    def _may_route(self, core: NamedCore) -> bool:
        """One who names a multiplier or a budget, or a part for another tool, may have any size."""
        nextpnr = core.description.family.nextpnr
        is_ours = nextpnr is not None and nextpnr.refusal(self.device) is None
        is_free_choice = self.multiplier is None and self.dsp_budget is None
        return not (is_ours and is_free_choice and core.dsp_count > _ROUTABLE_DSPS)

    def _fits(self, core: NamedCore, size: ProgramSize) -> bool:
        used, capacity = _with_links(resources_of(core, size), self.cores or 1), self.device.capacity
        cells = _CELLS_EACH * (used.luts + used.ffs)
        if core.description.family.has_shared_cells and cells > _USABLE_CELLS * capacity.luts:
            return False
        wanted = _scaled(used, 1 / _USABLE_LOGIC, 1)
        return all(count <= vars(capacity)[name] for name, count in vars(wanted).items())

    def _programs(self) -> tuple[Names, list[Names | None]]:
        """The entry points to rank by, and those to try on each core. None is the preset's own."""
        if self.entries is not None or self.entry_points:
            return self.entries or (), [self.entries or ()]
        if isinstance(self.curve, MontgomeryCurve):
            return (self.curve.function,), [None]
        # Every command ranks by the same work, and so comes to the same hardware.
        has_verifications = self.curve is not None and verification_entry_points(self.curve)
        return DEFAULT_ENTRIES, [None, BASIC_ENTRIES, self.needs] if has_verifications else [None, self.needs]

    def _search(self) -> Choice:
        timed, programs = self._programs()
        least = programs[-1] or timed
        needed = {entry.name for entry in select_entry_points(self.curve, least)} if self.curve else set()
        multipliers = [self.multiplier] if self.multiplier else MULTIPLIERS
        kinds = [Choice(preset, kind, None, timed) for preset in self._presets() for kind in multipliers]
        # A program has much the same size with any multiplier, which spares compiling it for each.
        sizes: dict[tuple[str, Names | None], ProgramSize] = {}
        # A program may be over a limit of one datapath, and suit the next.
        refusals: dict[Choice, InputError] = {}
        for _, fastest in heapq.merge(*map(self._sizes, kinds), key=lambda ranked: ranked[0]):
            for entries in programs:
                choice = fastest._replace(entries=entries)
                if (kind := choice._replace(dsp_budget=None)) in refusals:
                    continue
                core = self.make(choice)
                if not needed <= set(core.built_in):
                    continue
                size = sizes.get((choice.core, entries))
                # An estimate may rule the usual entry points out, but not the last resort.
                if size is None and entries != programs[-1]:
                    size = estimated_size(core)
                if size and not self._fits(core, size):
                    continue
                try:
                    sizes[choice.core, entries] = size = compiled_size(core)
                except InputError as error:
                    refusals[kind] = error
                    continue
                if self._fits(core, size):
                    return choice
        if self.entry_points and refusals and not sizes:
            raise next(iter(refusals.values()))
        self._require_any(kinds)
        raise FitError(f"no {self._wanted(least)} fits the {self.device.name}")

    def _require_any(self, kinds: list[Choice]) -> None:
        """If none of these exists at any size, then the part is not to blame."""
        refusals = []
        for kind in kinds:
            try:
                self.make(kind)
                return
            except (InputError, UsageError) as error:
                refusals.append(error)
        raise refusals[0]

    def _wanted(self, entries: Names) -> str:
        words = [f"array of {self.cores} cores" if self.cores else "core"]
        words.append(f"for {self.curve.name}" if self.curve else "for this modulus")
        words.append(f"with {', '.join([*(entry.name for entry in self.entry_points), *entries])}")
        if self.multiplier:
            words.append(f"on the {self.multiplier} multiplier")
        if self.dsp_budget is not None:
            words.append(f"within {self.dsp_budget} DSP blocks")
        return " ".join(words)


def fit(
    device: Device | str,
    *,
    curve: AnyCurve | str = DEFAULT_CURVE,
    entries: str | Sequence[str] | None = None,
    multiplier: str | None = None,
    dsp_budget: int | None = None,
    cores: int | None = None,
) -> NamedCore:
    """The fastest core that a board or a part holds with its serial link, as ``--device`` chooses it.

    docs/designs.md says how the choice is made. The first call takes seconds, and its choice is cached.

    Parameters
    ----------
    device
        A part, or a name that `amaranth_pairing.flow.find_device` knows.
    curve
        A curve, or anything that ``--curve`` takes.
    entries
        The entry points or groups to build in. By default the core has all the usual ones if they fit.
        Failing that it goes without ``verifications``, or has only ``pairing``.
    multiplier
        Try only this kind of multiplier.
    dsp_budget
        The most DSP blocks that a core may take.
    cores
        An array of this many cores must fit.

    Raises
    ------
    UsageError
        If a name is unknown.
    FitError
        If no core fits.
    InputError
        If the multiplier does not suit the curve.
    """
    request = Request(
        device=find_device(device) if isinstance(device, str) else device,
        curve=find_curve(curve),
        entries=None if entries is None else entry_names(entries),
        multiplier=multiplier and multiplier.lower(),
        dsp_budget=dsp_budget,
        cores=cores,
    )
    return request.make(request.choose())
