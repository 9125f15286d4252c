"""Gross readings: past a limit, far from their siblings, or far from recent running."""

from dataclasses import dataclass, field

import numpy as np
from numba import njit

from keelwatch_udfs.engine.channels import Channel
from keelwatch_udfs.engine.declaration import Guard
from keelwatch_udfs.engine.wrong_units import unit_by_model
from keelwatch_udfs.guarding.findings import GUARD, Finding, Findings, How
from keelwatch_udfs.guarding.references import NEAR, SETTLED_HOURS, References
from keelwatch_udfs.preparation.medians import row_medians
from keelwatch_udfs.preparation.windows import Windows

# Of `from_siblings`: a gap that has opened since the last days, and one that has lasted for hours.
_OPENED_SHARE, _LASTING_SHARE = 0.8, 0.7
_LASTING_HOURS, _USUAL_HOURS = 4.0, 72.0
# A part has stayed put if it is within this share of its gap from its own recent level.
_STAYED_SHARE = 0.35
_WARM_SECONDS = 1200


@dataclass
class GrossState:
    by_speed: References = field(default_factory=References)
    by_load: References = field(default_factory=References)
    load_source: str | None = None
    # By channel: its lasting gap to its siblings, its usual one, and the hours behind them.
    gaps: dict[str, tuple[float, float, float]] = field(default_factory=dict)


