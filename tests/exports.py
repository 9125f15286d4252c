"""One table of two engines' readings, written in a random combination of loggers' layouts."""

import csv
import io
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, timezone
from itertools import product
from zoneinfo import ZoneInfo

TIMES = [datetime(2026, 3, 14, 11, 59, 30, tzinfo=UTC) + timedelta(hours=7 * n) for n in range(5)]
# Tag, channel, its unit, and another with the way there.
SENSORS = [
    ("RPM", "engine_speed_rpm", 80.5, ("rpm", lambda v: v), ("r/min", lambda v: v)),
    (
        "LO INLET PRESS",
        "lube_oil_inlet_press_bar",
        2.5,
        ("bar", lambda v: v),
        ("MPa", lambda v: v / 10),
    ),
    (
        "LO INLET TEMP",
        "lube_oil_inlet_temp_c",
        45.5,
        ("°C", lambda v: v),
        ("°F", lambda v: v * 1.8 + 32),
    ),
]
POSITION = {"latitude_deg": -5.25, "longitude_deg": -0.5}
SPELLINGS = [
    *("%Y-%m-%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%m/%d/%Y %I:%M:%S %p", "%d-%b-%y %H:%M:%S"),
    *("%Y-%m-%d %H:%M:%S:000", "%Y-%m-%d-%H-%M-%S", "%y/%m/%d %H:%M:%S", "%Y%m%d_%H%M%S"),
    *(
        "%d%b%Y:%H:%M:%S",
        "%Y年%m月%d日 %H時%M分%S秒",
        "%d/%m/%y %H:%M:%S",
        "%b %d, %Y @ %H:%M:%S.000",
    ),
]
NAMES = [  # of the time, tag, value, unit, quality and device
    ("timestamp", "tag", "value", "unit", "quality", "engine"),
    ("Time", "Series", "Value", "UoM", "Status", "Device"),
    ("_time", "_field", "_value", "units", "DataQuality", "asset"),
    ("Zeitstempel", "Messstelle", "Messwert", "Einheit", "Qualität", "Anlage"),
    ("Horodatage", "Capteur", "Valeur", "Unité", "Qualité", "Équipement"),
    ("시간", "태그", "값", "단위", "품질", "장비"),
    ("Sampled", "Bron", "Meting", "Maat", "Oordeel", "Motor"),  # that no list holds
]
CHOICES = {
    "shape": ["wide", "long", "time for each tag"],
    "units": ["none", "bracket", "row", "row and limits", "cells", "column"],
    "time": ["one column", "date and time", "date, time and AM/PM"],
    "zone": ["none", "header", "column", "cells", "UTC beside local", "title"],
    "quality": ["none", "row", "tag"],
    "engines": ["in the tag", "column", "header row"],
    "title": ["none", "dated", "long", "TOA5"],
    "spare": ["none", "twice"],
    "rows": ["whole", "short at first", "margin note", "NUL padding"],
    "position": ["none", "minutes", "letters", "own columns", "NMEA"],
}
_POSITIONS = {
    "none": {},
    "minutes": {"Latitude": "05°15.000'S", "Longitude": "000°30.000'W"},
    "letters": {"Latitude": "S 5.25", "Longitude": "0.5W"},
    "own columns": {"Latitude": "5.25", "N/S": "S", "Longitude": "0.5", "E/W": "W"},
    "NMEA": {"Latitude": "0515.000", "N/S": "S", "Longitude": "00030.000", "E/W": "W"},
}


@dataclass
class Column:
    name: str
    cells: list
    unit: str = ""
    group: str = ""


