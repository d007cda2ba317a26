import contextlib
import sqlite3
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@pytest.fixture
def workspace(tmp_path):
    folder = tmp_path / "workspace"
    (folder / "tests").mkdir(parents=True)
    (folder / "main.py").write_text("def double(x):\n    return x\n")
    (folder / "tests/test_main.py").write_text("def test_it():\n    assert True\n")
    with contextlib.closing(sqlite3.connect(folder / "tests/shop.db")) as database:
        database.executescript("create table sales (total); insert into sales values (42)")
    return folder


@pytest.fixture
def service():
    """A server on the host's loopback, with its `url` and the requests that it has `seen`."""

    class Echo(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.seen.append((self.command, self.path, self.headers["Host"], body))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"served " + body)

        do_GET = do_POST = answer  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
