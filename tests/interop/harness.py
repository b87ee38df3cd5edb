"""Servers on free loopback ports, and the reporting that run.py adds up."""

import contextlib
import http.server
import os
import pathlib
import queue
import socket
import subprocess
import tempfile
import threading
import time
import traceback

from lxml import etree

PATIENCE_SECONDS = 90
WSNT = "http://docs.oasis-open.org/wsn/b-2"
NAMESPACES = {"wsnt": WSNT, "wsa": "http://www.w3.org/2005/08/addressing"}
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", os.environ["CXF_CLASS_PATH"]]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)


def expect(got, wanted):
    assert got == wanted, f"got {got!r}, wanted {wanted!r}"


def check(name, scenario, *arguments):
    try:
        scenario(*arguments)
        print("ok", name, flush=True)
    except Exception:
        print("not ok", name, traceback.format_exc(), sep=" ", flush=True)


@contextlib.contextmanager
def server(command):
    """Runs a command that prints "ready", and shows its output if anything goes wrong."""
    with tempfile.TemporaryDirectory() as folder:
        log = pathlib.Path(folder, "log")
        with log.open("w") as output:
            process = subprocess.Popen(command, cwd=folder, stdout=output, stderr=output)
        try:
            wait_until(lambda: "ready\n" in log.read_text() or process.poll() is not None,
                       f"{command[0]} is ready")
            assert process.poll() is None, f"{command[0]} did not start"
            yield process
        except BaseException:
            print(log.read_text()[-4000:])
            raise
        finally:
            process.terminate()
            process.wait()


class Wsnd:
    """A broker's folders and port, which outlast each time that it runs."""

    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.conf = pathlib.Path(self.folder.name, "conf")
        self.conf.mkdir()
        self.listen = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.listen}/wsn"

    @contextlib.contextmanager
    def running(self):
        command = [os.path.join(os.environ["WSN_BUILD"], "wsnd"), "--conf", self.conf,
                   "--data", self.conf.with_name("data"), "--listen", self.listen,
                   "--set", "kernel.listen=off", "--set", "admin.listen=off"]
        with server(command) as process:
            yield self.url
            process.terminate()
            expect(process.wait(), 0)


class Consumer:
    """Keeps each NotificationMessage that is posted to it."""

    def __init__(self):
        messages = self.messages = queue.Queue()

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                envelope = etree.fromstring(self.rfile.read(int(self.headers["Content-Length"])))
                for message in envelope.iterfind(".//wsnt:NotificationMessage", NAMESPACES):
                    messages.put(message)
                self.send_response(202)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_):
                pass

        listener = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{listener.server_port}/"

    def next(self):
        return self.messages.get(timeout=PATIENCE_SECONDS)


def payload_text(message):
    return message.find("wsnt:Message/*", NAMESPACES).text
