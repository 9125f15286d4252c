"""Commands by which people tell Keelwatch what they know."""

from collections.abc import Callable
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from keelwatch.cli.options import (
    ConfigFile,
    EngineId,
    LakeUri,
    OutputFormat,
    VesselId,
    Vessels,
    day_option,
    time_option,
)

if TYPE_CHECKING:
    from keelwatch.lake.store import Lake, Record

commands = typer.Typer()
events = typer.Typer(help="Record, import and list maintenance and verdicts.", no_args_is_help=True)
models = typer.Typer(help="List, pin and roll back models.", no_args_is_help=True)
commands.add_typer(events, name="events")
commands.add_typer(models, name="models")

Note = Annotated[str | None, typer.Option(help="Free text to keep with it.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="The id, or enough of its start.")]
Since = Annotated[
    date | None, day_option("--from", "Its first UTC day; by default the first without data yet.")
]


def _record(uri: str, make: Callable[[Lake], list[Record]]) -> None:
    from keelwatch.cli.output import print_rows, say
    from keelwatch.feedback.events import record
    from keelwatch.lake.store import Lake

    lake = Lake(uri).check()
    new = make(lake)
    record(lake, new, say)
    if new:
        named = [n for n in ("alert_id", "model_id", "component") if any(r.get(n) for r in new)]
        columns = ["event_id", "vessel_id", "engine_id", "kind", "at", *named]
        print_rows(columns, [dict.fromkeys(named) | row for row in new])
    say("Recorded. Statuses and the report follow at the next run." if new else "Nothing new.")


def _verdict(kind: str, uri: str, alert_id: str, note: str | None) -> None:
    from keelwatch.feedback.events import verdict
    from keelwatch.lake.tables import ALERTS

    _record(uri, lambda lake: [verdict(lake.records(ALERTS), kind, alert_id, note)])


@commands.command()
def confirm(alert_id: Id, lake: LakeUri, note: Note = None) -> None:
    """Say that an alert was a real fault. Its span stays out of training."""
    _verdict("confirm", lake, alert_id, note)


@commands.command()
def dismiss(alert_id: Id, lake: LakeUri, note: Note = None) -> None:
    """Say that an alert was no fault. It opens again if it grows, or a new symptom joins."""
    _verdict("dismiss", lake, alert_id, note)


@events.command()
def add(
    kind: Literal["overhaul", "maintenance"],
    lake: LakeUri,
    vessel: VesselId,
    at: Annotated[datetime, time_option("--at", "When the work ended, in UTC.")],
    engine: EngineId = None,
    component: Annotated[
        str | None, typer.Option(help="Such as 'Cylinder 3' or TC2. Only it is learnt anew.")
    ] = None,
    note: Note = None,
    config: ConfigFile = None,
) -> None:
    """Record work on an engine. An overhaul ends its alerts and starts a new baseline."""
    from keelwatch.config.load import load_config
    from keelwatch.feedback.events import event, find_component, find_engine, known_engines

    def make(opened: Lake) -> list[Record]:
        own = find_engine(known_engines(opened), vessel, engine)
        part = find_component(opened, load_config(config), own, component)
        return [event(own, kind, at, component=part, note=note)]

    _record(lake, make)


@events.command("import")
def import_events(file: Path, lake: LakeUri, config: ConfigFile = None) -> None:
    """Record a CSV file's rows: kind, and vessel_id, engine_id, at, component or alert_id, note."""
    from keelwatch.config.load import load_config
    from keelwatch.feedback.events import read_events

    _record(lake, lambda opened: read_events(opened, load_config(config), file))


@events.command("list")
def list_events(lake: LakeUri, vessel: Vessels = None, style: OutputFormat = "table") -> None:
    """List what has been recorded."""
    from keelwatch.cli.output import print_rows
    from keelwatch.lake.store import Lake, of_vessels
    from keelwatch.lake.tables import EVENTS

    rows = Lake(lake).check().records(EVENTS, of_vessels(vessel))
    columns = [name for name in EVENTS.schema.names if name not in ("peak", "severity", "symptoms")]
    print_rows(columns, sorted(rows, key=lambda row: row["recorded_at"]), style)


@events.command("remove")
def remove_event(event_id: Id, lake: LakeUri) -> None:
    """Take back an event that was entered by mistake."""
    from keelwatch.cli.output import say
    from keelwatch.feedback.events import remove
    from keelwatch.lake.store import Lake

    gone = remove(Lake(lake).check(), event_id, say)
    say(
        f"Removed the {gone['kind']} of {gone['vessel_id']}. The next run rescores what it changed."
    )


@models.command("list")
def list_models(lake: LakeUri, vessel: Vessels = None, style: OutputFormat = "table") -> None:
    """List each engine's trainings, and which model is in force."""
    from keelwatch.cli.output import print_rows
    from keelwatch.feedback.models import listed_models
    from keelwatch.lake.store import Lake

    columns = ["vessel_id", "engine_id", "model_id", "kind", "valid_from", "state", "reason"]
    rows = listed_models(Lake(lake).check(), vessel)
    if style == "table":  # stacked, so that an id is never folded on a narrow terminal
        columns, rows = (
            ["engine", "model", "from", "reason"],
            [
                {
                    "engine": f"{row['vessel_id']}\n{row['engine_id']}",
                    "model": f"{row['model_id'] or 'none'}\n{row['kind']}, {row['state']}",
                    "from": row["valid_from"].date(),
                    "reason": row["reason"],
                }
                for row in rows
            ],
        )
    print_rows(columns, rows, style)


@models.command("pin")
def pin_model(model_id: Id, lake: LakeUri, since: Since = None) -> None:
    """Keep this model in force until it is unpinned or the engine is overhauled."""
    from keelwatch.feedback.models import pin

    _record(lake, lambda opened: [pin(opened, model_id, since)])


@models.command("unpin")
def unpin_model(
    lake: LakeUri, vessel: VesselId, engine: EngineId = None, since: Since = None
) -> None:
    """Go back to the latest accepted model."""
    from keelwatch.feedback.models import unpin

    _record(lake, lambda opened: [unpin(opened, vessel, engine, since)])


@models.command()
def rollback(lake: LakeUri, vessel: VesselId, engine: EngineId = None, since: Since = None) -> None:
    """Pin the model before the one in force."""
    from keelwatch.feedback.models import roll_back

    _record(lake, lambda opened: [roll_back(opened, vessel, engine, since)])
