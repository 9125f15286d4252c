"""The arithmetic behind the figures."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fleets import day
from keelwatch.lake.engine_files import midnight
from keelwatch.queries.telling import percent
from keelwatch.report.data.fit import Fit
from keelwatch.report.data.series import Grid, Series
from keelwatch.report.data.voyage import MOST_ANOMALIES, shown_anomalies
from keelwatch.report.pages.alert import trend
from keelwatch.report.span import Span
from keelwatch.report.words import name_of, number
from keelwatch_udfs.engine.profile import profile_of
from keelwatch_udfs.forecasting.metrics import fit_metrics

SPAN = Span(day(0), day(0))


@given(st.lists(st.floats(-9, 9) | st.just(np.nan), min_size=1, max_size=144))
def test_thinning_keeps_each_buckets_extremes_and_no_more(values):
    grid, values = Grid(SPAN, 12), np.array(values)
    rows = Series(SPAN.start + 600 * np.arange(len(values)), {"value": values})
    kept = grid.thin(rows, ["value"])
    for bucket in range(12):
        whole = values[12 * bucket : 12 * bucket + 12]
        known = whole[np.isfinite(whole)]
        extremes = {known.min(), known.max()} if len(known) else set()
        assert sorted(kept["value"][grid.of(kept.time) == bucket]) == sorted(extremes)


def test_a_line_breaks_at_a_gap():
    rows = Series(np.array([0, 1, 9, 10]), {"value": np.array([1.0, 2, 3, 4])})
    np.testing.assert_array_equal(rows.broken(5)["value"], [1, 2, np.nan, 3, 4])


def test_a_flood_of_anomalies_keeps_the_strongest_and_a_rare_pattern():
    score, cluster = np.random.default_rng(0).random(86_400) + 1, np.zeros(86_400)
    score[500], cluster[500] = 0.5, 3
    columns = {"score": score, "cluster": cluster, "is_anomaly": np.ones(86_400)}
    shown = shown_anomalies(Series(SPAN.start + np.arange(86_400), columns), SPAN)
    assert len(shown) <= MOST_ANOMALIES
    assert (shown["score"].min(), shown["score"].max()) == (0.5, score.max())


def test_fit_in_batches_equals_the_papers_measures():
    actual, noise = np.random.default_rng(0).normal(size=(2, 100)) * [[9], [2]] + [[350], [0]]
    fit, whole = Fit(), fit_metrics(actual[:, None], (actual + noise)[:, None])
    for rows in (slice(30), slice(30, None)):
        fit.add(actual[rows], (actual + noise)[rows])
    assert [fit.r2, fit.mae, fit.rmse**2] == pytest.approx(
        [whole[n][0] for n in ("r2", "mae", "mse")]
    )


@pytest.mark.parametrize(
    ("start", "end", "word"), [(-10, -40, "Growing"), (30, 31, "Steady"), (40, 5, "Easing")]
)
def test_the_trend_follows_the_size_of_the_deviation(start, end, word):
    columns = {"actual": np.linspace(start, end, 30), "expected": np.zeros(30)}
    rows = Series(SPAN.start + np.arange(30), columns)
    assert trend(rows, {"raised_at": midnight(day(0))}) == word


@pytest.mark.parametrize(
    ("signal", "label", "unit"),
    [
        ("cyl12_exhaust_temp_c", "Cylinder 12 exhaust", "°C"),
        ("mean_exhaust_temp_c", "Mean exhaust of the cylinders", "°C"),
        ("lube_oil_inlet_press_std_bar", "Lube oil pressure fluctuation", "bar"),
        ("bearing_wear", "Bearing wear", ""),
    ],
)
def test_signals_are_named_in_the_engineers_words(signal, label, unit):
    name = name_of(signal, profile_of())
    assert (name.label, name.unit) == (label, unit)


def test_numbers_keep_what_matters():
    assert [number(v) for v in (12345.6, -0.04567, 0, np.nan)] == ["12,346", "−0.0457", "0", "–"]
    assert [percent(v) for v in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]
