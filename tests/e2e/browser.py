"""Chromium in a namespace, driven as a person would."""

import contextlib
import json

from selenium import webdriver
from selenium.webdriver.chromium.remote_connection import ChromiumRemoteConnection
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from tools.lab.net import wait_until


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def texts(self, selector):
        """Of the elements that are shown, read at one moment."""
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter((each) => each.checkVisibility()).map((each) => each.innerText)", selector)

    def await_text(self, selector, *pieces):
        """Returns the text of the first element that has them all."""
        return wait_until(lambda: next((text for text in self.texts(selector)
                                        if all(piece in text for piece in pieces)), None),
                          f"{pieces} in {selector}")

    def click(self, selector):
        self.driver.find_element(By.CSS_SELECTOR, selector).click()

    def submit(self, selector, text):
        wait_until(lambda: self.texts(selector), selector)
        field = self.driver.find_element(By.CSS_SELECTOR, selector)
        field.clear()
        field.send_keys(text, Keys.ENTER)

    def choose(self, selector, option):
        Select(self.driver.find_element(By.CSS_SELECTOR, selector)).select_by_visible_text(option)

    def focus(self, selector):
        self.driver.execute_script("document.querySelector(arguments[0]).focus()", selector)

    def focused(self):
        return self.driver.switch_to.active_element

    def block(self, *patterns):
        """Requests for these URLs fail from now on, and no others."""
        self._devtools("Network.setBlockedURLs", urls=patterns)

    def resize(self, width, height=800):
        self._devtools("Emulation.setDeviceMetricsOverride", width=width, height=height,
                       deviceScaleFactor=1, mobile=False)

    def overflowing(self):
        """The elements that reach beyond the window or their card, or would scroll sideways."""
        return self.driver.execute_script("""
            return [...document.querySelectorAll("body *")].filter((each) => {
              const frame = each.parentElement.closest(".card, html").getBoundingClientRect();
              const scrolls = getComputedStyle(each).overflowX === "auto";
              return each.getBoundingClientRect().right > frame.right + 1 ||
                (scrolls && each.scrollWidth > each.clientWidth);
            }).map((each) => each.outerHTML.slice(0, 100))""")

    def _devtools(self, command, **parameters):
        self.driver.execute("executeCdpCommand", {"cmd": command, "params": parameters})

    def complaints(self):
        """The console's errors and warnings since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self):
        """The URLs since the last call."""
        notes = [json.loads(entry["message"])["message"]
                 for entry in self.driver.get_log("performance")]
        return [note["params"]["request"]["url"] for note in notes
                if note["method"] == "Network.requestWillBeSent"]


@contextlib.contextmanager
def browser_in(namespace, directory):
    """Meanwhile this thread is in there too."""
    namespace.spawn("chromedriver", "--port=9515", env={"TMPDIR": str(directory)}).wait_for(
        "started successfully")
    options = webdriver.ChromeOptions()
    # The tests run as root, for whom Chromium has no sandbox.
    for flag in ["headless", "no-sandbox", "no-proxy-server", "disable-gpu",
                 "disable-dev-shm-usage", "window-size=1280,1000"]:
        options.add_argument("--" + flag)
    options.accept_insecure_certs = True  # The tests sign their own.
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING", "performance": "ALL"})
    connection = ChromiumRemoteConnection("http://127.0.0.1:9515", "goog", "chrome",
                                          ignore_proxy=True)
    with namespace.entered(), webdriver.Remote(connection, options=options) as driver:
        yield Browser(driver)
