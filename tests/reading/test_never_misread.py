"""Invariant 10: a file is read right, or refused with the cause."""

from collections import Counter
from random import Random

from exports import CHOICES, Written
from keelwatch_udfs.engine.errors import KeelwatchError
from samples import reader, values_of


def test_a_table_in_any_layout_is_read_right_or_refused(tmp_path):
    written, right = Counter(), Counter()
    for seed in range(500):
        export = Written(Random(seed))
        file = reader(tmp_path, "log.csv", export.text)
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
