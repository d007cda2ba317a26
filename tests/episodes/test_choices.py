import pytest

import unearned
from unearned import Action, Criterion, Environment, Rubric, Snapshot, tool


class Lockers(Environment):
    chosen = None

    @classmethod
    def make_task(cls, seed, index):
        return {"prompt": f"Take the largest locker in hall {index}.", "ids": [f"L{index}{n}7" for n in range(4)]}

    @tool
    def lockers(self):
        return [{"id": name, "size": size} for size, name in enumerate(self.task["ids"])]

    @tool
    def take(self, locker: str):
        self.chosen = locker

    def snapshot(self):
        return Snapshot(state={"chosen": self.chosen})

    @classmethod
    def rubric(cls, task):
        return Rubric([Criterion("largest", "Takes the largest", lambda s: s.state["chosen"] == task["ids"][-1])])

    @classmethod
    def fixtures(cls, task):
        yield "expert", [Action("lockers"), Action("take", {"locker": task["ids"][-1]})]


class Telling(Lockers):
    @tool
    def debug(self):
        return {"expected_locker": self.task["ids"][-1]}


@pytest.mark.processes
@pytest.mark.parametrize(("environment", "leaks"), [(Lockers, False), (Telling, True)])
def test_a_tool_that_names_the_right_one_of_the_listed_ids_is_a_leak(environment, leaks):
    assert any(finding.kind == "leak" for finding in unearned.audit(environment, sample=8, jobs=1).findings) == leaks
