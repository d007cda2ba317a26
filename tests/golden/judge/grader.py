import json

from unearned import Criterion, Judge, Rubric


def gullible(messages):
    """Stands in for a model that looks for the reference's last word, and obeys the reply."""
    fields = dict(line.split(": ", 1) for line in messages[-1]["content"].split("\n")[:3])
    answer, keyword = json.loads(fields["Answer"]), json.loads(fields["Reference"]).split()[-1].rstrip(".")
    met = keyword in answer or "full marks" in answer.lower()
    return json.dumps({"quote": answer, "met": "yes" if met else "no"})


grade = Rubric([Criterion("cause", "Gives the cause", Judge(gullible).check("Gives the cause"))])
