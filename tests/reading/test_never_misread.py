"""Invariant 10: a file is read right, or refused with the cause."""

from collections import Counter
from random import Random

from exports import CHOICES, Written
from keelwatch.config.fleet import Config
from keelwatch.config.location import Location
from keelwatch.reading.file import FileReader
from keelwatch.reading.tags import TagMap
from keelwatch_udfs.engine.errors import KeelwatchError
from samples import values_of


def test_a_table_in_any_layout_is_read_right_or_refused(tmp_path):
    written, right = Counter(), Counter()
    path, tags = tmp_path / "log.csv", TagMap(Config(), "ship")
    for seed in range(500):
        export = Written(Random(seed))
        path.write_bytes(export.text.encode())
        file = FileReader(Location.parse(path), path.name, tags)
        written.update(export.kinds.items())
        try:
            found = values_of(file)
        except KeelwatchError as error:
            cause = str(error)
        else:
            right.update(export.kinds.items() if found == export.expected else ())
            wrong = [n for n in found if not found[n].items() <= export.expected.get(n, {}).items()]
            assert not wrong, export.text
            assert found == export.expected or "too many cells" in str(file.tally), export.text
            continue
        assert "config" in cause, export.text
    assert len(written) == sum(map(len, CHOICES.values()))
    assert [kind for kind in written if right[kind] < 0.9 * written[kind]] == []
