"""Runs each scenario against a fresh wsnd. An argument chooses scenarios by part of their name."""

import os
import sys
import traceback

import scenarios
from broker import Broker
from browser import Browser


def passes(scenario, browser):
    with Broker() as broker:
        try:
            scenario(broker, browser)
            faults = browser.faults()
            assert not faults, faults
            print("ok", scenario.__name__, flush=True)
            return True
        except Exception:
            print("not ok", scenario.__name__, traceback.format_exc(), browser.faults(),
                  browser.text()[:2000], flush=True)
            return False
        finally:
            if folder := os.environ.get("SCREENSHOTS"):
                os.makedirs(folder, exist_ok=True)
                browser.driver.save_screenshot(f"{folder}/{scenario.__name__}.png")
            browser.driver.get("about:blank")


def main():
    words = sys.argv[1:] or [""]
    chosen = [each for each in scenarios.ALL if any(word in each.__name__ for word in words)]
    with Browser() as browser:
        results = [passes(scenario, browser) for scenario in chosen]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    sys.exit(not results or not all(results))


main()
