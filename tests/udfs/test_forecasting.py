from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from engines import simulated, until
from keelwatch_udfs.engine import channels as ch
from keelwatch_udfs.forecasting.cleaning import drop_outliers, fill_gaps, run_numbers
from keelwatch_udfs.forecasting.ewma import control_limit, ewma, lasting
from keelwatch_udfs.forecasting.forecaster import fit_forecaster, select_forecaster
from keelwatch_udfs.forecasting.metrics import fit_metrics
from keelwatch_udfs.forecasting.options import Forecasting

NAN, QUICK = np.nan, Forecasting(steps=30)
FEATURES = (ch.RPM, ch.BOOST, ch.TURBINE_IN)


def test_outliers_are_judged_within_their_voyage_state():
    values = np.r_[np.tile([9.0, 11.0], 20), 30, np.tile([0.0, 40.0], 5), 30][:, None]
    unstable = np.arange(len(values)) > 40
    kept = drop_outliers(values, np.ones(len(values), bool), unstable, 3)
    assert np.flatnonzero(np.isnan(kept)).tolist() == [40]


def test_gaps_are_filled_up_to_a_bound_and_within_a_run():
    values = np.array([0, NAN, 8, 9, NAN, NAN, 12, 13, NAN, NAN, NAN, 17, NAN, 19])[:, None]
    runs = run_numbers(np.ones(14, bool), np.arange(14) != 13)
    expected = [0, 4, 8, 9, 10, 11, 12, 13, NAN, NAN, NAN, 17, NAN, 19]
    np.testing.assert_allclose(fill_gaps(values, runs, 2)[:, 0], expected)


def test_metrics_equal_scikit_learns():
    actual, forecast = np.random.default_rng(0).uniform(1, 9, (2, 50, 1))
    found = {name: values[0] for name, values in fit_metrics(actual, forecast).items()}
    assert found == pytest.approx(
        {
            "r2": metrics.r2_score(actual, forecast),
            "mae": metrics.mean_absolute_error(actual, forecast),
            "mse": metrics.mean_squared_error(actual, forecast),
            "mape_pct": 100 * metrics.mean_absolute_percentage_error(actual, forecast),
        }
    )


# Lucas and Saccucci (1990), Table 3, as quoted in the manual of the R package spc.
@pytest.mark.parametrize(
    ("weight", "sigmas", "shift", "published"),
    [
        *[(0.5, 3.071, *row) for row in [(0, 500), (0.5, 88.8), (1, 17.5), (2, 3.63)]],
        *[(0.03, 2.437, *row) for row in [(0, 500), (0.5, 29.3), (1, 12.6), (2, 5.99)]],
    ],
)
def test_average_run_lengths_match_the_published_ones(weight, sigmas, shift, published):
    rng, state, lengths = np.random.default_rng(0), np.zeros(8000), []
    for elapsed in range(0, 20_000, 50):
        chart = ewma(rng.normal(shift, 1, (50, len(state))), weight, state)
        beyond = np.abs(chart) > control_limit(1.0, weight, sigmas)
        stopped = beyond.any(axis=0)
        lengths += list(elapsed + 1 + beyond.argmax(axis=0)[stopped])
        state = state[~stopped]
    assert np.mean(lengths) == pytest.approx(published, rel=0.04)


def test_an_exceedance_must_last():
    flags = np.array([1, 1, 0, 1, 1, 1, 1, 0], bool)
    assert np.flatnonzero(lasting(flags, 3)).tolist() == [5, 6]


@pytest.mark.parametrize("cell", ["rnn", "lstm", "gru"])
def test_a_forecast_uses_only_the_past_of_its_own_run(cell):
    training = until(simulated(), 20)
    forecaster = fit_forecaster(training, FEATURES, cell, QUICK, seed=0)
    run = simulated()[simulated().steady][:60]
    assert run.follows[1:].all()
    windows = run[np.r_[0:20, 25:60]]
    changed = replace(windows, mean=windows.mean + 5 * np.isin(np.arange(55), [10, 40])[:, None])
    before, after = (forecaster.forecast(w, FEATURES) for w in (windows, changed))
    assert np.flatnonzero(np.isnan(before[:, 0])).tolist() == [0, 20]
    moved = np.flatnonzero(np.abs(after - before).max(axis=1) > 0)
    assert {11, 41} <= set(moved) <= {*range(11, 20), *range(41, 55)}


def test_scaling_comes_from_the_training_windows_and_a_seed_repeats():
    training = until(simulated(), 5)
    one, other = (fit_forecaster(training, FEATURES, "gru", QUICK, seed=1) for _ in range(2))
    seen = training.means(FEATURES)[training.under_way]
    assert (one.low >= np.nanmin(seen, axis=0)).all()
    assert (one.low + one.span <= np.nanmax(seen, axis=0) + 1e-9).all()
    np.testing.assert_equal(one.weights, other.weights)


def test_nightly_selection_drops_a_feature_that_is_only_noise():
    windows = until(simulated(), 30)
    mean = windows.mean.copy()
    mean[:, windows.names.index(ch.FUEL_PRESS)] = np.random.default_rng(0).normal(7, 0.1, len(mean))
    model = select_forecaster(replace(windows, mean=mean), QUICK, seed=0)
    assert ch.FUEL_PRESS not in model.forecaster.features
    assert {ch.RPM, *model.targets} <= set(model.forecaster.features)
