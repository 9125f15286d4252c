from dataclasses import replace

import numpy as np
import pytest
import shap

import names as ch
from engines import TWO_STROKE, simulated
from keelwatch_udfs.anomalies.features import Feature, duplicates, paper_features
from keelwatch_udfs.anomalies.model import fit_anomalies
from keelwatch_udfs.anomalies.options import Anomalies
from keelwatch_udfs.anomalies.shapley import shapley_values

FEATURES = tuple(Feature(name, name.title(), (name,)) for name in ("boost", "inlet", "oil", "fuel"))
ODD = {"boost": [9, -9, 0, 0], "oil": [0, 0, 9, 0], "fuel": [0, 0, 0, -9]}


def fitted(seed=0, **counts):
    """Normal rows, and so many anomalies of each kind."""
    rng = np.random.default_rng(seed)
    odd = np.repeat([ODD[name] for name in counts], list(counts.values()), axis=0)
    rows = rng.normal(size=(1000, 4))
    rows[: len(odd)] += odd
    settings = Anomalies(quantile=1 - len(odd) / 1000, clusters="auto", neighbours=(30, 80))
    return fit_anomalies(rows, FEATURES, settings, seed)[0]


def labels(model):
    return {pattern.description: pattern.cluster for pattern in model.patterns}


def test_duplicates_are_found_from_the_data_and_not_by_name():
    windows = simulated()
    assert duplicates(windows)[ch.BOOST_TWIN] == ch.BOOST
    assert len(paper_features(windows)) == 14
    mean, twin = windows.mean.copy(), windows.names.index(ch.BOOST_TWIN)
    mean[:, twin] = mean[::-1, twin]
    assert ch.BOOST_TWIN not in duplicates(replace(windows, mean=mean))


def test_an_ambient_sensor_is_a_feature_where_it_is_logged():
    windows = simulated()
    air = np.random.default_rng(0).normal(25, 3, (len(windows), 1))
    with_air = replace(
        windows,
        channels=(*windows.channels, TWO_STROKE.channel(ch.INTAKE_TEMP)),
        mean=np.hstack([windows.mean, air]),
        std=np.hstack([windows.std, air]),
    )
    assert ch.INTAKE_TEMP in [feature.name for feature in paper_features(with_air)]


def test_silhouette_finds_the_patterns_and_they_are_described():
    model = fitted(boost=6, oil=4, fuel=3)
    assert labels(model) == {"high boost, low inlet": 0, "high oil": 1, "low fuel": 2}
    assert model.clusters(np.array([ODD["fuel"], ODD["boost"]])).tolist() == [2, 0]


def test_labels_keep_their_meaning_across_retraining():
    first = fitted(boost=6, oil=4)
    second = fitted(1, oil=7, fuel=4).following(first)
    third = fitted(2, fuel=7, boost=4).following(second)
    assert labels(second) == {"high oil": 1, "low fuel": 2}
    assert sorted(labels(third).values()) == [0, 2]
    assert labels(third)["low fuel"] == 2


def test_shapley_values_equal_the_shap_librarys():
    ensemble, reference = fitted(oil=4).ensemble, np.array([[0.1, -0.2, 0.0, 0.3]])
    rows = np.array([[4.0, -3, 0, 1], [0, 1, 5, 0]])
    theirs = shap.explainers.Exact(ensemble.score, reference)(rows).values
    references = reference.repeat(2, axis=0)
    np.testing.assert_allclose(shapley_values(ensemble.score, rows, references, 24), theirs)

    sampled = shapley_values(ensemble.score, rows, references, 2)
    assert sampled.sum(axis=1) == pytest.approx(theirs.sum(axis=1))
    assert sampled[1].argmax() == 2
