import json
from xml.sax.saxutils import escape

import pytest

from keelwatch_udfs.engine.errors import KeelwatchError
from samples import TIMES, assert_clean, read, reader, rows_of, zipped

STAMPS = list(TIMES.strftime("%Y-%m-%dT%H:%M:%SZ"))
CHANNELS = [
    ("01", "M/E RPM", "rpm", 200),
    ("02", "M/E L.O. inlet press.", "MPa", 1),
    ("03", "Unit 2 exhaust", "°C", 600),
]
TABLE = list(zip(STAMPS, [("97.5", "0.259"), ("98", "0.261"), ("98.5", "0.26")], strict=True))
EVENTS = list(zip(STAMPS, ["301.25", "302.5", "303.75"], strict=True))
SETTINGS = {
    "quality": "opc_ua",
    "tags": {"/local/03": "cyl2_exhaust_temp_c", "01": "engine_speed_rpm"},
}
SETTINGS["tags"]["M/E L.O. inlet press."] = "lube_oil_inlet_press_bar"


def channel_list(channels=CHANNELS, dated="2026-01-01T00:00:00Z", ship="IMO1"):
    listed = [
        {
            "DataChannelID": {"LocalID": f"/local/{short}", "ShortID": short},
            "Property": {
                "Range": {"High": high, "Low": 0},
                "Unit": {"UnitSymbol": unit},
                "QualityCoding": "OPC_QUALITY",
                "Name": name,
            },
        }
        for short, name, unit, high in channels
    ]
    header = {"ShipID": ship, "DataChannelListID": {"ID": "list", "TimeStamp": dated}}
    return {"Package": {"Header": header, "DataChannelList": {"DataChannel": listed}}}


def package(table=TABLE, quality="0"):
    rows = [{"TimeStamp": at, "Value": values, "Quality": ["0", quality]} for at, values in table]
    events = [{"TimeStamp": at, "DataChannelID": "03", "Value": value} for at, value in EVENTS]
    series = {
        "DataConfiguration": {"ID": "list", "TimeStamp": "2026-01-01T00:00:00Z"},
        "TabularData": [{"DataChannelID": ["01", "02"], "DataSet": rows}],
        "EventData": {"DataSet": events},
    }
    return json.dumps({"Package": {"Header": {"ShipID": "IMO1"}, "TimeSeriesData": [series]}})


def as_xml(name, value):
    if isinstance(value, list):
        return "".join(as_xml(name, item) for item in value)
    inner = (
        "".join(as_xml(*item) for item in value.items())
        if isinstance(value, dict)
        else escape(str(value))
    )
    return f"<{name}>{inner}</{name}>"


LIST = {"DataChannelList.json": json.dumps(channel_list())}
XML_PACKAGE = (
    '<?xml version="1.0"?><Package xmlns="urn:ISO19848:SHIP_DATA_TRANSPORT"><TimeSeriesData>'
    '<TabularData><DataChannelID id="1">01</DataChannelID><DataChannelID id="2">02</DataChannelID>'
    + "".join(
        f'<DataSet timeStamp="{at}"><Value ref="2" quality="0">{oil}</Value>'
        f'<Value ref="1">{rpm}</Value></DataSet>'
        for at, (rpm, oil) in TABLE
    )
    + "</TabularData><EventData>"
    + "".join(
        f'<DataSet timeStamp="{at}" quality="0"><DataChannelID>03</DataChannelID>'
        f"<Value>{value}</Value></DataSet>"
        for at, value in EVENTS
    )
    + "</EventData></TimeSeriesData></Package>"
)


def test_json_tables_and_events_take_their_units_from_the_list(tmp_path):
    assert_clean(read(tmp_path, "march/data.json", package(), LIST, **SETTINGS))


def test_xml_values_go_by_their_ref(tmp_path):
    lists = {"DataChannelList.xml": as_xml("Package", channel_list()["Package"])}
    assert_clean(read(tmp_path, "data.xml", XML_PACKAGE, lists, **SETTINGS))


def test_a_list_may_come_in_the_same_zip(tmp_path):
    assert_clean(read(tmp_path, "a.zip", zipped({"data.json": package(), **LIST}), **SETTINGS))


