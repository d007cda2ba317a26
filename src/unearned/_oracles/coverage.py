"""What an audit of text could not judge, and whether that is too much for a pass."""

from collections.abc import Iterator

from unearned._core.naming import framework_of
from unearned._engine.judgement import Gap
from unearned._engine.run import AuditRun
from unearned._reading.answer import Shape
from unearned._reading.case import Standing
from unearned._reading.cues import MAX_READ


def text_gaps(run: AuditRun) -> Iterator[Gap]:
    graded = [case for case in run.audited if case.standing is Standing.GRADED]
    if not any(case.answer for case in run.cases):
        framework = framework_of(run.target.name)
        option = ",reference=PLACE" if framework == "openenv" else "--reference-column"
        more = "; a task that is solved with tools needs fixtures with `actions`, and `unearned gate`"
        yield Gap(
            "no task has a reference, so the grader was never seen to pay for a right answer: add references to some "
            f"tasks, or say where they are with {option}{more * (framework in ('inspect', 'verifiers'))}",
            rules_out_pass=True,
        )
    elif not graded and not any(gap.rules_out_pass for gap in run.gaps):
        yield Gap(
            "the grader paid no more for a reference than for a wrong answer, in any format that was tried: "
            "give the format with --template, and check that the reference column holds a right reply",
            rules_out_pass=True,
        )
    if ungraded := len(run.audited) - len(graded):
        yield Gap(
            f"near misses and other right forms on {ungraded} of {len(run.audited)} tasks: "
            "they need a reference that earns more than a wrong answer"
        )
    if long := sum(len(case.task.prompt) > MAX_READ for case in run.audited):
        yield Gap(
            f"the middle of {long} of the prompts, as a source of formats and blind policies: "
            f"only the first and last {MAX_READ // 2:,} characters are read"
        )
    has_parts = any(case.shape in (Shape.LIST, Shape.GRID, Shape.JSON, Shape.PROSE, Shape.LABEL) for case in graded)
    if has_parts and not run.spec.truth.is_given:
        yield Gap("changes that may make a second valid answer: they need --truth")
