"""A wsnd and its consumers, on free loopback ports."""

import contextlib
import http.server
import json
import os
import pathlib
import re
import socket
import subprocess
import tempfile
import threading
import time
import urllib.parse
import urllib.request
from xml.sax.saxutils import escape

PATIENCE_SECONDS = 60
CONF = pathlib.Path(__file__).parents[2] / "conf"
ENVELOPE = """<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"
    xmlns:a="http://www.w3.org/2005/08/addressing" xmlns:n="http://docs.oasis-open.org/wsn/b-2"
    xmlns:br="http://docs.oasis-open.org/wsn/br-2"><s:Body>{}</s:Body></s:Envelope>"""
FULL = 'Dialect="http://docs.oasis-open.org/wsn/t-1/TopicExpression/Full"'
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)
    return result


def entry(name, address, topic):
    return f"{name}.consumerReference = {address}\n{name}.topicName = {topic}\n"


class Broker(contextlib.ExitStack):
    """`up` is the address of a consumer that works, and `down` of one that never listens."""

    def __init__(self):
        super().__init__()
        self.folder = pathlib.Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.conf = self.folder / "conf"
        self.conf.mkdir()
        (self.conf / "topics").symlink_to(CONF / "topics")
        self.received = []
        self.up = f"http://127.0.0.1:{self.start_consumer()}/"
        held = self.enter_context(socket.socket())
        held.bind(("127.0.0.1", 0))
        self.down = f"http://127.0.0.1:{held.getsockname()[1]}/"

    def start_consumer(self):
        received = self.received

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                received.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
                self.send_response(202)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, *_):
                pass

        server = self.enter_context(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.callback(server.shutdown)
        return server.server_port

    def start_postgresql(self):
        """Gives the URI of a server that lasts until its standard input is closed."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        script = 'echo "postgresql://$PGUSER:$PGPASSWORD@127.0.0.1:$PGPORT/$PGDATABASE"; cat'
        server = self.enter_context(subprocess.Popen(
            ["pg_virtualenv", "-t", "-i", "--encoding=UTF8", "sh", "-c", script], cwd="/",
            text=True, env={**os.environ, "PGPORT": str(port)},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        self.callback(server.communicate)
        return next(line.strip() for line in server.stdout if line.startswith("postgresql://"))

    def start(self, *entries, settings=()):
        (self.conf / "subscribers.cfg").write_text("".join(entries))
        log = self.folder / "log"
        command = [os.path.join(os.environ["WSN_BUILD"], "wsnd"), "--conf", "conf"]
        for setting in ("listen=127.0.0.1:0", "admin.listen=127.0.0.1:0", "kernel.listen=off",
                        *settings):
            command += ["--set", setting]
        with log.open("w") as output:
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=output, stderr=output)
        self.callback(self.stop)
        wait_until(lambda: "is ready" in log.read_text() or self.process.poll(), "wsnd is ready")
        assert self.process.poll() is None, log.read_text()
        urls = dict(re.findall(r"^(\S*listen) (http\S+)", log.read_text(), re.MULTILINE))
        self.url, self.admin = urls["listen"], urls["admin.listen"]
        self.token = (self.folder / "data/admin.token").read_text().strip()

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def api(self, path, body=None, **parameters):
        request = urllib.request.Request(
            f"{self.admin}/api/{path}?{urllib.parse.urlencode(parameters)}",
            None if body is None else body.encode(),
            {"Authorization": f"Bearer {self.token}", "Content-Type": "application/xml"})
        with direct.open(request) as response:
            return json.load(response)

    def publish(self, topic, payload):
        return self.api("messages", payload, topic=topic)["id"]

    def soap(self, body, service="NotificationBroker"):
        direct.open(urllib.request.Request(f"{self.url}/wsn/{service}",
                                           ENVELOPE.format(body).encode(),
                                           {"Content-Type": "text/xml"})).close()

    def subscribe(self, address, topic, more_filters=""):
        self.soap(f"<n:Subscribe><n:ConsumerReference><a:Address>{escape(address)}</a:Address>"
                  f"</n:ConsumerReference><n:Filter><n:TopicExpression {FULL}>{escape(topic)}"
                  f"</n:TopicExpression>{more_filters}</n:Filter></n:Subscribe>")
        return self.api("subscriptions", realm="business")["items"][-1]["id"]

    def bury(self, resource, topic, payload):
        """Makes a dead letter for a subscription whose consumer is down."""
        self.publish(topic, payload)
        self.api(f"resources/{resource}/skip", "")

    def await_delivery(self, text, times=1):
        wait_until(lambda: sum(text in body for body in self.received) == times,
                   f"the consumer has {text} {times} times")
