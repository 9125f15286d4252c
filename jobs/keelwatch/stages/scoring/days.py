"""Carrying one engine's state through its days, and collecting the rows that they give."""

from collections import defaultdict
from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow as pa

from keelwatch.lake.declaration import Table
from keelwatch.lake.engine_files import with_day
from keelwatch.lake.store import Record
from keelwatch.lake.tables import RESIDUALS, SCORES, STATE
from keelwatch.stages.frames import to_arrow
from keelwatch.stages.history import midnight
from keelwatch.stages.registry import content_hash, load_model, rows_on
from keelwatch.stages.scoring.plan import DayPlan
from keelwatch.stages.scoring.task import ScoreJob
from keelwatch_udfs.alerting.episodes import Episode
from keelwatch_udfs.alerting.wording import alert_row
from keelwatch_udfs.engine import storage
from keelwatch_udfs.engine.errors import KeelwatchError
from keelwatch_udfs.model.scoring import CONTEXT_SECONDS, EngineState, Scorer
from keelwatch_udfs.preparation.windows import Windows


class DayScorer:
    def __init__(self, job: ScoreJob, frame: pd.DataFrame) -> None:
        self._job = job
        self._windows = Windows.from_frame(frame, job.profile, job.methods.window)
        self._scorers: dict[str, Scorer] = {}
        self._state = self._inherited()
        self._state_hash: str | None = job.eve["state_hash"] if job.eve else None
        self.rows: dict[str, list[pa.Table]] = defaultdict(list)

    def _inherited(self) -> EngineState:
        eve = self._job.eve
        if eve is None:
            return EngineState()
        for row in rows_on(self._job.outputs[STATE.name], eve["day"]):
            if content_hash(row["spec"], row["arrays"]) == eve["state_hash"]:
                return storage.load(EngineState, row["spec"], row["arrays"])
        raise KeelwatchError(
            f"the state of {eve['day']} is damaged or missing in models/state. "
            f"Rebuild it with `keelwatch score --from {eve['day']}` for this vessel"
        )

    def score(self, plan: DayPlan) -> tuple[Record, list[Record]]:
        """The day's row of the ledger, and its alerts as they stand at its end."""
        engine, state = self._job.registry.engine, self._state
        record: Record = {"steady_hours": 0.0, "monitored_hours": 0.0, "unfamiliar_hours": 0.0}
        ended: list[Episode] = []
        ends = [at for at, _ in plan.models[1:]] + [midnight(plan.day) + timedelta(days=1)]
        for (since, model), until in zip(plan.models, ends, strict=True):
            if plan.overhauled_at and plan.overhauled_at <= since:
                ended += state.overhaul(plan.overhauled_at.timestamp())
            state.switch_to((model and model["model_id"]) or None)
            if model:
                record["model_id"] = model["model_id"]
                ended += self._score_span(plan, model, since.timestamp(), until.timestamp(), record)

        spec, arrays = storage.dump(state)
        self.rows[STATE.name].append(
            STATE.from_records([{"day": plan.day, "spec": spec, "arrays": arrays}])
        )
        record |= {
            **engine._asdict(),
            "day": plan.day,
            "input_hash": plan.fingerprint(self._state_hash),
        }
        self._state_hash = record["state_hash"] = content_hash(spec, arrays)
        episodes = ended + state.watch.episodes
        return record, [alert_row(episode, *engine) | {"day": plan.day} for episode in episodes]

    def _score_span(
        self, plan: DayPlan, model: Record, since: float, until: float, hours: Record
    ) -> list[Episode]:
        starts = self._windows.start
        # A window that straddles a change of model belongs to the later one.
        edges = np.array([since - CONTEXT_SECONDS, since, until]) - self._windows.seconds
        context, first, last = np.searchsorted(starts, edges, side="right")
        if first == last:
            return []
        if model["model_id"] not in self._scorers:
            loaded = load_model(self._job.registry, model)
            self._scorers = {
                model["model_id"]: Scorer(loaded, self._job.profile, self._job.methods)
            }
        scorer = self._scorers[model["model_id"]]
        scored = scorer.score(self._state, self._windows[context:last], int(first - context))
        for name, value in scored.hours.items():
            hours[name] += value
        self._keep(SCORES, scored.scores, plan, model)
        self._keep(RESIDUALS, scored.residuals, plan, model)
        return scored.ended

    def _keep(self, table: Table, columns: Record, plan: DayPlan, model: Record) -> None:
        rows = with_day(to_arrow(columns), plan.day)
        self.rows[table.name].append(
            rows.append_column("model_id", pa.repeat(model["model_id"], len(rows)))
        )
