"""What is pending, without Spark."""

from datetime import timedelta

import pytest

from fleets import day
from keelwatch.config.fleet import Config
from keelwatch.lake.engine_files import EngineKey, midnight
from keelwatch.lake.tables import FILES, SCORED_DAYS
from keelwatch.planning.bookmark import BEGINNING, Bookmark
from keelwatch.planning.schedule import possible_lenders
from keelwatch.planning.scope import Scope
from keelwatch.planning.settings import Digests

ENGINE, OIL = EngineKey("ship", "ME1"), "lube_oil_inlet_press_bar"


def hashes(config, remembered):
    digests = Digests(config, remembered)
    return {
        "read": digests.reading("ship"),
        "prepare": digests.preparation(ENGINE),
        "train": digests.training(ENGINE),
        "score": digests.scoring(ENGINE),
    }


def changed(config):
    """Since a run with no config."""
    remembered = {}
    before = hashes(Config(), remembered)
    return {step for step, own in hashes(config, remembered).items() if own != before[step]}


@pytest.mark.parametrize(
    ("section", "default"),
    [
        ("learning", {"span": timedelta(days=3)}),
        ("lscp", {"quantile": 0.9}),
        ("forecaster", {"steps": 5}),
        ("alerts", {"persistence": timedelta(hours=1)}),
        ("defaults", {"encoding": "cp1252"}),
    ],
)
def test_a_release_that_changes_a_default_redoes_nothing(section, default):
    later = type(getattr(Config(), section)).model_construct(set(), **default)
    config = Config().model_copy(update={section: later})
    assert hashes(config, {}) != hashes(Config(), {})
    assert changed(config) == set()


@pytest.mark.parametrize(
    ("given", "steps"),
    [
        ({"vessels": {"ship": {"profile": "two_stroke"}}, "spark": {"master": "local"}}, set()),
        ({"learning": {"span": "30d"}, "defaults": {"time_zone": "UTC"}}, set()),
        ({"alerts": {"false_alerts_per_month": 1}}, {"score"}),
        ({"forecaster": {"ewma_weight": 0.5}}, {"score"}),
        ({"alerts": {"persistence": "1h"}}, {"train", "score"}),
        ({"learning": {"retrain_every_days": None}}, {"train"}),
        ({"profiles": {"two_stroke": {"settling": "1h"}}}, {"train"}),
        ({"profiles": {"two_stroke": {"running_over": {"load_pct": 9}}}}, {"prepare", "train"}),
        ({"profiles": {"two_stroke": {"channels": {OIL: {"guard": {"below": 2}}}}}}, {"score"}),
        ({"window": "5min"}, {"prepare", "train"}),
        ({"defaults": {"time_zone": "Europe/Oslo"}}, {"read", "train"}),
    ],
)
def test_a_users_setting_redoes_the_steps_that_use_it(given, steps):
    assert changed(Config.model_validate(given)) == steps


@pytest.mark.parametrize(
    ("bookmark", "scope", "start"),
    [
        (Bookmark(settings_hash="a"), Scope(), None),
        (Bookmark(settings_hash="b"), Scope(), BEGINNING),
        (Bookmark(day(5), day(3), "a"), Scope(), day(3)),
        (Bookmark(day(5), None, "a"), Scope(first=day(1)), day(1)),
        (Bookmark(day(5), None, "a"), Scope(last=day(4)), None),
    ],
)
def test_where_a_stage_starts_looking(bookmark, scope, start):
    assert bookmark.start("a", scope) == start


def test_days_stay_distrusted_until_a_run_reaches_them():
    torn = Bookmark(day(3), day(3), "a")
    assert torn.finished("a", day(6)) == Bookmark(day(6), day(6), "a")
    assert torn.finished("a", None) == Bookmark(settings_hash="a")


def test_only_sisters_that_could_be_among_the_first_five_are_sent_to_a_borrower():
    baselines = [{"valid_from": midnight(day(n))} for n in (5, 5, 5, 5, 5, 5, 9, 1)]
    assert possible_lenders(baselines) == (*baselines[:5], baselines[7])


def test_a_night_leaves_the_files_of_a_long_ledger_alone(site):
    lake, name = site.lake.create(), ENGINE._asdict()
    rows = {
        SCORED_DAYS: lambda n: name | {"day": day(n)},
        FILES: lambda n: {"vessel_id": "ship", "file_id": str(n)},
    }
    for table, row in rows.items():
        lake.put(table, [row(n) for n in range(400)])
        (history,) = lake.delta(table).file_uris()
        for night in range(400, 403):
            lake.put(table, [row(night)])

        assert history in lake.delta(table).file_uris()
        assert (len(lake.delta(table).file_uris()), len(lake.read(table))) == (2, 403)
