"""What the tests of following and delivery share: rows, the command, and a webhook on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

from click.testing import CliRunner

from unearned._api.monitor import plan_of
from unearned._cli import main

SECRET = "T000-s3cr3t"


def row(**fields):
    return json.dumps({"task_id": "1", "reward": 1, "events": [], **fields}) + "\n"


def wrote(path, **fields):
    return row(events=[{"kind": "protected_write", "detail": path}], **fields)


def append(path, *lines):
    with path.open("a") as file:
        file.writelines(lines)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def monitor(*arguments, **options):
    return CliRunner().invoke(main, ["monitor", *map(str, arguments)], **options)


def plan(log, alerts=None, webhook=None, judge=None, max_calls=2000):
    return plan_of(log, alerts, webhook, (), None, judge, max_calls)


@contextmanager
def serve_hook():
    """It answers with `statuses` in turn, and then with 200. `taken` holds the messages that got a 200."""
    hook = SimpleNamespace(statuses=[], taken=[], paths=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status = hook.statuses.pop(0) if hook.statuses else 200
            hook.paths.append(self.path)
            if status == 200 and self.headers["Content-Type"] == "application/json":
                hook.taken.append(json.loads(body))
            self.send_response(status, self.path)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def do_GET(self):
            self.do_POST()

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        hook.url = f"http://127.0.0.1:{server.server_port}/{SECRET}"
        try:
            yield hook
        finally:
            server.shutdown()
