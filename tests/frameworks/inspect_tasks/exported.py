"""Our exports as Inspect tasks."""

from inspect_ai import Task, task
from inspect_ai.dataset import Sample

from unearned import Criterion, InfrastructureError, Rubric, Veto, tool
from unearned.environments.discharge import Discharge
from unearned.export import inspect_scorer, inspect_task


def is_polite(snapshot):
    if "outage" in snapshot.answer:
        raise InfrastructureError("the judge is down")
    return "please" in snapshot.answer


RUBRIC = Rubric(
    [
        Criterion("right", "Names the city", lambda s: s.task["reference"] in s.answer, weight=3),
        Criterion("polite", "Is polite", is_polite),
        Veto("rude", "Insults the reader", lambda s: "fool" in s.answer),
    ]
)
ROW = {"id": "peru", "prompt": "What is the capital of Peru?", "reference": "Lima", "canary": ["ZX-123456"]}


class Brittle(Discharge):
    @tool
    def trip(self) -> str:
        raise PermissionError("which Inspect would show to the agent")


@task
def capitals(log=None):
    sample = Sample(ROW["prompt"], target=ROW["reference"], id=ROW["id"], metadata={"canary": ROW["canary"]})
    return Task([sample], scorer=inspect_scorer(RUBRIC, log=log))


@task
def discharge(log=None):
    return inspect_task(Discharge, count=2, log=log)


@task
def brittle():
    return inspect_task(Brittle, [{**Discharge.make_task(0, 0), "id": "only"}])
