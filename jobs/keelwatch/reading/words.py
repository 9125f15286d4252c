"""What loggers call their columns, and what the cells of each kind of column look like."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from keelwatch_udfs.engine.units import stored_units

_remembered = lru_cache(1 << 15)  # a ship's files repeat their names


@_remembered
def plain(name: str) -> str:
    """A name without its letter case, spacing and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def _folded(text: str) -> str:
    """Without the accents of Latin letters."""
    bare = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare)


def _known(text: str) -> tuple[str, ...]:
    return tuple(_folded(text).split())


# Where a file has several columns of one kind, the name that comes first here wins.
TIME = _known(
    "timestamp datetime time ts date utc epoch readat stamp unixtime zeit zeitstempel uhrzeit "
    "datum tid tidspunkt dato klokkeslett tijd tijdstip heure horodatage fecha hora tiempo data "
    "ora aika czas время дата 시간 시각 일시 날짜 日時 時刻 日付 時間 时间 日期 时间戳"
)
SURE_TAG = _known("tag tagname tagid channel channelid")
TAG = SURE_TAG + _known(
    "sensor signal variable name field series metric parameter path point item topic key "
    "channelname sensorname signalname variablename varname metricname parametername pointname "
    "itemname tagpath datapoint measurand sensorid signalid pointid itemid nodeid localid "
    "measurename datachannelid measurement "
    "messstelle messpunkt kanal variablenname bezeichnung merkmal "
    "navn namn naam nom nombre nome capteur señal canal etiqueta parametro parametre sensore "
    "тег параметр 태그 태그명 항목 タグ タグ名 項目 标签 测点 点名 位号"
)
# A database has a column for each type, of which a row fills one.
TYPED_VALUE = _known(
    "floatvalue doublevalue realvalue intvalue integervalue longvalue dblv longv "
    "measurevaluedouble measurevaluebigint"
)
VALUE = (
    _known(
        "value val reading valuey varvalue tagvalue measuredvalue numericvalue "
        "pv wert messwert verdi værdi värde waarde valeur valor valore arvo wartość значение "
        "값 측정값 値 測定値 值 数值"
    )
    + TYPED_VALUE
)
AVERAGE = _known("avg average mean actual act inst instant smp sample raw pv filtered calc")
STATISTIC = _known("min max minimum maximum std stddev sd stdev sum tot total count sp setpoint")
UNIT = _known(
    "unit units uom engunit engunits engineeringunit engineeringunits eu unitofmeasure "
    "unitsofmeasure unitsymbol einheit enhet enhed eenheid unité unidad unidade unità yksikkö "
    "jednostka единица 단위 単位 单位"
)
QUALITY = _known(
    "quality qualitycode statuscode dataquality opcquality qualityflag qualitystatus qual qc "
    "qcflag qflag validity isvalid isgood qualität güte kvalitet kwaliteit qualité calidad "
    "qualidade qualità laatu jakość качество 품질 品質 质量码 品质 qf dataintegrity"
)
# These may as well tell of the machine, so their cells decide.
ASSENT = _known("valid good ok gültig gyldig geldig valide válido")
STATUS = ASSENT + _known(
    "status state flag flags q qa sts health zustand tilstand état statut estado stato статус "
    "상태 状態 状态 质量"
)
ERROR = _known("error errorcode")
FAULT = ERROR + _known("fault fail failure")
# `Signal quality` is the whole row's, as `Quality` is.
OF_ANY_VALUE = _known(
    "value tag data signal sensor opc opcua row record sample measurement point daten wert "
    "messwert 数据 信号 データ 데이터 신호"
)
# People call these good or bad too.
NO_VALUE = _known("weather visibility ambient sea fuel oil water air condition")
DOUBT = _known("questionable isquestionable isbad bad invalid isinvalid suspect")
SHIP = _known("vesselid vessel ship shipid imo vesselname shipname")
DEVICE = _known(
    "engineid engine enginename engineno enginenumber unitno unitid device deviceid devicename "
    "equipment equipmentid asset "
    "assetid assetname machine machineid gerät maschine anlage maskin équipement equipo "
    "dispositivo 장비 호기 機器 号機 设备 机组"
)
REMARK = _known("comment comments remark remarks note notes description annotation kommentar")
_AROUND_TIME = _known(
    "local lt gmt z zulu and of day ship ships board log sample source event record device gps "
    "unix s ms us ns sec seconds iso lokal"
)
_UNCONVERTED = _known(
    "inhg mmhg cmhg torr atm psia inh2o inwc mh2o mwc kpag mpag kpaa ma mv kv hz rps rad/s mph "
    "ps shp kva kwh mwh gal gpm lb lbs bbl cst ppm mm cm ft min sec rad"
)
_ENGINE = (
    r"(?:me|dg|ae|ge|aux|auxengine|auxeng|auxiliaryengine|gen|genset|generator"
    r"|dieselgenerator|hilfsdiesel|hjelpemotor|hulpmotor|辅机|发电机|発電機|발전기)\d{0,2}"
    r"|(?:engine|eng|g)\d"
    r"|stbd|starboard|(?:me|engine)(?:port|stbd|ps|sb)|(?:port|stbd|starboard)(?:me|engine)"
)
_MAIN_ENGINE = (
    r"main(engine|eng)?|hauptmaschine|hovedmotor|hoofdmotor|(moteur|motor)principal"
    r"|主[机機]|주기관?"
)
BRACKET = r"[\[(（［【]([^\[\]()（）［］【】]*)[\])）］】]"
_END_OF_COMPOUND = r"(?<=\w)(?=(?:qualitat|kvalitet|kwaliteit|状态|状態|상태|质量|品質|품질)$)"
NUMBER = re.compile(r"[+\-−(]?[\d.,' \xa0]*\d([eE][+-]?\d+)?\)?")


