"""Alerts from either paper's flags, which the papers themselves do not group."""

import pandas as pd

from keelwatch_udfs.engine.profile import profile_of
from keelwatch_udfs.evaluation.matching import ENGINE

# Flags on one engine this close together count as one alert, which is generous to the papers.
QUIET = pd.Timedelta(days=1)


def paper_alerts(
    flags: pd.DataFrame, window: pd.Timedelta, persistence: pd.Timedelta
) -> pd.DataFrame:
    """`flags` has the engine, `channel` and `window_start` of each flagged window."""
    flags = flags.sort_values([*ENGINE, "channel", "window_start"])
    spell = (flags.groupby([*ENGINE, "channel"])["window_start"].diff() != window).cumsum()
    lasting = flags[(flags.groupby(spell).cumcount() + 1) * window >= persistence]
    lasting = lasting.sort_values([*ENGINE, "window_start", "channel"])
    first = lasting[~(lasting.groupby(ENGINE)["window_start"].diff() <= QUIET)]
    return first[ENGINE].assign(
        raised_at=first["window_start"] + window,
        component=[
            (own := profile_of().channel(name)) and own.component for name in first["channel"]
        ],
        likely_faults=pd.Series([()] * len(first), index=first.index, dtype=object),
    )