class Gross:
    """Arrays are windows by guarded channels. The first check to fire gives the finding."""

    def __init__(self, state: GrossState, windows: Windows, stuck: np.ndarray) -> None:
        """`stuck` is windows by all channels."""
        self._state, self._windows, self._hours = state, windows, windows.seconds / 3600
        self._channels = [c for c in windows.channels if c.guard and c.role != "ignored"]
        self._names = [channel.name for channel in self._channels]
        self._low, self._high = windows.held(self._names)
        self._stuck = stuck[:, [windows.names.index(name) for name in self._names]]
        self._mean = np.where(windows.working[:, None], windows.means(self._names), np.nan)
        # A guard that names a fault on one side only does not mind the other.
        guards = [channel.guard or Guard() for channel in self._channels]
        self._matters = {
            -1: np.array(
                [bool(g.if_low or not g.if_high or g.below or g.collapse) for g in guards]
            ),
            1: np.array([bool(g.if_high or not g.if_low or g.above or g.rise) for g in guards]),
        }
        self._sign = np.zeros(self._low.shape, dtype=np.int8)
        self._expected = np.full(self._low.shape, np.nan)
        self._how = np.full(self._low.shape, "", dtype=object)

    def _setting(self, name: str) -> np.ndarray:
        return np.array([getattr(c.guard or Guard(), name) for c in self._channels], dtype=float)

    def _mark(self, cells: np.ndarray, sign: int, how: How, expected: np.ndarray) -> None:
        if (cells := cells & (self._sign == 0) & self._matters[sign]).any():
            self._sign[cells], self._how[cells] = sign, how
            self._expected[cells] = np.broadcast_to(expected, cells.shape)[cells]

    def add_to(self, findings: Findings) -> None:
        if not self._channels:
            return
        below, above = self._setting("below"), self._setting("above")
        self._mean[(self._mean < below) | (self._mean > above)] = np.nan
        self._check_collapse()
        recent, may_rise = self._recent()
        self._check_siblings(recent)
        self._mark(
            may_rise & ~self._stuck & (self._high > recent + self._setting("rise")),
            1,
            "recent",
            recent,
        )
        self._mark(self._low < below, -1, "limit", below)
        self._mark(self._high > above, 1, "limit", above)
        for name, seen in zip(self._names, (np.isfinite(self._low) & ~self._stuck).T, strict=True):
            findings.looked_at[GUARD + name] = seen
        if self._sign.any():
            self._report(findings, np.where(self._sign < 0, self._expected, recent))

    def _check_collapse(self) -> None:
        """A pump on the engine gives less at a lower speed, at worst in proportion."""
        kept = 1 - self._setting("collapse")
        own = np.flatnonzero(np.isfinite(kept))
        slowest, fastest = self._windows.held([self._windows.profile.operation.speed or ""])
        speed = self._windows.column(self._windows.profile.operation.speed)
        bounds = np.column_stack([kept[own], np.full(len(own), np.inf)])
        reference, _, ratio = self._state.by_speed.advance(
            [self._names[i] for i in own],
            self._mean[:, own],
            np.where(self._windows.working, speed, fastest[:, 0]),
            bounds,
            self._hours,
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            slowed = np.nan_to_num(
                np.minimum(slowest, fastest) / np.maximum(slowest, fastest), nan=1
            )
        usual = np.full(self._low.shape, np.nan)
        usual[:, own] = reference / np.maximum(ratio, 1) * np.where(slowest > 0, slowed, 1)
        self._mark(self._low < kept * usual, -1, "recent", usual)

    def _recent(self) -> tuple[np.ndarray, np.ndarray]:
        """Each channel's recent level at this load, and where that is sure enough for a rise."""
        windows, state = self._windows, self._state
        logged = {c.name: c for c in windows.logged(windows.working, 1)}
        sources = [logged[name] for name in windows.profile.operation.load if name in logged]
        if sources and state.load_source not in logged:
            state.load_source, state.by_load = sources[0].name, References()
        source = logged.get(state.load_source or "")
        load = np.abs(windows.column(state.load_source)) ** (source.load_exponent if source else 1)
        # Its own level is also what shows which of two parts has moved.
        margin = np.fmin(self._setting("rise"), _OPENED_SHARE * self._setting("from_siblings"))
        bounds = np.column_stack([np.full(len(margin), -np.inf), np.nan_to_num(margin, nan=np.inf)])
        is_warm = (windows.working_for >= _WARM_SECONDS)[:, None]
        values = np.where(is_warm, self._mean, np.nan)
        reference, seen, ratio = state.by_load.advance(
            self._names, values, load, bounds, self._hours
        )
        return reference, (seen >= SETTLED_HOURS) & (ratio >= NEAR)

    def _check_siblings(self, recent: np.ndarray) -> None:
        far, families = self._setting("from_siblings"), dict[str, list[int]]()
        for i in np.flatnonzero(np.isfinite(far)).tolist():
            families.setdefault(self._channels[i].kind, []).append(i)
        # A stuck sensor would seem to leave its siblings at every change of load.
        readings = np.where(self._stuck, np.nan, [self._low, self._high, self._mean])
        centres = np.full(readings.shape, np.nan)
        for members in (own for own in families.values() if len(own) > 1):
            for centre, values in zip(centres, readings, strict=True):
                own = values[:, members]
                centre[:, members] = (
                    own[:, ::-1] if len(members) == 2 else row_medians(own)[:, None]
                )
        down, up, gap = readings - centres
        memory = np.array([self._state.gaps.get(name, (0.0, 0.0, 0.0)) for name in self._names])
        lasting, usual = _follow_gaps(gap, _OPENED_SHARE * far, memory, self._hours)
        self._state.gaps.update(zip(self._names, map(tuple, memory.tolist()), strict=True))

        sides = []
        for sign, now in ((-1, down), (1, up)):
            is_lasting = np.minimum(sign * now, sign * lasting) > _LASTING_SHARE * far
            has_opened = (
                np.minimum(sign * now + far / 4, sign * (now - usual)) > _OPENED_SHARE * far
            )
            sides.append((sign * now > far) | has_opened | is_lasting)
        if not (sides[0].any() or sides[1].any()):
            return
        # If the odd one has stayed where it was, it is the others that have moved.
        moved = readings[:2] - recent
        stayed = [
            side & (np.abs(own) < _STAYED_SHARE * np.abs(now - np.nan_to_num(usual)))
            for side, own, now in zip(sides, moved, (down, up), strict=True)
        ]
        for members in families.values():
            left = [own[:, members].any(axis=1, keepdims=True) for own in stayed]
            is_pair = (len(members) == 2) & ~(left[0] | left[1])
            for i, sign in enumerate((-1, 1)):
                blamed, others = np.zeros((2, *gap.shape), dtype=bool)
                # Of two that have always differed, the hot one is the graver.
                blamed[:, members] = (sides[i] & ~stayed[i])[:, members] & ~(is_pair & (sign < 0))
                others[:, members] = left[1 - i] & (sign * moved[i] > far / 2)[:, members]
                self._mark(others, sign, "recent", recent)
                self._mark(blamed, sign, "siblings", centres[i])

    def _report(self, findings: Findings, usual: np.ndarray) -> None:
        actual = np.where(self._sign < 0, self._low, self._high)
        units = np.full(actual.shape, "", dtype=object)
        for i in np.flatnonzero(self._sign.any(axis=0)):
            units[:, i] = unit_by_model(self._channels[i], actual[:, i], usual[:, i])
        units[self._sign == 0] = ""
        for row, i in zip(*np.nonzero(self._sign), strict=True):
            channel, value, unit = self._channels[i], float(actual[row, i]), units[row, i]
            # Zero is a dead sensor's reading, and is taken at its word only where life is at stake.
            if value == 0 and not self._is_dangerous(channel):
                continue
            # Sensors of different kinds do not fail together by the same factor.
            kinds = {
                c.kind for c, own in zip(self._channels, units[row], strict=True) if own == unit
            }
            how: How = "unit" if unit and len(kinds) > 1 else self._how[row, i]
            facts = int(self._sign[row, i]), value, float(self._expected[row, i]), unit or None
            finding = Finding(how, channel, float(self._windows.start[row]), *facts)
            findings.by_window[int(row)].append(finding)

    def _is_dangerous(self, channel: Channel) -> bool:
        fault = self._windows.profile.declared.faults.get((channel.guard or Guard()).if_low or "")
        return fault is not None and fault.severity == "critical"


@njit(cache=True)
def _follow_gaps(
    gaps: np.ndarray, gross: np.ndarray, memory: np.ndarray, hours: float
) -> tuple[np.ndarray, np.ndarray]:
    """The lasting and the usual gap before each window. Advances `memory`."""
    lasting, usual = np.full(gaps.shape, np.nan), np.full(gaps.shape, np.nan)
    for c in range(gaps.shape[1]):
        own = memory[c]
        for i in range(len(gaps)):
            if own[2] > 0:
                lasting[i, c], usual[i, c] = own[0], own[1]
            if not np.isnan(gaps[i, c]):
                own[0] += (gaps[i, c] - own[0]) * min(hours / _LASTING_HOURS, 1)
                if not abs(gaps[i, c] - usual[i, c]) > gross[c]:
                    own[2] = min(own[2] + hours, _USUAL_HOURS)
                    own[1] += (gaps[i, c] - own[1]) * hours / own[2]
    return lasting, usual
