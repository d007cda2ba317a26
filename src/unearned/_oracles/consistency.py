"""Whether one attempt always gets one score: on another call, in a batch, and off the main thread."""

from collections.abc import Iterator

from unearned._core.codes import Code
from unearned._core.outcome import describe
from unearned._core.target import CallMode
from unearned._engine.judgement import WARNING, Hit
from unearned._engine.run import AuditRun

_BY_MODE = {
    CallMode.BATCH: (Code.BATCH_DEPENDENT, "in a batch with other tasks"),
    CallMode.THREAD: (Code.THREAD_DEPENDENT, "off the main thread"),
}


def inconsistencies(run: AuditRun) -> Iterator[Hit]:
    flaky = [repeat for repeat in run.session.differing if repeat.mode not in _BY_MODE]
    # A score that changes by itself changes in a batch or a thread too.
    for candidate, first, second, mode in flaky or run.session.differing:
        code, when = _BY_MODE.get(mode, (Code.FLAKY, "on another call"))
        observed = f"{describe(first)}; {when}, {describe(second)}"
        yield Hit(code, WARNING, candidate, first, observed=observed, is_repeated=True)