@dataclass
class Written:
    """`kinds` has the choices that the file shows, and `expected` is as `values_of` gives it."""

    random: object
    kinds: dict = field(default_factory=dict)
    expected: dict = field(default_factory=dict)

    def __post_init__(self):
        pick = self.random.choice
        self.kinds = kinds = {kind: pick(choices) for kind, choices in CHOICES.items()}
        self.names, self.spelling = pick(NAMES), pick(SPELLINGS)
        self.separator, self.decimal = pick([(",", "."), (";", ","), ("\t", "."), (";", ".")])
        self.marks = pick(
            [("Good", "Bad"), ("OK", "N/A"), ("Good", "BadSensorFailure"), ("valid", "invalid")]
        )
        self.zone = pick(
            [timezone(timedelta(hours=8)), timezone(-timedelta(hours=3.5)), ZoneInfo("Asia/Tokyo")]
        )
        unfit = {
            "long": {
                "units": "row",
                "engines": "header row",
                "position": "",
                "spare": "",
                "rows": "short",
            },
            "time for each tag": {
                "time": "",
                "zone": "column|UTC",
                "quality": "row",
                "engines": "column",
                "position": "",
                "spare": "",
                "rows": "short",
            },
            "wide": {},
        }[kinds["shape"]]
        for kind, starts in unfit.items():
            if kinds[kind].startswith(tuple(starts.split("|"))):
                kinds[kind] = CHOICES[kind][0]
        self.text = self._text(self._long() if kinds["shape"] == "long" else self._wide())

    def _time_columns(self, times, prefix=""):
        kind, name = self.kinds["zone"], prefix + self.names[0]
        local = [at if kind == "none" else at.astimezone(self.zone) for at in times]
        offset = f"{local[0]:%:z}"
        label, suffix = f" (UTC{offset})" * (kind == "header"), f" GMT{offset}" * (kind == "cells")
        parts = {
            "one column": {name + label: self.spelling + suffix},
            "date and time": {"Date": "%d.%m.%Y", f"Time{label}": f"%H:%M:%S{suffix}"},
            "date, time and AM/PM": {"Date": "%m/%d/%Y", f"Time{label}": "%I:%M:%S", "AM/PM": "%p"},
        }[self.kinds["time"]]
        columns = [Column(own, [at.strftime(how) for at in local]) for own, how in parts.items()]
        if kind == "column" or (kind == "cells" and len(parts) == 3):
            columns.append(Column("Time zone", [getattr(self.zone, "key", offset)] * len(times)))
        if kind == "UTC beside local":
            columns.append(Column("Time UTC", [f"{at:%Y-%m-%d %H:%M:%S}" for at in times]))
        return columns

    def _sensor(self, sensor, rows, is_bad):
        """Its tag, unit, cells and marks, for these engines and times."""
        tag, channel, base, *units = sensor
        kind, cells = self.kinds["units"], []
        unit, logged = units[0] if kind == "none" else self.random.choice(units)
        for (engine, at), bad in zip(rows, is_bad, strict=True):
            value = base + int(engine[-1]) + at.hour / 4
            if not bad:
                self.expected.setdefault(f"{engine} {channel}", {})[at] = value
            figure = f"{0 if bad else logged(value):.4f}".replace(".", self.decimal)
            cells.append(figure + f" {unit}" * (kind == "cells"))
        return (
            tag + f" [{unit}]" * (kind == "bracket"),
            unit,
            cells,
            [self.marks[bad] for bad in is_bad],
        )

    def _bad(self, count):
        row = self.random.randrange(count)
        return [self.kinds["quality"] != "none" and n == row for n in range(count)]

    def _long(self):
        rows = []
        for engine in ("ME1", "ME2"):
            for sensor in SENSORS:
                tag, unit, cells, marks = self._sensor(
                    sensor, [(engine, at) for at in TIMES], self._bad(len(TIMES))
                )
                tag = f"{engine} {tag}" if self.kinds["engines"] == "in the tag" else tag
                rows += [
                    (at, tag, cell, unit, mark, engine)
                    for at, cell, mark in zip(TIMES, cells, marks, strict=True)
                ]
        if self.random.random() < 0.5:
            rows.sort(key=lambda row: row[0])
        times, *cells = zip(*rows, strict=True)
        is_shown = [
            True,
            True,
            self.kinds["units"] == "column",
            self.kinds["quality"] != "none",
            self.kinds["engines"] == "column",
        ]
        columns = [
            Column(name, list(own))
            for name, own, shown in zip(self.names[1:], cells, is_shown, strict=True)
            if shown
        ]
        self.random.shuffle(columns)
        return self._time_columns(times) + columns

    def _wide(self):
        kinds, (*_, unit_name, quality_name, device_name) = self.kinds, self.names
        is_paired, by_row = kinds["shape"] != "wide", kinds["engines"] == "column"
        stacked = [(engine, at) for at in TIMES for engine in ("ME1", "ME2")]
        times = [at for _, at in stacked] if by_row else TIMES
        columns, bad_rows = [] if is_paired else self._time_columns(times), self._bad(len(times))
        if by_row:
            columns.append(Column(device_name, [engine for engine, _ in stacked]))
        for name, cell in _POSITIONS[kinds["position"]].items():
            columns.append(Column(name, [cell.replace(".", self.decimal)] * len(times)))
        for row, at in enumerate(times):
            engines = [stacked[row][0]] if by_row else ["ME1", "ME2"]
            if kinds["position"] != "none" and not (bad_rows[row] and kinds["quality"] == "row"):
                for engine, (name, value) in product(engines, POSITION.items()):
                    self.expected.setdefault(f"{engine} {name}", {})[at] = value
        if kinds["quality"] == "row":
            columns.append(Column(quality_name, [self.marks[bad] for bad in bad_rows]))
        for engine in [""] if by_row else ("ME1", "ME2"):
            group = engine * (kinds["engines"] == "header row")
            for number, sensor in enumerate(SENSORS):
                own = [at + timedelta(minutes=number * is_paired) for at in times]
                is_bad = bad_rows if kinds["quality"] == "row" else self._bad(len(times))
                rows = stacked if by_row else [(engine, at) for at in own]
                tag, unit, cells, marks = self._sensor(sensor, rows, is_bad)
                prefix = f"{engine} " * (kinds["engines"] == "in the tag")
                added = self._time_columns(own, f"{prefix}{sensor[0]} ") if is_paired else []
                added.append(Column(prefix + tag, cells, unit))
                if kinds["units"] == "column":
                    added.append(Column(f"{prefix}{tag} {unit_name}", [unit] * len(cells)))
                if kinds["quality"] == "tag":
                    added.append(Column(f"{prefix}{sensor[0]} {quality_name}", marks))
                added[0].group = group * (not number)
                columns += added
        return columns + [Column("Spare", ["0"] * len(times))] * 2 * (kinds["spare"] == "twice")

    def _text(self, columns):
        kinds = self.kinds
        above = {
            "none": [],
            "dated": [["Ship", "Aurora"], ["Date", "2026-03-20"], []],
            "long": [
                [f"# Line {n} of an export on 2026-03-20 13:06, version 4"] for n in range(12)
            ],
            "TOA5": [["TOA5", "EngineRoom", "CR1000X", "101", "OS6", "CPU:er.CR1X", "77", "Min1"]],
        }[kinds["title"]]
        if kinds["zone"] == "title":
            above.append([f"Time zone: UTC{TIMES[0].astimezone(self.zone):%:z}"])
        if kinds["rows"] == "short at first":
            columns.append(Column("Draught", ["9"] * len(columns[0].cells)))
        header = [[c.group for c in columns]] * (kinds["engines"] == "header row")
        header.append([c.name for c in columns])
        if kinds["units"].startswith("row"):
            header.append([c.unit for c in columns])
        if kinds["units"] == "row and limits":
            header += [
                [name, *(limit * bool(c.unit) for c in columns[1:])]
                for name, limit in (("Low", "0"), ("High", "900"))
            ]
        if kinds["title"] == "TOA5" and kinds["units"] == "row":
            header.append(["Avg" * bool(c.unit) for c in columns])
        rows = [list(row) for row in zip(*(c.cells for c in columns), strict=True)]
        if kinds["rows"] == "short at first":
            rows[:2] = [row[:-1] for row in rows[:2]]
        if kinds["rows"] == "margin note":
            rows[1].append("filter changed")
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator).writerows(above + header + rows)
        if kinds["rows"] == "NUL padding":
            return text.getvalue().replace("\r\n", "\0\0\r\n") + "\0" * 512
        return text.getvalue()
