"""An environment with a criterion for a judge. Functions stand in for a model that answers and one that is down."""

import json

from fields import Depot

from unearned import Criterion, Judge, Rubric


def agrees(messages):
    return json.dumps({"quote": "The crew must", "met": "yes"})


def fails(messages):
    raise ConnectionError("refused")


JUDGES = {"Up": Judge(agrees), "Down": Judge(fails)}


class Up(Depot):
    @classmethod
    def rubric(cls, task):
        text = "Tells the crew what to do"
        judged = [] if task["lost"] else [Criterion("tells", text, JUDGES[cls.__name__].check(text))]
        return Rubric([*super().rubric(task).criteria, *judged])


class Down(Up):
    pass
