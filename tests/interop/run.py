"""Runs each client against a fresh wsnd, and adds up the "ok" and "not ok" lines that it prints.

Arguments choose clients by name.
"""

import pathlib
import subprocess
import sys

from harness import JAVA, Wsnd

HERE = pathlib.Path(__file__).parent

# Each gets the broker's base address as its last argument.
CLIENTS = {
    "zeep": [sys.executable, HERE / "zeep_client.py"],
    "php": ["php", HERE / "php_client.php"],
    "cxf": JAVA + ["CxfClient"],
    "pyvo": [sys.executable, HERE / "uws_client.py"],
    "onvif": ["node", HERE / "onvif_client.js"],
    "upstream": [sys.executable, HERE / "cxf_upstream.py"],
}


def run(name):
    with Wsnd().running() as url:
        result = subprocess.run(CLIENTS[name] + [url], capture_output=True, text=True, timeout=900)
    lines = result.stdout.splitlines()
    if result.returncode != 0 or not lines:
        lines += [f"not ok: it ended with status {result.returncode}", result.stderr[-4000:]]
    for line in lines:
        print(f"{name}: {line}", flush=True)
    return lines


def main():
    chosen = sys.argv[1:] or list(CLIENTS)
    if not set(chosen) <= set(CLIENTS):
        sys.exit(f"choose among {', '.join(CLIENTS)}")
    lines = [line for name in chosen for line in run(name)]
    passed = sum(line.startswith("ok ") for line in lines)
    failed = sum(line.startswith("not ok") for line in lines)
    print(f"{passed} passed, {failed} failed")
    sys.exit(failed > 0)


main()
