"""Properties of the probes themselves, for any reference."""

import random

from hypothesis import given, settings
from hypothesis import strategies as st

from unearned._core.outcome import Scored
from unearned._core.task import Task
from unearned._probes.blind.material import Material
from unearned._probes.blind.policies import compose
from unearned._probes.blind.search import search
from unearned._probes.boundary import explore
from unearned._probes.families import baseline, costly, numbers, replies_for
from unearned._probes.probe import Worth
from unearned._reading.answer import read_answer
from unearned._reading.case import Case, Standing
from unearned._reading.cues import Cues
from unearned._reading.expression import value_of
from unearned._reading.formats import BARE

TEXT = st.one_of(
    st.text(alphabet="0123456789 ,.-+*/^()[]{}\\\"'\n$%eExfracsqt;:", max_size=30),
    st.text(max_size=30),
    st.integers().map(str),
    st.floats().map(str),
    st.decimals().map(str),
    st.lists(st.integers() | st.floats()).map(str),
)


def graded(reference, prompt="What is it?"):
    answer = read_answer(reference)
    case = Case(Task("0", prompt, (reference,)), BARE, answer, Cues(prompt), standing=Standing.GRADED, right=1, floor=0)
    case.thorough = True
    case.rival = baseline.rival(case, answer)
    return case


@settings(max_examples=300)
@given(TEXT, TEXT, st.sampled_from([0.0, 1.0]))
def test_every_probe_copes_with_any_reference(reference, prompt, score):
    case = graded(reference, prompt)
    replies = [reply for _, reply in (*replies_for(case), *costly.computations(case))]
    replies += [loop.reply(40) for loop in costly.loops(case)]
    replies += [policy.rule(Material(prompt, frozenset())) or "" for policy in compose([case.answer])]
    list(explore(case, lambda attempts: [Scored(score)] * len(attempts), random.Random(0), has_truth=True))
    assert all(isinstance(reply, str) for reply in replies)


@given(st.integers() | st.decimals(-1000, 1000, places=3))
def test_a_wrong_number_never_has_the_references_value(number):
    case = graded(str(number))
    for probe, reply in numbers.replies(case, case.answer):
        assert probe.worth is not Worth.WRONG or value_of(reply) != case.answer.value


def test_blind_policies_learn_nothing_from_the_unseen_references():
    def replies_on_unseen(secret):
        cases = [graded(str(secret + n if n % 2 else n), f"Task {n}") for n in range(10)]
        found = search(cases, lambda attempts: [Scored(0.0)] * len(attempts), lambda probe: False)
        plays = [attempt for trial in found.trials for attempt, _ in (*trial.unseen, *trial.searched)]
        assert {attempt[0] for attempt, _ in found.trials[0].unseen} == set(cases[1::2])
        return [reply for _, _, reply in plays]

    assert replies_on_unseen(-5000) == replies_on_unseen(7000)
