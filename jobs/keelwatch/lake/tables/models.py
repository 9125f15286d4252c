"""What has been learnt about each engine."""

from keelwatch.lake.declaration import BYTES, COUNT, ENGINE_KEY, FLAG, TEXT, TIME, Column, Table
from keelwatch.lake.tables.common import ENGINE, ENGINE_DAY

_MODEL = (
    Column("model_id", TEXT, "Digest of the engine, valid_from and the model's content"),
    Column("kind", TEXT, "early, borrowed, baseline or retrained"),
    Column("valid_from", TIME, "It scores windows from here on, and saw only earlier ones"),
    Column("trained_from", TIME, "Start of the baseline that it is anchored to"),
    Column("baseline_to", TIME, "End of that baseline"),
    Column("windows", COUNT, "Windows under way that it was trained on"),
    Column("config_hash", TEXT, "Digest of the settings that it was trained with"),
    Column("metrics", TEXT, "Held-out errors, as JSON"),
)

REGISTRY = Table(
    "models/registry",
    "Every model that was ever trained; `day` is the day of valid_from. Rows never change",
    (*ENGINE_KEY, "model_id"),
    (
        *ENGINE_DAY,
        *_MODEL,
        Column("format_version", COUNT, "Layout of `spec` and `arrays`"),
        Column("spec", TEXT, "The model's structure, as JSON"),
        Column("arrays", BYTES, "Its numbers, as an npz file without pickle"),
    ),
    partition=ENGINE_KEY,
)

LINEAGE = Table(
    "models/lineage",
    "The trainings that make up each engine's present history, including those that gave no model",
    (*ENGINE_KEY, "valid_from"),
    (
        *ENGINE,
        *_MODEL,
        Column("overhauled_at", TIME, "The overhaul that its baseline follows, if any"),
        Column("is_accepted", FLAG, "Whether it took over"),
        Column("reason", TEXT, "Why it took over, or did not"),
        Column("format_version", COUNT, "Layout of the model; null for the first"),
        Column("successor_id", TEXT, "For an earlier layout, the model that scores in its place"),
    ),
    partition=ENGINE_KEY,
)

STATE = Table(
    "models/state",
    "Control charts and open alerts at the end of each day, from which scoring resumes",
    (*ENGINE_KEY, "day"),
    (
        *ENGINE_DAY,
        Column("spec", TEXT, "The state's structure, as JSON"),
        Column("arrays", BYTES, "Its numbers, as an npz file without pickle"),
    ),
    partition=ENGINE_KEY,
)
