"""Pins that no longer hold."""

from keelwatch.lake.store import Lake, of_vessels
from keelwatch.lake.tables import LINEAGE
from keelwatch.planning.history import chooses_model
from keelwatch.planning.scope import Scope
from keelwatch.queries.ledgers import events_by_engine


def lost_pins(lake: Lake, scope: Scope) -> list[str]:
    """A line for each engine whose pinned model has left its lineage, until one chooses anew."""
    pins = {}
    for engine, events in events_by_engine(lake).items():
        choices = sorted(filter(chooses_model, events), key=lambda event: event["at"])
        if scope.has(engine.vessel_id) and choices and choices[-1]["kind"] == "pin":
            pins[engine] = choices[-1]
    if not pins:
        return []
    ships = of_vessels([engine.vessel_id for engine in pins])
    standing = set(lake.read(LINEAGE, ships)["model_id"].to_pylist())
    return [
        f"{engine}: the pin of model {pin['model_id']} cannot hold, because that model was made "
        "from other settings or data, so the latest is in force. Go back to those, pin another, "
        f"or run `keelwatch events remove {pin['event_id']}`"
        for engine, pin in pins.items()
        if pin["model_id"] not in standing
    ]
