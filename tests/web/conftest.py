import pytest

from tests.web import browsers


@pytest.fixture(scope="module")
def chromium():
    with browsers.chromium() as chromium:
        yield chromium


@pytest.fixture(scope="session")
def firefox(tmp_path_factory):
    with browsers.firefox(tmp_path_factory.mktemp("firefox")) as firefox:
        yield firefox


@pytest.fixture(params=["chromium", "firefox"])
def browser(request):
    """As wide as a phone. Chromium fails the test if a page loads from elsewhere, throws, or breaks its own policy."""
    browser = request.getfixturevalue(request.param)
    if request.param == "firefox":
        yield browser
        browser.client.delete_all_cookies()
        browser.open("about:blank")
        return
    page = browser.new_page(viewport={"width": browsers.PHONE, "height": 700})
    problems = []
    page.on("pageerror", lambda error: problems.append(error.message))
    page.on("console", lambda message: "Content Security Policy" in message.text and problems.append(message.text))
    page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1:", "file:")) or problems.append(sent.url))
    yield browsers.Chromium(page)
    page.close()
    assert problems == []
