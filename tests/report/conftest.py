"""Headless Chromium, which fails a test on any script error or request beyond the disk."""

import pytest
from playwright.sync_api import sync_playwright

from browsers import launch_chromium
from report.drafts import Draft


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def visit(browser):
    # Far from UTC, so that a time drawn in the reader's zone would show.
    context, problems = browser.new_context(timezone_id="Asia/Seoul", offline=True), []
    context.on("request", lambda r: r.url.startswith(("file:", "data:")) or problems.append(r.url))
    context.on("requestfailed", lambda request: problems.append(request.url))
    context.on("weberror", lambda error: problems.append(error.error))

    def visit(lake, path="index.html", width=1100):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(f"file://{lake.root}/report/{path}")
        if page.locator("script[src]").count():
            page.wait_for_selector("body[data-drawn]")
        return page

    yield visit
    context.close()
    assert problems == []


@pytest.fixture
def draft(tmp_path):
    return Draft(tmp_path / "lake")
