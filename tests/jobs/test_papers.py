import pytest

from fleets import FAULTY, HEALTHY, day
from keelwatch.lake.tables import STUDY, SURVEY_PATTERNS, SURVEY_SCORES, SURVEYS, WINDOWS
from keelwatch_udfs.engine.errors import KeelwatchError


def test_survey_reduces_flags_and_clusters_as_the_paper_does(copy):
    copy.configure(lscp={"quantile": 0.99})
    assert copy.cli("survey", "--vessel", HEALTHY).exit_code == 0
    (survey,) = copy.lake.records(SURVEYS)
    dropped, scores = dict(survey["dropped"]), copy.frame(SURVEY_SCORES)
    assert len(survey["features"]) == 14
    assert dropped["engine_speed_ecc_rpm"] == "duplicate of engine_speed_rpm"
    assert dropped["fuel_density_kgm3"] == "fuel status"
    assert dropped["cyl2_exhaust_temp_c"] == "averaged into mean_exhaust_temp_c"
    assert len(scores) == len(copy.frame(WINDOWS, vessel_id=HEALTHY, state="under_way"))
    assert sum(survey["histogram_counts"]) == len(scores)
    assert survey["threshold"] == pytest.approx(scores["score"].quantile(0.99))
    assert len(survey["lof_agreement"]) == 30
    anomalies = scores[scores["is_anomaly"]]
    patterns = copy.frame(SURVEY_PATTERNS).set_index("cluster")
    assert anomalies["cluster"].value_counts().to_dict() == patterns["size"].to_dict()
    assert len(patterns) == 4
    assert anomalies["lof_votes"].mean() > 10 > scores["lof_votes"].mean()
    assert anomalies["near_speed_change"].mean() > 2 * scores["near_speed_change"].mean()


def test_a_pooled_survey_shares_one_model_and_replaces_the_last(copy):
    copy.cli("survey", "--vessel", HEALTHY)
    copy.cli("survey", "--pooled", "--from", day(1), "--to", day(6))
    surveys, scores = copy.frame(SURVEYS), copy.frame(SURVEY_SCORES)
    assert surveys["vessel_id"].tolist() == [FAULTY, HEALTHY]
    assert surveys["threshold"].nunique() == scores["survey_id"].nunique() == 1
    assert (scores["day"].min(), scores["day"].max()) == (day(1), day(6))
    assert surveys["windows"].tolist() == [len(scores)] * 2
    with pytest.raises(KeelwatchError, match="No engine was under way"):
        copy.cli("survey", "--from", day(99))


def test_study_compares_nine_networks_with_the_last_value(copy):
    result = copy.cli("study", "--vessel", HEALTHY, "--steps", 30)
    assert result.exit_code == 0
    rows = copy.frame(STUDY)
    assert set(rows["window_seconds"]) == {60}
    features = rows.groupby(["feature_set", "model"]).size()
    assert len(features) == 13
    assert features["targets", "gru"] < features["well_fitted", "gru"] <= features["all", "gru"]
    mse = rows[rows["is_target"]].pivot(index="channel", columns=["feature_set", "model"])["mse"]
    ratios = mse["well_fitted"].div(mse["none", "last_value"], axis=0).median()
    assert ratios.max() < 0.85


def test_the_papers_own_study_forecasts_the_inputs_too(copy):
    assert copy.cli("study", "--vessel", HEALTHY, "--paper", "--steps", 2).exit_code == 0
    speed = copy.frame(STUDY, channel="engine_speed_rpm", feature_set="all").set_index("model")
    assert sorted(speed["mse"].dropna().index) == ["gru", "lstm", "rnn"]
