import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn import metrics

import names as ch
from engines import simulated, until
from keelwatch_udfs.forecasting.cleaning import drop_outliers, fill_gaps, run_numbers
from keelwatch_udfs.forecasting.ewma import control_limit, ewma, lasting
from keelwatch_udfs.forecasting.forecaster import fit_forecaster, select_forecaster
from keelwatch_udfs.forecasting.metrics import fit_metrics
from keelwatch_udfs.forecasting.network import Adam, Network
from keelwatch_udfs.forecasting.options import Forecasting
from keelwatch_udfs.forecasting.recurrence import predict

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


@pytest.mark.parametrize("cell", ["rnn", "lstm", "gru"])
@pytest.mark.parametrize("shortcut", [False, True])
def test_stored_weights_forecast_as_they_do_in_torch(cell, shortcut):
    torch.manual_seed(0)
    network = Network(cell, 3, 5, shortcut)
    torch.nn.init.normal_(network.head.weight)
    scaled, runs = torch.rand(40, 3), np.repeat([1, 2, -1, 3], [20, 1, 4, 15])
    expected = np.full((40, 3), NAN)
    for first, last in (0, 20), (25, 40):
        expected[first + 1 : last] = network(scaled[None, first : last - 1])[0].detach().numpy()
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    found = predict(cell, weights, shortcut, scaled.numpy(), runs)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_adam_steps_as_torchs_does():
    torch.manual_seed(0)
    ours, theirs, x = torch.nn.Linear(3, 2), torch.nn.Linear(3, 2), 3 * torch.rand(9, 3)
    theirs.load_state_dict(ours.state_dict())
    adam, reference = Adam(ours), torch.optim.Adam(theirs.parameters(), 0.02, (0.85, 0.98))
    for _ in range(30):
        adam.step(ours(x).square().mean(), 0.02)
        reference.zero_grad()
        theirs(x).square().mean().backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1.0)
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


def test_scoring_imports_no_library_that_only_training_needs():
    code = "import sys, keelwatch_udfs.model.scoring; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "sklearn", "pyod", "scipy.interpolate"} & set(loaded)
