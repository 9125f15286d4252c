from pathlib import Path

from fleets import day
from keelwatch import report
from keelwatch.lake.tables import FAILURES
from keelwatch_udfs.engine.profile import profile_of
from report.drafts import BEARING, LETTERS, UNWATCHED, table, texts

SIGN = "day => getComputedStyle(day, '::before').content"


def test_ships_are_ranked_by_their_worst_open_alert(draft, visit):
    for ship in ("calm", "minor", "twice", "worst", "dismissed", "mended"):
        draft.days(ship, "oooo" if ship in ("calm", "dismissed") else "oAAA")
    draft.alert("a", "minor", 1, ["low"] * 3)
    draft.alert("b", "twice", 1, ["low"] * 3)
    draft.alert("c", "twice", 3, ["low"])
    draft.alert("d", "worst", 1, ["low", "low", "high"])
    draft.alert("e", "dismissed", 3, ["high"], verdict="dismissed")
    draft.alert("f", "mended", 1, ["high"] * 3, ends=True)
    draft.report()
    page = visit(draft.lake)
    assert texts(page, "h1") == ["Call worst first"]
    assert texts(page, "#calls h3") == ["worst", "twice", "minor"]
    assert texts(page, ".finding p")[1] == "Likely: A leak. Ask the crew: Look for it."
    assert texts(page, "#tally li")[:4] == ["6 ships", "Alert: 3", "OK: 2", "Alert ended: 1"]
    news = [text.split(":")[0].lower() for text in texts(page, "#news > ul li")]
    assert news == ["new twice", "escalated worst", "ended mended"]

    draft.report(last=day(2))
    page.reload()
    assert texts(page, "#calls h3") == ["mended", "minor", "twice", "worst"]
    assert texts(page, "#news > p") == ["No alert was raised, reopened, escalated or ended."]


def test_silence_and_failure_are_not_shown_as_health(draft, visit):
    for ship, letters in {
        "quiet": "oo??",
        "unheard": "????",
        "broken": "ooox",
        "new": "LL-L",
    }.items():
        draft.days(ship, letters)
    failure = {"stage": "ingest", "vessel_id": "broken", "subject": "a.csv", "reason": "<b>torn"}
    draft.lake.put(FAILURES, [failure])
    assert draft.report().failures == []
    page = visit(draft.lake)
    assert texts(page, "h1") == ["No open alerts, but 3 ships could not be checked"]
    assert texts(page, "#silent li") == [
        "quiet: silent for 2 days, last heard on 6 Jan 2026.",
        "unheard: no data has ever been read.",
    ]
    assert texts(page, "#failures li") == ["broken, ingest of a.csv: <b>torn"]
    signs = f"days => days.map({SIGN})"
    assert len(set(page.locator(".strip .day").evaluate_all(signs))) == 5

    page.locator("#learning a").click()
    assert "Learning on 8 Jan 2026. It has no model yet" in texts(page, "#standing")[0]


def test_a_ship_with_two_engines_is_one_ship_to_call(draft, visit):
    draft.days("twin", "oo")
    draft.days("twin", "oA", engine="ME2")
    draft.alert("a", "twin", 1, ["medium"], engine_id="ME2")
    draft.report()
    page = visit(draft.lake)
    assert texts(page, "h1") == ["Call twin"]
    assert "ME2: Summary of a" in texts(page, ".finding")[0]
    assert texts(page, ".map a") == ["twin · ME2", "twin · ME1"]


def test_the_map_shows_recent_days_unless_a_span_is_asked_for(draft, visit):
    draft.days("ship", "L" * 30 + "o" * 69 + "-")
    draft.report()
    page = visit(draft.lake)
    titles = "days => days.map(day => day.title)"
    recent = page.locator(".strip i").evaluate_all(titles)
    assert (len(recent), recent[-1]) == (30, "14 Apr 2026: Idle")
    draft.report(first=day(-5000), last=day(59))
    page.reload()
    assert page.locator(".strip i").evaluate_all(titles) == [
        "5 Jan 2026 to 3 Feb 2026: Learning",
        "4 Feb 2026 to 5 Mar 2026: OK",
    ]


def test_an_empty_lake_has_a_report_that_says_so(draft, visit):
    assert draft.report().done == 1
    assert texts(visit(draft.lake), "h1") == ["No ship has been scored yet"]


def test_a_critical_alert_leads_with_all_that_is_to_be_done(draft, visit):
    for ship in ("busy", "hot", "over"):
        draft.days(ship, "AA")
    for alert_id in "ab":
        draft.alert(alert_id, "busy", 1, ["high"])
    draft.alert("c", "hot", 0, ["low", "critical"], **BEARING)
    draft.alert("d", "over", 0, ["critical"] * 2, ends=True)
    draft.report()
    page = visit(draft.lake)
    assert texts(page, "h1") == ["Call hot now"]
    assert texts(page, "h1 + #urgent p")[:3] == [
        "CRITICAL hot: Oil mist rose",
        "Do now: Stop now. Keep the doors shut.",
        "Part: Main bearing 5. Likely: A leak.",
    ]
    assert page.locator(".danger").count() == 1
    assert texts(page, "#news li")[0].startswith("Escalated hot")
    page.locator("#urgent").get_by_text("hot").click()
    assert texts(page, ".danger .now") == ["Do now: Stop now. Keep the doors shut."]


def test_an_unwatched_engine_says_why_and_is_not_hidden_by_its_sister(draft, visit):
    draft.days("ship", "ooo", engine="DG1")
    draft.days("ship", "o", running_hours=24.0, monitored_hours=18.5, sensors_judged=0.95)
    draft.days("ship", "UU", first=1, **UNWATCHED)
    draft.report()
    page = visit(draft.lake)
    assert texts(page, "h1") == ["No open alerts, but 1 ship could not be checked in full"]
    assert texts(page, "#tally li")[1] == "Unwatched: 1"
    assert texts(page, "#unwatched li") == [f"ship · ME1: {UNWATCHED['reason']}."]
    assert texts(page, ".hours")[1] == "20.0 18.5 25%"
    looks = "days => days.map(day => getComputedStyle(day).background)"
    assert len(set(page.locator("#days .key .day").evaluate_all(looks))) == len(LETTERS)
    assert page.locator(".day.unwatched").first.evaluate(SIGN) == '"U"'

    page.locator("#unwatched a").click()
    assert [row[1:] for row in table(page, "#watched")] == [
        ["20.0", "18.5", "25%"],
        ["64.0", "55.5", "48%"],
    ]
    spell = f"Unwatched, 6 Jan 2026 to 7 Jan 2026: {UNWATCHED['reason']}."
    assert texts(page, "#watched li") == [spell]


def test_a_learning_engine_says_which_faults_would_show(draft, visit):
    draft.days("early", "LL", model_id="1a2b")
    draft.days("new", "LL")
    draft.report()
    assert texts(visit(draft.lake), "#learning li") == [
        "early: An early model with wide limits judges it, so only large faults would show.",
        "new: It has no model yet, so only gross faults would show.",
    ]


def test_the_report_names_no_channel_itself():
    folder = Path(report.__file__).parent
    sources = (path for path in folder.rglob("*") if path.suffix in (".py", ".html", ".js"))
    text = "".join(path.read_text("utf-8") for path in sources)
    assert [name for name in profile_of(kind="dual_fuel").declared.channels if name in text] == []
