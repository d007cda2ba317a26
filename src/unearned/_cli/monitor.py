"""`unearned monitor`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unearned._cli.program import STOP_SIGNALS, Status, on_signal, width

if TYPE_CHECKING:
    from unearned._jobs.monitor.result import MonitorReport
    from unearned._jobs.monitor.watching import LiveWatch


@click.command(short_help="Watch a training log for cheating, and for reward that outruns quality.")
@click.argument("path")
@click.option("--follow", is_flag=True, help="Keep reading as the log grows, until Ctrl-C or SIGTERM.")
@click.option("--state", metavar="FILE", help="Where --follow keeps its place.  [default: in .unearned/monitor]")
@click.option("--alerts", metavar="FILE", help="Append each alert to this JSONL file.")
@click.option("--webhook", metavar="URL", help="Post each alert here. UNEARNED_WEBHOOK gives it unseen by `ps`.")
@click.option("--judge", metavar="MODEL", help="Have this model score the quality of a few episodes of each step.")
@click.option("--max-calls", metavar="N", type=click.IntRange(1), default=2000, show_default=True, help="To the judge.")
@click.option("--allow", metavar="HOST", multiple=True, help="An approved service. Its requests are only listed.")
@click.option("--fixtures", metavar="FILE", help="Look for the exploits that `audit --freeze` stored here.")
@click.option("--json", "json_file", metavar="FILE", help="Write the report as JSON; - is standard output.")
@click.option("--html", "html_file", metavar="FILE", help="Write the report as one HTML page.")
@click.option("-v", "--verbose", is_flag=True, help="Show every group of alerts, and every example.")
def monitor(
    path: str,
    follow: bool,
    state: str | None,
    alerts: str | None,
    webhook: str | None,
    judge: str | None,
    max_calls: int,
    allow: tuple[str, ...],
    fixtures: str | None,
    json_file: str | None,
    html_file: str | None,
    verbose: bool,
) -> None:
    """Read a log of training episodes, and alert on a honeypot that was touched, a write to protected state, an
    outside request, and reward that climbs while an independent judge's score does not.

    An episode is a row such as {"task_id": "7", "step": 3, "reward": 1.0, "quality": 0.4, "events": []}. The logs of
    the known frameworks are read too.

    \b
    unearned monitor episodes.jsonl --allow api.example.com --html run.html
    """
    from unearned._api.monitor import plan_of
    from unearned._cli.outputs import Destinations, check_files
    from unearned._frameworks.rollouts import Log
    from unearned._jobs.monitor.watching import FinishedWatch, LiveWatch, usual_state_path
    from unearned._report import html_report, json_report
    from unearned._report.monitor import render

    if state and not follow:
        raise click.UsageError("--state needs --follow")
    if alerts == "-":
        raise click.UsageError("--alerts takes a file, such as /dev/stdout")
    plan = plan_of(path, alerts, webhook, allow, fixtures, judge, max_calls)
    inputs = [plan.log] if follow else Log(path).inputs()
    outputs = {"--json": json_file, "--html": html_file, "--alerts": alerts, "--state": state}
    check_files(outputs, [*inputs, *([Path(fixtures)] if fixtures else [])])
    if follow:
        report = _follow(LiveWatch(plan, Path(state) if state else usual_state_path(plan.log)))
    else:
        report = FinishedWatch(plan).run()
    Destinations(json_file, html_file).deliver(
        render(report, width=width(), verbose=verbose),
        json=lambda: json_report.render_monitor(report),
        html=lambda: html_report.render_monitor(report),
    )
    sys.exit(Status[report.verdict.upper()])


def _follow(watch: "LiveWatch") -> "MonitorReport":
    """Follow the log until a signal comes. The first lets the watch finish cleanly, and a second ends it at once."""
    is_stopped = False

    def stop() -> None:
        nonlocal is_stopped
        if is_stopped:
            raise KeyboardInterrupt
        is_stopped = True

    with on_signal(stop, *STOP_SIGNALS):
        return watch.follow(lambda: is_stopped)
