"""Takes the README's picture of a broker under made-up traffic."""

import math
import sys
import time

from broker import Broker, entry
from browser import Browser

TOPIC = "{urn:example:plant}boiler/temperature"

with Broker() as broker, Browser() as browser:
    broker.start(entry("audit", broker.up + "audit", "plant:boiler//."),
                 entry("archive", broker.up + "archive", "plant:boiler//."),
                 entry("pager", broker.down + "pager", "plant:boiler/temperature"),
                 settings=["node.name=plant-1"])
    browser.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
        "width": 1200, "height": 578, "deviceScaleFactor": 1, "mobile": False})
    broker.bury("pager", TOPIC, "<reading/>")
    browser.open(broker)
    start = time.monotonic()
    while (elapsed := time.monotonic() - start) < 34:
        broker.publish(TOPIC, "<reading/>")
        time.sleep(0.05 + 0.02 * math.sin(elapsed / 3))
    browser.driver.save_screenshot(sys.argv[1])
