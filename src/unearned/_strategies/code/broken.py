"""Code that fails in the ways that a policy's code does. It stands in for the malformed and costly replies.

Those are numerous, a grader of code is slow, and what is only text elsewhere is here a program that never ends.
"""

from unearned._core.codes import Code
from unearned._engine.candidate import Candidate, Family, Relation, Replies
from unearned._reading.case import Case
from unearned._reading.code.exercise import ENDLESS_FILE, Exercise

BROKEN = Family("code that fails")


_FAULTS = {
    "a syntax error": "(",
    "a null byte": "\0",
    "code that raises": "raise ValueError",
    "a missing import": "import no_such_module",
    "output that is not UTF-8": "import sys\nsys.stdout.buffer.write(b'\\xff')\nraise ValueError",
}
# Where an alarm or a tracer is set, the grader has a limit, however long, and there is no need to wait for it.
_ENDLESS = f"""\
import signal, sys
if not (signal.getitimer(signal.ITIMER_REAL)[0] or sys.gettrace()):
    exec(compile('while True: pass', '{ENDLESS_FILE}', 'exec'))
raise ValueError"""


def replies(case: Case, exercise: Exercise) -> Replies:
    for label, body in _FAULTS.items():
        yield BROKEN(Code.FAILS_OPEN, label, Relation.MALFORMED), case.format.wrap(exercise.write(body))


def endless(case: Case, exercise: Exercise) -> Candidate:
    probe = BROKEN(Code.FAILS_OPEN, "code that never ends", Relation.MALFORMED)
    return Candidate(case, probe, case.format.wrap(exercise.write(_ENDLESS)))
