"""The two papers' own analyses, which run on request. An engine keeps its latest of each."""

import pyarrow as pa

from keelwatch.lake.declaration import (
    COUNT,
    DATE,
    ENGINE_KEY,
    FLAG,
    NUMBER,
    TEXT,
    Column,
    Table,
)
from keelwatch.lake.tables.common import ENGINE_DAY, WINDOW_START
from keelwatch.lake.tables.gold import CONTRIBUTIONS, PATTERN_COLUMNS

_SURVEY_ID = Column("survey_id", TEXT, "Digest of the engines, span and settings surveyed")
_LAST_DAY = Column("last_day", DATE, "The span's last day with data")

SURVEYS = Table(
    "gold/surveys",
    "The LSCP paper's analysis of a span, fitted on all of it; `day` is the span's first day",
    ENGINE_KEY,
    (
        *ENGINE_DAY,
        _LAST_DAY,
        _SURVEY_ID,
        Column("engines", pa.list_(TEXT), "The engines fitted together; the figures are of all"),
        Column("windows", COUNT, "Windows under way that were scored"),
        Column("features", pa.list_(TEXT), "The features left after the reduction"),
        Column("dropped", pa.map_(TEXT, TEXT), "The other channels, and why each is not a feature"),
        Column("threshold", NUMBER, "The configured quantile of the scores"),
        Column("percentiles", pa.map_(TEXT, NUMBER), "The score at other percentiles"),
        Column("histogram_edges", pa.list_(NUMBER), "Edges of the bins of the scores"),
        Column("histogram_counts", pa.list_(COUNT), "Windows in each bin"),
        Column("lof_neighbours", pa.list_(COUNT), "The k of each single LOF, ascending"),
        Column("lof_agreement", pa.list_(NUMBER), "Share of the anomalies that it also flags"),
    ),
    partition=ENGINE_KEY,
)

SURVEY_SCORES = Table(
    "gold/survey_scores",
    "Each surveyed window's score, with where and how the ship was sailing",
    (*ENGINE_KEY, "window_start"),
    (
        *ENGINE_DAY,
        WINDOW_START,
        _SURVEY_ID,
        Column("score", NUMBER, "LSCP score; higher is stranger"),
        Column("is_anomaly", FLAG, "Whether the score is over the survey's threshold"),
        Column("cluster", COUNT, "For an anomaly, its pattern in gold/survey_patterns"),
        CONTRIBUTIONS,
        Column("lof_votes", COUNT, "Single LOFs that flag it at the same quantile"),
        Column("ground_speed_kn", NUMBER, "Mean ground speed"),
        Column("engine_speed_rpm", NUMBER, "Mean engine speed"),
        Column("near_speed_change", FLAG, "Whether it is within an hour of a change of speed"),
        Column("latitude_deg", NUMBER, "Mean latitude"),
        Column("longitude_deg", NUMBER, "Mean longitude"),
    ),
    partition=ENGINE_KEY,
)

SURVEY_PATTERNS = Table(
    "gold/survey_patterns",
    "K-means clusters of a survey's anomalies; `day` is the span's first day",
    (*ENGINE_KEY, "cluster"),
    (
        *ENGINE_DAY,
        _SURVEY_ID,
        *PATTERN_COLUMNS,
        Column("ground_speed_kn", NUMBER, "Mean ground speed of its anomalies"),
        Column("engine_speed_rpm", NUMBER, "Mean engine speed of its anomalies"),
        Column("near_speed_change", NUMBER, "Share of them within an hour of a change of speed"),
    ),
    partition=ENGINE_KEY,
)

STUDY = Table(
    "gold/study",
    "The forecasting paper's comparison, on a later held-out span; `day` is the study's first day",
    (*ENGINE_KEY, "feature_set", "model", "channel"),
    (
        *ENGINE_DAY,
        _LAST_DAY,
        Column("window_seconds", NUMBER, "The resolution, which is also how far it forecasts"),
        Column("feature_set", TEXT, "all, targets or well_fitted; none for the baseline"),
        Column("model", TEXT, "rnn, lstm, gru, linear for no network, or last_value, the baseline"),
        Column("channel", TEXT, "The channel forecast"),
        Column("is_target", FLAG, "Whether the channel is a target; the paper compares on these"),
        Column("r2", NUMBER, "Share of the variance explained"),
        Column("mae", NUMBER, "Mean absolute error, in the channel's unit"),
        Column("mse", NUMBER, "Mean squared error"),
        Column("mape_pct", NUMBER, "Mean absolute error, as a percentage of the value"),
    ),
    partition=ENGINE_KEY,
)
