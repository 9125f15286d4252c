"""Listing an engine's models, and choosing one over the latest."""

from datetime import UTC, date, datetime, timedelta

from keelwatch.feedback.events import event, find_by_id, find_engine
from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.store import Lake, Record
from keelwatch.stages.history import History, load_histories, midnight
from keelwatch_udfs.engine.errors import KeelwatchError

_END_OF_TIME = datetime.max.replace(tzinfo=UTC)


def listed_models(lake: Lake, vessels: list[str] | None) -> list[Record]:
    rows = []
    for engine, history in load_histories(lake).items():
        if not vessels or engine.vessel_id in vessels:
            rows += [model | {"state": _state(history, model)} for model in history.lineage]
    return rows


def _state(history: History, model: Record) -> str:
    if model is not history.model_at(_END_OF_TIME):
        return "earlier" if model["is_accepted"] else "not accepted"
    choices = [e for e in history.events if e["kind"] in ("overhaul", "pin", "unpin")]
    last = sorted(choices, key=lambda choice: choice["at"])[-1:]
    return "pinned" if last and last[0]["model_id"] == model["model_id"] else "in force"


def _since(history: History, day: date | None) -> datetime:
    """By default a choice leaves the days already prepared as they are."""
    return midnight(day or history.prepared[-1]["day"] + timedelta(days=1))


def _pinning(history: History, model: Record, day: date | None) -> Record:
    since = _since(history, day)
    if since < model["valid_from"]:
        raise KeelwatchError(
            f"The model was trained on data up to {model['valid_from']:%Y-%m-%d %H:%M}, so it "
            "cannot score earlier days. Choose a later --from."
        )
    return event(history.engine, "pin", since, model_id=model["model_id"])


def pin(lake: Lake, model_id: str, day: date | None) -> Record:
    histories = load_histories(lake)
    lineage = [model for history in histories.values() for model in history.lineage]
    model = find_by_id(lineage, "model_id", model_id, "models list")
    return _pinning(histories[EngineKey(model["vessel_id"], model["engine_id"])], model, day)


def _history(lake: Lake, vessel_id: str, engine_id: str | None) -> History:
    histories = load_histories(lake)
    return histories[find_engine(list(histories), vessel_id, engine_id)]


def unpin(lake: Lake, vessel_id: str, engine_id: str | None, day: date | None) -> Record:
    history = _history(lake, vessel_id, engine_id)
    return event(history.engine, "unpin", _since(history, day))


def roll_back(lake: Lake, vessel_id: str, engine_id: str | None, day: date | None) -> Record:
    """Pins the accepted model before the one in force."""
    history = _history(lake, vessel_id, engine_id)
    current = history.model_at(_since(history, day))
    earlier = [
        model
        for model in history.lineage
        if current
        and model["is_accepted"]
        and model["valid_from"] < current["valid_from"]
        and model["overhauled_at"] == current["overhauled_at"]
    ]
    if not earlier:
        raise KeelwatchError(
            f"{history.engine} has no earlier model since its baseline. "
            "`keelwatch models list` shows what can be pinned."
        )
    return _pinning(history, earlier[-1], day)