def test_a_later_list_does_not_apply_to_earlier_packages(tmp_path):
    in_bar = [
        (short, name, unit.replace("MPa", "bar"), high) for short, name, unit, high in CHANNELS
    ]
    later = {"DataChannelList-2.json": json.dumps(channel_list(in_bar, "2026-06-01T00:00:00Z"))}
    assert_clean(read(tmp_path, "data.json", package(), LIST | later, **SETTINGS))


def test_values_out_of_range_of_bad_quality_or_out_of_place_are_counted(tmp_path):
    table = [(STAMPS[0], ("250", "0.2")), (STAMPS[1], ("98",)), (STAMPS[2], ("99", "0.2"))]
    file = reader(tmp_path, "data.json", package(table, "2147483648"), LIST, **SETTINGS)
    rows = rows_of(file)
    assert rows["engine_speed_rpm"].dropna().tolist() == [99]
    assert "lube_oil_inlet_press_bar" not in rows
    assert (file.tally.rows_read, file.tally.rows_rejected, len(file.tally.reasons)) == (8, 4, 3)


@pytest.mark.parametrize(
    ("lists", "settings", "message"),
    [
        ({}, SETTINGS, "no channel list of IMO1"),
        ({"channels.json": json.dumps(channel_list(ship="IMO2"))}, SETTINGS, "no channel list"),
        ({"channels.json": json.dumps(channel_list())[:-9]}, SETTINGS, "channels.json is unusable"),
        (LIST, {}, "Set quality"),
    ],
)
def test_a_package_is_refused_if_its_meaning_is_unknown(tmp_path, lists, settings, message):
    with pytest.raises(KeelwatchError, match=message):
        read(tmp_path, "data.json", package(), lists, **settings)


def test_a_list_gives_no_rows_and_must_be_named_as_one(tmp_path):
    assert list(reader(tmp_path, "DataChannelList.json", LIST["DataChannelList.json"])) == []
    with pytest.raises(KeelwatchError, match="Put DataChannelList in its name"):
        list(reader(tmp_path, "tags.json", LIST["DataChannelList.json"]))


def test_json_keys_may_come_in_any_order(tmp_path):
    backwards = json.loads(package(), object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    assert_clean(read(tmp_path, "a.json", json.dumps(backwards), LIST, **SETTINGS))


def test_a_package_cites_its_list_by_id_and_by_an_instant(tmp_path):
    in_bar = [
        (short, name, unit.replace("MPa", "bar"), high) for short, name, unit, high in CHANNELS
    ]
    other = json.dumps(channel_list(in_bar)).replace('"list"', '"cargo"')
    lists = {
        "channels-1.json": json.dumps(channel_list(in_bar, "2025-06-01T00:00:00Z")),
        "channels-2.json": json.dumps(channel_list(dated="2026-01-01T09:00:00+09:00")),
        "march/channels.json": other,
    }
    backwards = json.loads(package(), object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    for text in (package(), json.dumps(backwards)):
        assert_clean(read(tmp_path, "march/data.json", text, lists, **SETTINGS))
    with pytest.raises(KeelwatchError, match="with the id 'list'"):
        read(tmp_path, "data.json", package(), {"channels.json": other}, **SETTINGS)


def test_two_measured_channels_of_one_name_need_mapping_by_id(tmp_path):
    twins = [("01", "ME1 RPM", "rpm", 200), ("02", "ME1 RPM", "rpm", 200)]
    lists = {"channels.json": json.dumps(channel_list(twins))}
    with pytest.raises(KeelwatchError, match="'/local/01' and '/local/02' are both named"):
        read(tmp_path, "data.json", package(), lists, quality="opc_ua")
    tags = {"/local/01": "engine_speed_rpm"}
    rows = read(tmp_path, "data.json", package(), lists, quality="opc_ua", tags=tags)
    assert rows["engine_speed_rpm"].tolist() == [97.5, 98, 98.5]
    assert rows["unmapped:/local/02"].tolist() == [0.259, 0.261, 0.26]
