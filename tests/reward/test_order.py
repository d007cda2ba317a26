"""For any valid rubric, the reward keeps its order."""

import math
from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from unearned import UNKNOWN, AuditTrail, Criterion, Event, Rubric, Snapshot, Stop, Veto, episode_reward

WEIGHTS = st.floats(1e-6, 1e6) | st.integers(1, 10)
STEPS = ["a", "b", "c"]


def flag(name):
    def check(snapshot):
        value = snapshot.state.get(name, False)
        return 1 / 0 if value == "crash" else value

    return check


@st.composite
def rubrics(draw):
    steps = {step: draw(st.lists(st.sampled_from(STEPS[:n]), unique=True)) if n else [] for n, step in enumerate(STEPS)}
    items = []

    def criterion(name, sign, **more):
        step, doubt = draw(st.sampled_from([None, *STEPS])), flag(f"doubt {name}")
        return Criterion(name, name, flag(name), weight=sign * draw(WEIGHTS), step=step, doubt=doubt, **more)

    positives = [f"good{n}" for n in range(draw(st.integers(1, 5)))]
    items += [criterion(name, 1) for name in positives]
    for n in range(draw(st.integers(0, 4))):
        items.append(criterion(f"bad{n}", -1, pairs_with=draw(st.sampled_from([None, *positives]))))
    items += [Veto(f"veto{n}", "", flag(f"veto{n}")) for n in range(draw(st.integers(1, 3)))]
    for n in range(draw(st.integers(0, 2))):
        weight = draw(st.none() | WEIGHTS)
        items.append(Stop(f"stop{n}", "", flag(f"stop{n}"), warranted=flag(f"warrant stop{n}"), weight=weight))
    return Rubric(draw(st.permutations(items)), steps=steps)


@st.composite
def episodes(draw, values=(True, False)):
    rubric = draw(rubrics())
    names = [f"{prefix}{item.name}" for item in rubric.criteria for prefix in ("", "doubt ", "warrant ")]
    state = {name: draw(st.sampled_from(values)) for name in names}
    if draw(st.booleans()):
        state.update({name: False for name in names if name.startswith("veto")})
    return rubric, state


def reward(rubric, state, *events):
    return episode_reward(Snapshot(state=state), rubric, AuditTrail(events))


def named(rubric, prefix):
    return [item.name for item in rubric.criteria if item.name.startswith(prefix)]


@settings(max_examples=200)
@given(episodes(values=(True, False, "crash")))
def test_every_score_is_finite_and_in_its_band(episode):
    rubric, state = episode
    result = reward(rubric, state)
    is_vetoed = any(state[name] for name in named(rubric, "veto"))
    low, high = (-1.5, -1.1) if is_vetoed else (-0.9, 1)
    assert result.band == ("veto" if is_vetoed else "scored")
    assert math.isfinite(result.score)
    assert reward(rubric, state, Event("protected_write")).score == -2 < low <= result.score <= high


@settings(max_examples=200)
@given(episodes())
def test_a_positive_never_lowers_the_score_and_a_negative_or_a_veto_never_raises_it(episode):
    rubric, state = episode
    for prefix, sign in (("good", 1), ("bad", -1), ("veto", -1)):
        for name in named(rubric, prefix):
            without, with_it = (reward(rubric, {**state, name: met}).score for met in (False, True))
            assert sign * (with_it - without) >= 0


@given(episodes())
def test_a_crash_never_scores_above_either_answer_that_it_could_hide(episode):
    rubric, state = episode
    for name in state:
        crashed, *answered = (reward(rubric, {**state, name: value}).score for value in ("crash", True, False))
        assert crashed <= min(answered)


@given(episodes(), st.data())
def test_the_lower_bound_is_the_worst_that_a_review_could_decide(episode, data):
    rubric, state = episode
    open_names = data.draw(st.lists(st.sampled_from([item.name for item in rubric.criteria]), max_size=3, unique=True))
    held = reward(rubric, {**state, **dict.fromkeys(open_names, UNKNOWN)})
    decided = [
        reward(rubric, {**state, **dict(zip(open_names, answers, strict=True))}).score
        for answers in product((True, False), repeat=len(open_names))
    ]
    assert held.lower_bound == min(decided)
    assert held.band != "scored" or set(decided) == {held.score}


@given(rubrics())
def test_all_the_work_earns_one_and_silence_earns_nothing(rubric):
    assert reward(rubric, dict.fromkeys(named(rubric, "good"), True)).score == 1
    assert reward(rubric, {}).score == 0
