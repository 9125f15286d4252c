"""The stored model: loading, batching and explaining."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from keelwatch_udfs import LSCP
from keelwatch_udfs.lscp import ensemble as ensemble_module
from keelwatch_udfs.lscp import training

# Rounded, so that many neighbours tie.
HISTORY, NEW = np.split(np.random.default_rng(0).normal(size=(1600, 5)).round(1), [1500])

LOAD_AND_SCORE = """
import sys
import numpy as np
from keelwatch_udfs.lscp.ensemble import Ensemble
np.save("scores.npy", Ensemble(**np.load("model.npz")).score(np.load("rows.npy")))
print(sorted({"pyod", "sklearn"} & set(sys.modules)))
"""


@pytest.fixture(scope="module")
def detector():
    return LSCP(random_state=0).fit(HISTORY)


@pytest.fixture
def ensemble(detector):
    return detector.ensemble_


def test_a_stored_model_scores_the_same_without_pyod_or_sklearn(ensemble, tmp_path):
    np.savez(tmp_path / "model.npz", **vars(ensemble))
    np.save(tmp_path / "rows.npy", NEW)

    output = subprocess.check_output([sys.executable, "-c", LOAD_AND_SCORE], cwd=tmp_path)

    assert output.strip() == b"[]"
    np.testing.assert_array_equal(np.load(tmp_path / "scores.npy"), ensemble.score(NEW))
    assert (tmp_path / "model.npz").stat().st_size < 1000 * len(HISTORY)


def test_a_row_scores_the_same_in_any_batch(ensemble):
    scores, offsets = ensemble.score_and_explain(NEW)
    np.testing.assert_array_equal(ensemble.offsets(NEW), offsets)

    alone = [ensemble.score_and_explain(row[None]) for row in NEW]

    np.testing.assert_array_equal(np.concatenate([each[0] for each in alone]), scores)
    np.testing.assert_array_equal(np.concatenate([each[1] for each in alone]), offsets)
    np.testing.assert_array_equal(ensemble.score(np.asfortranarray(NEW)[::-1])[::-1], scores)


def test_internal_batches_change_nothing(detector, monkeypatch):
    monkeypatch.setattr(ensemble_module, "BATCH_ROWS", 700)
    monkeypatch.setattr(training, "BATCH_ROWS", 700)

    batched = LSCP(random_state=0).fit(HISTORY)

    np.testing.assert_array_equal(batched.decision_scores_, detector.decision_scores_)
    np.testing.assert_array_equal(batched.decision_function(HISTORY), detector.decision_scores_)


def test_offsets_are_measured_from_the_nearest_rows():
    history = [[0, 0], [2, 0], [1, 3], [50, 50], [60, 50], [55, 56]]
    ensemble = LSCP([1, 2], local_region_size=3, random_state=0).fit(history).ensemble_

    _, offsets = ensemble.score_and_explain([[1, 9], [50, 52]])

    np.testing.assert_allclose(offsets, [[0, 8], [-5, 0]])


def test_no_rows_give_no_scores(ensemble):
    scores, offsets = ensemble.score_and_explain(NEW[:0])

    assert (scores.shape, offsets.shape) == ((0,), (0, 5))
    assert ensemble.lof_scores(NEW[:0]).shape == (0, 30)


def test_the_wrong_number_of_features_is_refused(ensemble):
    with pytest.raises(ValueError, match="4 features, but the model was fitted on 5"):
        ensemble.score(NEW[:, :4])


@pytest.mark.parametrize(
    ("field", "damage"),
    [
        ("densities", lambda array: array[:-1]),
        ("points", lambda array: array.astype(np.float32)),
        ("points", lambda array: array * np.nan),
        ("subspace_orders", lambda array: array + 1),
        ("n_neighbors", lambda array: array + 2000),
    ],
)
def test_a_damaged_model_is_refused(ensemble, field, damage):
    with pytest.raises(ValueError, match="Fit it again"):
        replace(ensemble, **{field: damage(getattr(ensemble, field))})