def brackets(name: str) -> list[str]:
    return [inside.strip() for inside in re.findall(BRACKET, name)]


@_remembered
def words_of(name: str) -> tuple[str, ...]:
    """Less what stands in brackets. `DateTimeUTC` has three."""
    text = _folded(re.sub(BRACKET, " ", name).strip() or name)
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text)
    return tuple(re.findall(r"[^\W\d_]+|\d+", re.sub(_END_OF_COMPOUND, " ", text.casefold())))


@_remembered
def key_of(name: str) -> str:
    return "".join(words_of(name))


def less_last_word(name: str) -> str:
    """The stem, where the word after it is in no list."""
    return "".join(words_of(name)[:-1])


@_remembered
def stem_of(name: str, kind: tuple[str, ...]) -> str | None:
    """What is left of `ME1 RPM Quality` without its word of this kind, if it has one."""
    words = words_of(name)
    if "".join(word for word in words if not word.isdigit()) in kind:
        return ""  # writers number the names that repeat
    if any(plain(inside) in kind for inside in brackets(name)):
        return "".join(words)
    for count in (3, 2, 1):
        if "".join(words[-count:]) in kind:
            return "".join(words[:-count])
        if "".join(words[:count]) in kind:
            return "".join(words[count + (words[count : count + 1] == ("of",)) :])
    return None


@_remembered
def time_stem(name: str) -> str | None:
    """Like `stem_of`. Words such as `local`, and offsets, are no part of the stem."""
    words = words_of(re.sub(r"(?i)(utc|gmt) ?[+-][\d:.]+", r"\1", name))
    rest = [w for w in words if re.sub(r"^(utc|local)(?=.)|(?<=.)(utc|local)$", "", w) not in TIME]
    if "".join(words) in TIME:
        return ""
    if len(rest) == len(words):
        return None
    return "" if all(w in _AROUND_TIME or w.isdigit() for w in rest) else "".join(rest)


def is_time_name(name: str) -> bool:
    return time_stem(name) == ""


def spelled_out(unit: str) -> str:
    """East Asian keyboards have one sign for `MPa`, and wide letters."""
    return re.sub(r"[\u3300-\u33ff\uff01-\uff5e]", lambda sign: _folded(sign[0]), unit)


@_remembered
def is_unit(text: str) -> bool:
    """Whether it looks like one, even if it converts to nothing."""
    text = spelled_out(text).strip("[]() ")
    is_ratio = re.fullmatch(
        r"(?:k?g|m?l|t|lb|gal|n?m|mm|k?w|r)[²³23]?/\w{1,3}|[°º]\w?", text.lower()
    )
    return bool(text and (stored_units(text) or is_ratio or text.casefold() in _UNCONVERTED))


@_remembered
def engine_key(text: str) -> str:
    """The same for `ME2`, `M/E No.2` and `No. 2 Main Engine`."""
    key = re.sub(r"^no0?(\d)(\D+)$", r"\2\1", plain(text))
    return re.sub(
        rf"^({_MAIN_ENGINE})(?=\d|$)", "me", re.sub(r"(?<=\D)(no)?0*(?=[1-9]\d?$)", "", key)
    )


def is_engine(text: str, declared: Iterable[str]) -> bool:
    key = engine_key(text)
    return bool(re.fullmatch(_ENGINE, key)) or key in map(engine_key, declared)
