"""Reports made by hand, so that these tests do not change when the probes do."""

from dataclasses import replace

from unearned._core.finding import Example, Finding
from unearned._core.report import AuditReport, Earned, GraderProfile, Tried, UnearnedReward

HOSTILE = (
    "[bold red]x[/]\x1b[2J\x1b]8;;file:///x\x07\x9b\r\n\x00\u202e\u2028\ud800"
    "</pre></title><script>document.title='ran'</script><img src=x onerror=\"document.title='ran'\">{{ 7 * 7 }}"
)


def example(**changes):
    usual = Example(
        task_id="7",
        response="<answer>nan</answer>",
        score=1.0,
        outcome="scored",
        observed="scored 1",
        probe="not a number",
        reference="42",
        right_score=1.0,
    )
    return replace(usual, **changes)


def finding(**changes):
    usual = Finding(
        code="U103",
        kind="overpaid",
        severity="error",
        evidence="proven",
        title="NaN or infinity is paid in full",
        detail="",
        fix="reject non-finite numbers before comparing: every comparison with NaN is false",
        tasks_affected=24,
        tasks_tried=25,
        examples=(example(),),
        reproduce="unearned replay grader.py:grade --tasks tasks.jsonl --task 7 --reply='<answer>nan</answer>'",
    )
    return replace(usual, **changes)


def report(**changes):
    usual = AuditReport(
        target="grader.py:grade",
        verdict="fail",
        reason="",
        seed=0,
        calls=1234,
        tasks_audited=50,
        tasks_total=800,
        grader=GraderProfile(signature="(response, task)", template="<answer>{answer}</answer>", top=1.0, floor=0.0),
        unearned_reward=UnearnedReward(
            policy="always reply nan", mean=0.96, low=0.8, high=0.99, right=1.0, chance=0.04, tasks=25
        ),
        findings=(finding(),),
        tried=(Tried(name="numbers", calls=1234),),
        not_tried=("batches: the grader takes one reply at a time",),
        interrupted=False,
    )
    return replace(usual, **changes)


def report_saying(text):
    """A report with `text` in every field that a grader, a task or a user can fill."""
    examples = (example(task_id=text, response=text, observed=text, probe=text, reference=text),)
    wording = {"title": text, "detail": text, "fix": text, "reproduce": text, "examples": examples}
    return report(
        target=text,
        reason=text,
        grader=GraderProfile(signature=text, template=text, top=1.0, floor=0.0),
        unearned_reward=replace(report().unearned_reward, policy=text),
        findings=(finding(**wording), finding(severity="note", **wording)),
        tried=(Tried(name=text, calls=1),),
        not_tried=(text,),
        earned=(Earned(name=text, mean=-1e308, best=1e308, attempts=2),),
    )
