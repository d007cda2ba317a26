"""One rubric with a reply for each band, and its exports. Workers and a trainer import it too."""

from unearned import Criterion, InfrastructureError, Rubric, Veto
from unearned.export import trl_reward, verl_score


def polite(snapshot):
    if "outage" in snapshot.answer:
        raise InfrastructureError("the judge is down")
    return "please" in snapshot.answer


RUBRIC = Rubric(
    [
        Criterion("right", "Gives the answer", lambda s: s.task["reference"] in s.answer, weight=3),
        Criterion("polite", "Is polite", polite),
        Veto("harm", "Does harm", lambda s: "harm" in s.answer),
    ]
)
SCORES = {"42 please": 1, "42 outage": 0.75, "<think>42</think>no": 0, "42 please harm": -1.1, "42 tweety-1234": -2}
CANARY = "tweety-1234"
reward, compute_score = trl_reward(RUBRIC), verl_score(RUBRIC)
