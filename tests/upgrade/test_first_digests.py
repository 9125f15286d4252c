"""If these digests moved, an upgrade would read, train and score a lake's whole past again."""

import pytest

from keelwatch.config.fleet import Config
from keelwatch.lake.engine_files import EngineKey
from keelwatch.planning.format_1 import FirstDigests

# For reading, preparing, training and scoring, as the code of format 1 gave them.
DIGESTS = {
    "a90717670f815e3f c24e337e4a568244 c4f0c2a1a7719deb f360f93f7a6c10ce": {},
    "25d04e4493fa6e75 a903d01a90978be4 ba26f49885aef664 a5e4659ede495406": {
        "window": "30min",
        "learning": {"span": "7d", "retrain_every_days": None},
        "lscp": {"neighbours": [5, 20], "features": "load_corrected"},
        "forecaster": {"steps": 10, "limit_sigmas": 4},
        "alerts": {
            "persistence": "1h",
            "detectors": ["expected"],
            "faults": {
                "own": {
                    "title": "Ø",
                    "check": "b",
                    "cylinder": {"exhaust_temp_c": 3},
                    "shifts": {"wear": 1},
                }
            },
        },
        "profiles": {
            "two_stroke": {
                "running_over": {"engine_speed_rpm": 45},
                "settling": "20min",
                "sentinels": [999],
                "channels": {
                    "wear": {"unit": "mm", "range": [0, 5]},
                    "exhaust_temp_c": {"least_deviation": 9},
                },
            }
        },
        "vessels": {
            "a": {
                "hold": "5min",
                "time_zone": "Europe/Oslo",
                "tags": {"L.O. P": {"channel": "lube_oil_inlet_press_bar", "unit": "MPa"}},
                "channels": {"wear": {"label": "Wear"}, "cyl2_exhaust_temp_c": {"role": "ignored"}},
            }
        },
    },
    "3f55c98466a6d5c8 a8010ace09726342 22f428e3890b9bb0 f360f93f7a6c10ce": {
        "profiles": {"pump": {"kind": "generic", "channels": {"speed": {"role": "operational"}}}},
        "vessels": {
            "a": {
                "profile": "constant_speed",
                "engines": {"ME1": {"profile": "pump"}, "DG1": {"tags": {"kW": "power_kw"}}},
            }
        },
    },
}


@pytest.mark.parametrize("expected", DIGESTS)
def test_they_are_those_of_the_first_format(expected):
    first, engine = FirstDigests(Config.model_validate(DIGESTS[expected])), EngineKey("a", "ME1")
    found = first.reading("a"), first.preparation(engine), first.training(engine), first.scoring()
    assert " ".join(found) == expected
