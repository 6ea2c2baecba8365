"""Chromium in a namespace, driven as a person would."""

import contextlib
import json

from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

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
    options.ignore_local_proxy_environment_variables()
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING", "performance": "ALL"})
    with namespace.entered(), webdriver.Remote("http://127.0.0.1:9515", options=options) as driver:
        yield Browser(driver)
