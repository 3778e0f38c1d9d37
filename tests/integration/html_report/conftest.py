import pytest
from playwright.sync_api import sync_playwright

from support.repository import require_program


@pytest.fixture(scope="module")
def browser():
    chromium = require_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser):
    """Yield a function that opens a report. A console message, dialog or request fails."""
    errors, contexts = [], []

    def open_page(repo, *args, **options):
        repo.run_specproof("report", "-o", "matrix.html", *args, expected_exit_code=0)
        url = (repo.root / "matrix.html").as_uri()
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda error: errors.append(error))
        page.on("request", lambda request: request.url.startswith(url) or errors.append(request))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
