from keelwatch.lake.engine_files import EngineKey
from keelwatch.lake.tables import READINGS, WINDOWS
from samples import log


def test_a_day_too_large_for_one_piece_is_stored_in_several_without_a_merge(site):
    spare = {f"{n} {'long name ' * 100}": n for n in range(30)}
    site.land("a/1.csv", log("2026-01-05", 3600, step=1, **spare))
    assert site.run("ingest", "prepare").failures == []
    stored = site.lake.engine_files(READINGS)(EngineKey("a", "ME1"))
    assert [file.rows for file in stored.files] == [1800, 1800]
    assert site.frame(WINDOWS)["engine_speed_mean_rpm"].tolist() == [90] * 6
