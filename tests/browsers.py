"""Chromium and Firefox, each able to open a page at a width, run a script in it, and print it."""

import base64
import itertools
import json
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path

from support import HANG_SECONDS, program

_CHROMIUM_FLAGS = "headless", "no-sandbox", "disable-gpu", "disable-background-networking", "disable-component-update"
_FIREFOX_PREFERENCES = {"network.dns.disabled": True, "network.connectivity-service.enabled": False}


class Browser:
    def run(self, function, *arguments):
        """Call a JavaScript function in the page, and return its result."""
        return json.loads(self._evaluate(f"JSON.stringify(({function})(...{json.dumps(arguments)}) ?? null)"))

    def texts(self, selector):
        """Return the text of each visible element that matches a selector."""
        shown = "[...document.querySelectorAll(selector)].filter((each) => each.checkVisibility())"
        return [" ".join(text.split()) for text in self.run(f"(selector) => {shown}.map((e) => e.innerText)", selector)]

    def click(self, selector):
        self.run("(selector) => document.querySelector(selector).click()", selector)

    def printed(self):
        """Print the page to PDF, and return the text that lies within its sheets, with no white space."""
        text = subprocess.check_output([program("pdftotext"), "-raw", "-", "-"], input=self.pdf())
        return "".join(text.decode().split())


class Chromium(Browser):
    def __init__(self, driver):
        self.driver = driver

    def open(self, file, width=1100):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        self.driver.get(Path(file).absolute().as_uri())

    def pdf(self):
        return base64.b64decode(self.driver.print_page())

    def _evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")


class Firefox(Browser):
    """Debian has no geckodriver, so this speaks WebDriver BiDi, which Firefox serves itself."""

    def __init__(self, socket):
        self._socket, self._numbers = socket, itertools.count()
        self.send("session.new", capabilities={})
        self._tab = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **parameters):
        number = next(self._numbers)
        self._socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (reply := json.loads(self._socket.recv())).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, file, width=1100):
        self.send("browsingContext.navigate", context=self._tab, url=Path(file).absolute().as_uri(), wait="complete")
        self.send("browsingContext.setViewport", context=self._tab, viewport={"width": width, "height": 800})

    def pdf(self):
        return base64.b64decode(self.send("browsingContext.print", context=self._tab)["data"])

    def _evaluate(self, expression):
        reply = self.send("script.evaluate", expression=expression, target={"context": self._tab}, awaitPromise=False)
        assert reply["type"] == "success", reply
        return reply["result"]["value"]


@contextmanager
def chromium():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location, service = program("chromium"), webdriver.ChromeService(program("chromedriver"))
    for flag in _CHROMIUM_FLAGS:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, service) as driver:
        yield Chromium(driver)


@contextmanager
def firefox(profile):
    import websocket

    command = [program("firefox-esr"), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"]
    preferences = (
        f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _FIREFOX_PREFERENCES.items()
    )
    (profile / "user.js").write_text("".join(preferences))
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://127\.0\.0\.1:\d+", line)))
            socket = websocket.create_connection(f"{address}/session", timeout=HANG_SECONDS, suppress_origin=True)
            yield Firefox(socket)
            socket.close()
        finally:
            process.terminate()
