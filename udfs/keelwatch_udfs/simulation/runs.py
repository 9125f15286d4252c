"""When each engine truly runs."""

import numpy as np

from keelwatch_udfs.simulation.generators import IDLING_S, Span, Switchboard
from keelwatch_udfs.simulation.ship import Engine
from keelwatch_udfs.simulation.voyage import Voyage


def turning_spans(engine: Engine, voyage: Voyage, switchboard: Switchboard) -> list[Span]:
    """From each start to the next stop, in seconds into the run."""
    if engine.is_generator:
        return switchboard.turns[engine.engine_id]
    track = voyage.track
    # A two-stroke is coupled to its propeller, and stops whenever the bridge orders stop.
    level, least = (track.speed_order, 0.0) if engine.is_two_stroke else (track.engine_ready, 0.5)
    crossed = np.flatnonzero(np.diff(level > least))
    share = (least - level[crossed]) / np.diff(level)[crossed]
    edges_s = track.elapsed_s[crossed] + share * np.diff(track.elapsed_s)[crossed]
    return [(int(started_s), int(stopped_s)) for started_s, stopped_s in edges_s.reshape(-1, 2)]


def working_spans(engine: Engine, voyage: Voyage, switchboard: Switchboard) -> list[Span]:
    """The part of its running spent at sea or on load."""
    if engine.is_generator:
        turns = switchboard.turns[engine.engine_id]
        return [(started_s + IDLING_S, stopped_s - IDLING_S) for started_s, stopped_s in turns]
    return [(passage.full_away_s, passage.slowed_s) for passage in voyage.passages]


def duty_spans(engine: Engine, voyage: Voyage, switchboard: Switchboard) -> list[Span]:
    """Between these the engine is not needed, and can be repaired."""
    if engine.is_generator:
        return switchboard.turns[engine.engine_id]
    return [(passage.departed_s, passage.berthed_s) for passage in voyage.passages]
