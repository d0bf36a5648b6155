"""Debian's Chromium and Firefox ESR behind one interface. Both take real clicks and keys, and call no one."""

import shutil
import time
from base64 import b64decode
from contextlib import contextmanager

import pypdfium2
import pytest
from marionette_driver import By, errors
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from playwright.sync_api import Error, sync_playwright

from tests.servers import free_port

PHONE = 400
# Without these, Chromium contacts its maker's hosts as it starts.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# Marionette turns off telemetry and updates. Whatever it misses can look up no name.
_QUIET_FIREFOX = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "toolkit.telemetry.enabled": False,
    "gfx.webrender.all": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
_KEYS = {"Enter": Keys.ENTER, "Tab": Keys.TAB, "ArrowLeft": Keys.LEFT, "ArrowRight": Keys.RIGHT}


class Browser:
    def texts(self, selector):
        """Of the elements that can be seen."""
        seen = "[...document.querySelectorAll(arguments[0])].filter(element => element.checkVisibility())"
        return self.value(f"{seen}.map(element => element.innerText.trim())", selector)

    def text(self, selector):
        """Waits for the first."""
        return self.until(lambda: self.texts(selector))[0]

    def shows(self, selector, part):
        self.until(lambda: any(part in text for text in self.texts(selector) or ()))  # None between two pages

    def fill(self, selector, text):
        field = "Object.assign(document.querySelector(arguments[0]), {value: arguments[1]})"
        self.value(f"{field}.dispatchEvent(new Event('input', {{bubbles: true}}))", selector, text)

    def focus(self, selector):
        self.value("document.querySelector(arguments[0]).focus()", selector)

    def in_view(self, selector):
        """Whether it is in the window with nothing on top of it."""
        return self.value(
            """(element => element && [...element.getClientRects()].some(({x, y, width, height}) =>
                element.contains(document.elementFromPoint(x + width / 2, y + height / 2))
            ))(document.querySelector(arguments[0]))""",
            selector,
        )

    def fits(self):
        return self.value("innerWidth") == PHONE and self.value("document.documentElement.scrollWidth") <= PHONE

    def printed(self):
        return " ".join(
            " ".join(page.get_textpage().get_text_range().split()) for page in pypdfium2.PdfDocument(self.pdf())
        )

    def until(self, condition):
        deadline = time.monotonic() + 60
        while True:
            try:
                if self.value("document.readyState") == "complete" and (result := condition()):
                    return result
            except (Error, errors.JavascriptException):  # the page is being replaced
                pass
            assert time.monotonic() < deadline, self.value("location.href + document.body.innerText")
            time.sleep(0.1)


class Chromium(Browser):
    def __init__(self, page):
        self.page = page
        page.on("dialog", lambda dialog: dialog.accept())

    def open(self, url):
        self.page.goto(url)

    def value(self, expression, *arguments):
        return self.page.evaluate(f"values => (function () {{ return {expression} }})(...values)", list(arguments))

    def click(self, selector):
        self.page.locator(selector).first.click()

    def press(self, *keys):
        for key in keys:
            (self.page.keyboard.type if len(key) == 1 else self.page.keyboard.press)(key)

    def pdf(self):
        return self.page.pdf()


class Firefox(Browser):
    def __init__(self, client):
        self.client = client

    def open(self, url):
        self.client.navigate(url)

    def value(self, expression, *arguments):
        return self.client.execute_script(f"return {expression}", arguments, sandbox=None)

    def click(self, selector):
        self.client.find_element(By.CSS_SELECTOR, selector).click()

    def press(self, *keys):
        self.client.actions.sequence("key", "keyboard").send_keys([_KEYS.get(key, key) for key in keys]).perform()

    def pdf(self):
        return b64decode(self.client._send_message("WebDriver:Print", {}, key="value"))


def _installed(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=_installed("chromium"), args=QUIET)


@contextmanager
def firefox(folder):
    client = Marionette(
        bin=_installed("firefox-esr"),
        port=free_port(),
        headless=True,
        prefs=_QUIET_FIREFOX,
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )
    try:
        client.start_session()
        with client.using_context("chrome"):  # A window cannot be made as narrow as a phone.
            client.execute_script(f"gBrowser.tabpanels.style.maxWidth = '{PHONE}px'")
        yield Firefox(client)
    finally:
        client.cleanup()
