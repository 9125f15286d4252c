import pytest

from keelwatch.config.location import Location
from keelwatch_udfs.engine.errors import KeelwatchError


@pytest.mark.parametrize(
    ("address", "root", "path"),
    [
        ("s3a://fleet/lake/", "s3a://fleet", "/lake"),
        ("gs://fleet", "gs://fleet", ""),
        (
            "abfss://fleet@line.dfs.core.windows.net/a",
            "abfss://fleet@line.dfs.core.windows.net",
            "/a",
        ),
        ("hdfs://name:8020/a@b", "hdfs://name:8020", "/a@b"),
        ("file:///data/M%2FV%20%C3%85sa", "", "/data/M/V Åsa"),
        ("/data/50%25 #1?a=b", "", "/data/50%25 #1?a=b"),
    ],
)
def test_addresses(address, root, path):
    assert Location.parse(address) == Location(root, path)


@pytest.mark.parametrize(
    "address",
    ["s3a://key:hush@fleet/lake", "s3://key:hu/hush@fleet", "abfs://fleet/lake?sv=1&sig=hush"],
)
def test_credentials_in_an_address_are_refused_without_being_repeated(address):
    with pytest.raises(KeelwatchError, match="holds credentials") as refusal:
        Location.parse(address)
    assert "hush" not in str(refusal.value)


def test_an_unknown_scheme_is_named():
    with pytest.raises(KeelwatchError, match="Cannot open tape://fleet"):
        Location.parse("tape://fleet/lake").exists()


def test_files_are_written_listed_and_deleted_under_their_own_names(tmp_path):
    folder = Location.parse(tmp_path)
    file = folder / "M%2FV Åsa #1" / "day.csv.gz"

    file.write(b"as it is")

    assert (tmp_path / "M%2FV Åsa #1" / "day.csv.gz").read_bytes() == file.read() == b"as it is"
    assert set(folder.entries(recursive=True)) == {"M%2FV Åsa #1", "M%2FV Åsa #1/day.csv.gz"}
    file.delete()
    assert not file.exists()


@pytest.mark.parametrize(
    ("address", "endpoint", "allowed"),
    [
        ("s3a://fleet", "http://127.0.0.1:8333", "true"),
        ("s3a://fleet", "https://127.0.0.1:8333", "false"),
        ("gs://fleet", "http://127.0.0.1:8333", None),
    ],
)
def test_plain_http_is_allowed_only_if_the_endpoint_asks(monkeypatch, address, endpoint, allowed):
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    assert Location.parse(address).delta_options.get("AWS_ALLOW_HTTP") == allowed
