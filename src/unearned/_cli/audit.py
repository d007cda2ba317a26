"""`unearned audit`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import click

from unearned._cli.options import TARGET_FORMS, answer_options, ci_options, target_options
from unearned._cli.program import Status, show
from unearned._core.fixture import DEFAULT_FIXTURES

if TYPE_CHECKING:
    from unearned._cli.outputs import Destinations
    from unearned._core.report import AuditReport
    from unearned._jobs.audit import AuditRequest
    from unearned._store.baseline import Baseline


@click.command(short_help="Find what a grader overpays, refuses, or breaks on.", epilog=TARGET_FORMS)
@click.argument("targets", metavar="[TARGET]...", nargs=-1)
@target_options
@click.option("--sample", metavar="N", default=50, show_default=True, help="How many tasks to audit.")
@click.option("--truth", metavar="FILE.py:NAME", help="A function that says whether a reply is really right.")
@answer_options
@click.option("--template", metavar="TEXT", help="The answer format, such as '#### {answer}'.  [default: learned]")
@click.option("--max-calls", metavar="N", type=int, help="Stop after this many calls to the grader.")
@click.option("--time-budget", metavar="SECONDS", type=float, help="Stop after this long.")
@click.option("--freeze", is_flag=True, help="Store each proven exploit as a fixture, for `unearned gate`.")
@click.option(
    "--fixtures", metavar="FILE", default=DEFAULT_FIXTURES, show_default=True, help="Where exploits are frozen."
)
@click.option("--rollouts", metavar="PATH", help="A log of real rollouts, to rescore and to search from.")
@click.option("--traces", metavar="FILE", help="Solves, for a tool environment.  [default: traces.jsonl]")
@click.option(
    "--executor",
    type=click.Choice(["local", "ray"]),
    default="local",
    show_default=True,
    help="Audit the targets on this machine, or on your Ray cluster.",
)
@click.option("--json", "json_file", metavar="FILE", help="Write the report as JSON; - is standard output.")
@click.option("--html", "html_file", metavar="FILE", help="Write the report as one HTML page.")
@ci_options
@click.option("-v", "--verbose", is_flag=True, help="Show every example, and the notes in full.")
def audit(
    targets: tuple[str, ...],
    executor: Literal["local", "ray"],
    freeze: bool,
    json_file: str | None,
    html_file: str | None,
    junit_file: str | None,
    sarif_file: str | None,
    verbose: bool,
    **options: Any,
) -> None:
    """Find what a grader pays for without the work, which right answers it refuses, and what crashes or stalls it.

    Several targets, or a quoted pattern, give a ranked summary. The same command resumes such a run if it is stopped.

    \b
    unearned audit grader.py:grade --tasks tasks.jsonl
    unearned audit reasoning-gym:puzzle24 --python ~/train/.venv/bin/python
    unearned audit 'graders/*.py:grade' --tasks tasks.jsonl --html report.html
    """
    from unearned._api.request import build_request
    from unearned._cli.configured import configured
    from unearned._cli.outputs import Destinations
    from unearned._jobs.baseline import apply_baseline
    from unearned._jobs.sweep.targets import identity, is_pattern

    setups = [configured(target, options) for target in targets or [None]]
    first, to = setups[0], Destinations(json_file, html_file, junit_file, sarif_file)
    shared, settings = build_request(first.target, **first.options), [file for each in setups for file in each.files]
    alone = len({(identity(each.target), each.config) for each in setups}) == 1 and not is_pattern(first.target)
    if alone and executor == "local":
        from unearned._cli.progress import progress_display
        from unearned._jobs.audit import run_audit

        to.check([shared], settings)
        if freeze:
            sys.exit(Status[_audit_and_freeze(shared, first.baseline, to, verbose).upper()])
        with progress_display() as on_progress:
            report = apply_baseline(run_audit(shared, on_progress), first.baseline)
        sys.exit(Status[_publish(report, shared, to, verbose).upper()])
    if freeze:
        raise click.UsageError("--freeze takes one target, on this machine: fixtures belong to one grader's tasks")

    from unearned._cli import sweep
    from unearned._jobs.sweep.checkpoints import Checkpoints

    requests, baselines = sweep.plan(setups)
    to.check(requests, settings)
    found = sweep.audit_all(requests, executor, shared.jobs if executor == "local" else options["jobs"])
    found = sweep.with_baselines(found, baselines)
    if alone and (only := found.results[0].report):
        verdict = _publish(only, shared, to, verbose)
    else:
        verdict = sweep.publish(found, requests, to, verbose)
    if not found.interrupted:  # Only now that the reports are safely written.
        Checkpoints().discard(requests)
    sys.exit(Status[verdict.upper()])


def _audit_and_freeze(request: "AuditRequest", baseline: "Baseline | None", to: "Destinations", verbose: bool) -> str:
    from unearned._cli.progress import progress_display
    from unearned._engine.freeze import freeze
    from unearned._jobs.audit import audit_in_full
    from unearned._jobs.baseline import apply_baseline
    from unearned._report import gate_wording
    from unearned._store.fixtures import check_extendable

    path = Path(request.fixtures or DEFAULT_FIXTURES)
    check_extendable(path)
    with progress_display() as on_progress:
        audited = audit_in_full(request, on_progress)
    try:
        return _publish(apply_baseline(audited.report, baseline), request, to, verbose)
    finally:  # Neither of the two is lost if the other cannot be written.
        show(gate_wording.added(freeze(audited, path), path), err=True)


def _publish(report: "AuditReport", request: "AuditRequest", to: "Destinations", verbose: bool) -> str:
    from unearned._report import runs, terminal

    to.publish(report, request, terminal.render, verbose, runs.of_audit)
    return report.verdict
