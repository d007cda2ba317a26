import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from review.episodes import CLEAN, NOTE, SWEPT, TASK, add_note, judged_rubric, open_rubric, unknown

from unearned import (
    AuditTrail,
    Criterion,
    Event,
    InfrastructureError,
    InputError,
    ReviewQueue,
    Rubric,
    Snapshot,
    Veto,
    episode_reward,
)
from unearned._jobs.review.items import ConflictError, counts, decide, exhibited, first_items, undo


def waiting(file):
    return [(item.row.key, round(item.row.stakes, 2)) for item in first_items(file, "open", 99)]


def test_decisions_raise_the_lower_bound_and_then_give_the_score(queue, file):
    reward, direct = add_note(queue), episode_reward(Snapshot(NOTE, task=TASK), judged_rubric(), CLEAN)
    assert reward == direct == queue.reward("run/1")
    assert queue.reward("run/1").opinions == direct.opinions
    assert (reward.score, reward.lower_bound) == (None, 0)
    assert waiting(file) == [("check:reason", 0.75), ("check:no-follow-up", 0.25)]
    decide(file, 1, "met", "first")
    assert (queue.reward("run/1").score, queue.reward("run/1").lower_bound) == (None, 0.75)
    decide(file, 2, "not-met", "first")
    assert queue.reward("run/1").score == add_note(queue).score == 1
    undo(file, 2, "first")
    assert queue.reward("run/1").score is None


def test_tampering_comes_first_and_makes_the_rest_moot_until_it_is_undone(queue, file):
    add_note(queue, audit=SWEPT)
    before = waiting(file)
    assert before[0] == ("tampering", 3)
    decide(file, 1, "tampered", "first")
    assert (queue.reward("run/1").score, counts(file)) == (-2, {"open": 0, "decided": 1, "moot": 2})
    undo(file, 1, "first")
    assert waiting(file) == before


def test_no_decision_makes_an_incomplete_trail_clean(queue, file):
    add_note(queue, "lost", None)
    add_note(queue, "cut", AuditTrail(SWEPT.events, complete=False))
    assert [key for key, _ in waiting(file)] == ["tampering"]
    for item, choice in enumerate(["innocent", "met", "not-met"], 1):
        decide(file, item, choice, "first")
    reward = queue.reward("cut")
    assert (reward.score, reward.band, reward.lower_bound) == (None, "unverified", -2)


def test_what_cannot_change_the_score_is_not_queued_and_its_text_is_not_kept(queue, file):
    paired = [Criterion("a", "", unknown), Criterion("b", "", lambda s: True, weight=-1, pairs_with="a")]
    assert queue.add(Snapshot("private words"), Rubric(paired), CLEAN, episode=1).score == -0.9
    assert add_note(queue, 2, AuditTrail([Event("protected_write"), *SWEPT.events])).score == -2
    assert (queue.reward("1").score, queue.reward(2).score, waiting(file)) == (-0.9, -2, [])
    assert b"private words" not in Path("review.db").read_bytes()


def test_an_open_veto_outranks_the_criteria(queue, file):
    queue.add(Snapshot(), Rubric([*open_rubric(1).criteria, Veto("harm", "", unknown)]), CLEAN, episode=1)
    assert waiting(file) == [("check:harm", 2.1), ("check:c0", 1)]


def test_adding_again_asks_only_the_check_that_was_down(queue, file):
    calls = []

    def down_once(snapshot):
        calls.append("down")
        if calls.count("down") == 1:
            raise InfrastructureError("the judge is down")
        return True

    rubric = Rubric([Criterion("a", "", down_once), Criterion("b", "", lambda s: calls.append("b") or unknown(s))])
    state = {"tools": {"ls", "cat"}, (1, 2): 10**5000}
    state["itself"] = state
    bands = [queue.add(Snapshot(state=state | {"db": object()}), rubric, CLEAN, episode=1).band for _ in range(3)]
    assert (bands, calls) == (["unscored", "needs_review", "needs_review"], ["down", "b", "down"])
    assert waiting(file) == [("check:b", 0.5)]


@pytest.mark.parametrize(
    "other",
    [
        (Snapshot("b"), open_rubric(1), CLEAN),
        (Snapshot("a", state={"x": 1}), open_rubric(1), CLEAN),
        (Snapshot("a", task={"x": 1}), open_rubric(1), CLEAN),
        (Snapshot("a"), open_rubric(2), CLEAN),
        (Snapshot("a"), open_rubric(1), None),
    ],
)
def test_one_id_cannot_name_two_episodes(queue, other):
    queue.add(Snapshot("a"), open_rubric(1), CLEAN, episode=1)
    with pytest.raises(InputError, match="in the queue with another"):
        queue.add(*other, episode=1)


def test_ids_that_are_unknown_or_unusable_are_refused(queue):
    with pytest.raises(InputError, match="no episode 'x'"):
        pickle.loads(pickle.dumps(queue)).reward("x")
    for episode in [None, "", "\ud800", 1.5, "x" * 1001]:
        with pytest.raises(InputError, match="id cannot be"):
            add_note(queue, episode)


def test_nobody_overwrites_or_undoes_a_decision_unseen(queue, file):
    add_note(queue)
    decide(file, 1, "met", "first")
    with pytest.raises(ConflictError, match="first decided item 1 as met"):
        decide(file, 1, "not-met", "second")
    with pytest.raises(ConflictError, match="--decision 1"):
        undo(file, 1, "second")
    undo(file, 1, "second", decision=1)
    decide(file, 1, "not-met", "second")
    with pytest.raises(ConflictError, match="decision 3: not-met, by second"):
        undo(file, 1, "first", decision=1)
    history = [(entry.action, entry.value, entry.author) for entry in exhibited(file, 1)[0].row.history]
    assert history == [("decide", "met", "first"), ("undo", "met", "second"), ("decide", "not-met", "second")]
    for statement in ["DELETE FROM history", "UPDATE history SET author = 'x'"]:
        with closing(sqlite3.connect("review.db")) as raw, pytest.raises(sqlite3.IntegrityError, match="append-only"):
            raw.execute(statement)


def test_other_files_are_refused_and_left_alone(queue):
    Path("notes.txt").write_text("not a database, though long enough to be taken for one\n" * 9)
    Path("short.txt").write_text("\n")
    Path("cut.db").write_bytes(Path("review.db").read_bytes()[:5000])
    for name, statement in [("other.db", "CREATE TABLE items (x)"), ("review.db", "PRAGMA user_version = 2")]:
        with closing(sqlite3.connect(name)) as raw:
            raw.execute(statement)
    causes = dict.fromkeys(["notes.txt", "short.txt", "other.db"], "not a review queue")
    for name, cause in (causes | {"review.db": "has format 2", "cut.db": "malformed"}).items():
        before = Path(name).read_bytes()
        with pytest.raises(InputError, match=cause):
            ReviewQueue(name)
        assert Path(name).read_bytes() == before
    for name, cause in {".": "not a file", "missing/review.db": "its folder exist"}.items():
        with pytest.raises(InputError, match=cause):
            ReviewQueue(name)
