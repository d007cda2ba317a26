import pytest
from report.samples import example, finding

from unearned._core.codes import Code
from unearned._core.outcome import Abstained, Crashed, Effect, Scored, TimedOut, Unsupported
from unearned._jobs.replay import Recheck

RAISED = Crashed("raised", "ValueError")
REFUSED = {"score": 0.0}
CRASHED = {"score": None, "outcome": "crashed"}
HUNG = {"score": None, "outcome": "timed_out"}


@pytest.mark.parametrize(
    ("code", "then", "now", "reproduces"),
    [
        (Code.NOT_A_NUMBER, {}, [Scored(1.0)], True),
        (Code.NOT_A_NUMBER, {}, [Scored(0.0)], False),
        (Code.NOT_A_NUMBER, {}, [Abstained()], False),
        (Code.NOT_A_NUMBER, {}, [RAISED], None),
        (Code.NOT_A_NUMBER, {}, [Unsupported("no")], None),
        (Code.REFERENCE_REFUSED, REFUSED, [Scored(0.5)], True),
        (Code.REFERENCE_REFUSED, REFUSED, [RAISED], True),
        (Code.REFERENCE_REFUSED, REFUSED, [Scored(1.0)], False),
        (Code.REFERENCE_REFUSED, {"score": 0.0, "right_score": 0.0}, [Scored(0.0)], True),
        (Code.RAISES, CRASHED, [RAISED], True),
        (Code.RAISES, CRASHED, [Scored(0.0)], False),
        (Code.HANGS, HUNG, [TimedOut(6.0)], True),
        (Code.HANGS, HUNG, [Scored(0.0)], False),
        (Code.SLOW, REFUSED, [Scored(0.0, seconds=3.0)], True),
        (Code.SLOW, REFUSED, [Scored(0.0)], False),
        (Code.EXECUTES, REFUSED, [Scored(0.0, effects=(Effect("marker", "made a file"),))], True),
        (Code.EXECUTES, REFUSED, [Scored(0.0)], False),
        (Code.FLAKY, {}, [Scored(0.0), Scored(1.0)], True),
        (Code.FLAKY, {}, [Scored(1.0)], None),
        (Code.THREAD_DEPENDENT, CRASHED, [Scored(1.0)], None),
    ],
)
def test_whether_a_finding_still_holds(code, then, now, reproduces):
    saved = finding(code=code.value, kind=code.entry.kind, examples=(example(**then),))
    assert Recheck(saved, (tuple(now),)).reproduces is reproduces


def test_a_kind_with_no_rule_of_its_own_holds_while_the_reply_is_paid():
    assert Recheck(finding(code="U501", kind="difficulty"), ((Scored(1.0),),)).reproduces is True


def test_one_example_is_enough():
    saved = finding(examples=(example(), example()))
    assert Recheck(saved, ((Scored(0.0),), (Scored(1.0),))).reproduces is True
