"""The driver's part in borrowing: which engines wait, and what they may know of their sisters."""

from collections import defaultdict
from datetime import datetime

import pyarrow.compute as pc

from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.register import Register
from keelwatch.lake.store import Lake, Record, by_engine
from keelwatch.lake.tables import LINEAGE, REGISTRY
from keelwatch.planning.schedule import possible_lenders
from keelwatch.stages.monitor.job import Sisters
from keelwatch.stages.run import Run


def sisters_of(run: Run, waiting: dict[EngineKey, datetime]) -> dict[EngineKey, Sisters]:
    """A waiting engine may go on as far as the first baseline that is still to be trained."""
    profile_of, registry = run.config.profile_name, run.lake.engine_files(REGISTRY)
    baselines: dict[str, list[Record]] = defaultdict(list)
    for engine, own in _first_models(run.lake).items():
        baselines[profile_of(*engine)] += [
            model for model in own if model["kind"] == "baseline" and model["is_accepted"]
        ]
    known_until: dict[str, datetime] = {}
    for engine, lends_from in sorted(waiting.items(), key=lambda item: item[1]):
        known_until.setdefault(profile_of(*engine), lends_from)
    sisters, register = {}, Register(run.lake)
    for engine in waiting:
        profile = profile_of(*engine)
        lent = possible_lenders([m for m in baselines[profile] if EngineKey.of(m) != engine])
        days = defaultdict(set)
        for model in lent:
            days[EngineKey.of(model)].add(model["valid_from"].date())
        registries = {e: (registry(e).around(own), register.origin(e)) for e, own in days.items()}
        sisters[engine] = Sisters(lent, registries, known_until[profile])
    return sisters


def borrowers_of(
    run: Run, engines: list[EngineKey], baselines: dict[EngineKey, datetime]
) -> list[EngineKey]:
    """Those of the engines that could have used one of these new baselines, had it been there."""
    config = run.config
    borrowers = [e for e in engines if baselines and config.vessel(e.vessel_id).borrow_from_sisters]
    models = _first_models(run.lake) if borrowers else {}

    def could_use(engine: EngineKey, lender: EngineKey) -> bool:
        own = models[engine]
        is_sister = lender != engine and config.profile_name(*lender) == config.profile_name(
            *engine
        )
        has_borrowed = {model["overhauled_at"] for model in own if model["kind"] == "borrowed"}
        alone = [m["valid_from"] for m in own if m["overhauled_at"] not in has_borrowed]
        return is_sister and (not own or any(baselines[lender] < at for at in alone))

    return [e for e in borrowers if any(could_use(e, lender) for lender in baselines)]


def _first_models(lake: Lake) -> dict[EngineKey, list[Record]]:
    """The baselines and borrowed models, which do not grow with time."""
    names = [name for name in LINEAGE.schema.names if name != "metrics"]
    rows = lake.dataset(LINEAGE).to_table(names, pc.field("kind").isin(["baseline", "borrowed"]))
    return by_engine(rows.sort_by([(name, "ascending") for name in LINEAGE.key]).to_pylist())
