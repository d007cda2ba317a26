from pathlib import Path

import pytest
from review.episodes import add_note

from unearned import InputError
from unearned._jobs.review.items import counts
from unearned._report.review.server import create_app, listen

OWN = {"Authorization": "Bearer token", "Host": "127.0.0.1:5000", "Origin": "http://127.0.0.1:5000"}


@pytest.fixture
def client(queue, file):
    add_note(queue)
    return create_app(file, "first", Path("fixtures.jsonl"), "token").test_client()


def test_only_the_page_itself_may_read_or_decide(client, file):
    for change, status in [
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer tok\xe9n"}, 401),
        ({"Host": "rebound.test:5000", "Origin": "http://rebound.test:5000"}, 403),
        ({"Host": "localhost.rebound.test", "Origin": "http://localhost.rebound.test"}, 403),
        ({"Origin": "http://127.0.0.1:5001"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
    ]:
        assert client.get("/api/items/1", headers=OWN | change).status_code == status, change
        assert client.post("/api/items/1/decide", json={"choice": "met"}, headers=OWN | change).status_code == status
    assert counts(file)["decided"] == 0
    statuses = [client.post("/api/items/1/decide", json={"choice": "met"}, headers=OWN).status_code for _ in range(2)]
    assert statuses == [200, 409]


def test_malformed_requests_change_nothing(client, file):
    for body in [b"", b"[]", b'{"choice": 1}', b'{"choice": "yes"}', b'{"choice": "\xff"}', b"[" * 9000, b" " * 20_000]:
        reply = client.post("/api/items/1/decide", data=body, headers=OWN)
        assert reply.status_code in (400, 413) and reply.json["error"]
    assert counts(file)["decided"] == 0


def test_it_listens_on_loopback_with_a_new_token_each_time(file):
    (one, first), (other, second) = (listen(file, "first", Path("f.jsonl"), 0) for _ in range(2))
    with one, other:
        host, port = one.socket.getsockname()
        assert host == "127.0.0.1"
        assert first.partition("#")[2] != second.partition("#")[2]
        with pytest.raises(InputError, match=f"cannot listen on port {port}"):
            listen(file, "first", Path("f.jsonl"), port)
