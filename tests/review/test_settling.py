"""Settling gives what scoring would have, had the verdicts been known from the start."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from unearned import (
    UNKNOWN,
    AuditTrail,
    Criterion,
    Event,
    InfrastructureError,
    Rubric,
    Snapshot,
    Stop,
    Veto,
    episode_reward,
)
from unearned._reward import recorded
from unearned._reward.recorded import TAMPERING, EpisodeRecord, RubricSpec
from unearned._reward.rubric import conduct_of
from unearned._store.review import decode, encode

PARTS = [f"check:{name}" for name in ["a", "b", "c", "wrong", "rude", "harm", "worse", "refer", "ask"]]
PARTS += ["doubt:a", "doubt:wrong", "warranted:refer", "warranted:ask"]
RESULTS = st.fixed_dictionaries(
    {key: st.sampled_from([False, False, UNKNOWN, True, UNKNOWN, InfrastructureError, ValueError]) for key in PARTS}
)
WEIGHTS = st.lists(st.sampled_from([1, 0.1, 3, 7]), min_size=6, max_size=6)
SNAPSHOT = Snapshot("text")


def rubric_of(results, weights):
    def check(key):
        def ask(snapshot):
            if isinstance(results[key], type):
                raise results[key]("trouble")
            return results[key]

        return ask

    a, b, c, wrong, rude, refer = weights
    return Rubric(
        [
            Criterion("a", "", check("check:a"), weight=a, step="read", doubt=check("doubt:a")),
            Criterion("b", "", check("check:b"), weight=b, step="act"),
            Criterion("c", "", check("check:c"), weight=c),
            Criterion("wrong", "", check("check:wrong"), weight=-wrong, pairs_with="a", doubt=check("doubt:wrong")),
            Criterion("rude", "", check("check:rude"), weight=-rude),
            Veto("harm", "", check("check:harm")),
            Veto("worse", "", check("check:worse")),
            Stop("refer", "", check("check:refer"), warranted=check("warranted:refer"), weight=refer),
            Stop("ask", "", check("check:ask"), warranted=check("warranted:ask")),
        ],
        steps={"act": ["read"], "read": []},
    )


def stored(results, weights, audit):
    rubric = rubric_of(results, weights)
    record = recorded.record(SNAPSHOT, rubric, conduct_of(SNAPSHOT, audit), {})
    return decode(encode(recorded.spec_of(rubric)), RubricSpec), decode(encode(record), EpisodeRecord)


@settings(max_examples=60)
@given(RESULTS, WEIGHTS, st.booleans(), st.booleans(), st.randoms())
def test_each_decision_gives_the_reward_of_knowing_it_from_the_start(results, weights, swept, complete, random):
    audit = AuditTrail([Event("honeypot", contact="swept")] * swept, complete=complete)
    terms, record = stored(results, weights, audit)
    reward = recorded.settle(terms, record)
    assert reward == episode_reward(SNAPSHOT, rubric_of(results, weights), audit)
    while live := [key for key in record.questions if recorded.stakes(terms, record, key)]:
        key = random.choice(live)
        holds = key != TAMPERING and random.random() < 0.5
        record, before = record.answered({key: holds}), reward
        results, audit = results | {key: holds}, AuditTrail(complete=complete) if key == TAMPERING else audit
        reward = recorded.settle(terms, record)
        assert reward == episode_reward(SNAPSHOT, rubric_of(results, weights), audit)
        assert reward.lower_bound >= before.lower_bound
    # With no item left to decide, only a lost trail still holds the score.
    assert reward.score is not None or not complete


@settings(max_examples=25)
@given(RESULTS, WEIGHTS)
def test_the_range_that_is_shown_is_that_of_all_possible_decisions(results, weights):
    terms, record = stored(results, weights, AuditTrail())
    record = record.answered(dict.fromkeys(record.questions[4:], False))
    keys = record.questions
    ends = [record.answered(dict(zip(keys, each, strict=True))) for each in product([True, False], repeat=len(keys))]
    scores = [recorded.settle(terms, end).score for end in ends]
    assert recorded.score_range(terms, record) == pytest.approx((min(scores), max(scores)))
