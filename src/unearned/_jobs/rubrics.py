"""The weaknesses of a target's rubric, or of the rubrics that it makes for its tasks."""

from collections.abc import Sequence

from unearned._core.finding import Finding
from unearned._core.opinion import NO_VERDICT
from unearned._core.outline import Undecided
from unearned._core.target import Target
from unearned._core.task import Task
from unearned._reward.lint import lint
from unearned._targets.environment import EnvironmentTarget

_MOST_RUBRICS = 50


def undecided_in(target: Target) -> list[Undecided]:
    """A judge that is down is no fault of the rubric's."""
    return [line for line in target.undecided_criteria() if NO_VERDICT not in line.note]


def lint_of(target: Target, tasks: Sequence[Task], undecided: Sequence[Undecided] = ()) -> list[Finding]:
    """Of many rubrics, the first that shows a weakness stands for all."""
    if not isinstance(target, EnvironmentTarget):
        return lint(target.rubric, undecided) if target.rubric else []
    found: dict[str, Finding] = {}
    for task in tasks[:_MOST_RUBRICS]:
        found = {finding.code: finding for finding in lint(target.outline(task), undecided)} | found
    return sorted(found.values(), key=lambda finding: finding.code)
