"""Headless Chromium, driven by what a user sees: captions, labels and text."""

import os
import shutil
import sys

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from broker import wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-dev-shm-usage",
         "--hide-scrollbars", "--window-size=1280,900"]


def program(name):
    return shutil.which(name) or sys.exit(f"{name} is missing; make deps-all installs it")


class Browser:
    def __enter__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(service=Service(program("chromedriver")), options=options)
        self.script = self.driver.execute_script
        return self

    def __exit__(self, *_):
        self.driver.quit()

    def open(self, broker, page="overview"):
        self.driver.get(f"{broker.admin}/#token={broker.token}")
        self.go(page)

    def go(self, page):
        self.driver.execute_async_script(
            "addEventListener('hashchange', () => arguments[1]()); location.hash = arguments[0]",
            f"#/{page}")

    def text(self, selector="body"):
        return self.script("return [...document.querySelectorAll(arguments[0])]"
                           ".map(node => node.innerText).join('\\n')", selector)

    def count(self, selector):
        return self.script("return document.querySelectorAll(arguments[0]).length", selector)

    def sees(self, text, selector="body"):
        wait_until(lambda: text in self.text(selector), f"{selector} shows {text!r}")

    def sees_rows(self, count):
        wait_until(lambda: self.count("tbody tr") == count, f"there are {count} rows")

    def use(self, path, action):
        """Acts on the last match, which is the dialog's if one is open."""
        def attempt():
            try:
                found = self.driver.find_elements(By.XPATH, path)
                return found and (action(found[-1]) or True)
            except StaleElementReferenceException:
                return False
        wait_until(attempt, f"there is {path}")

    def click(self, caption):
        self.use(f"//*[self::a or self::button or self::option][not(@disabled)]"
                 f"[normalize-space() = '{caption}']", lambda control: control.click())

    def type(self, name, text):
        self.use(f"//*[@name = '{name}']", lambda field: field.clear() or field.send_keys(text))

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def faults(self):
        """Script errors and breaches of the content policy since the last call."""
        return [line["message"] for line in self.driver.get_log("browser")
                if line["source"] != "network"]
