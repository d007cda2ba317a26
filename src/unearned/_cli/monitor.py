"""`unearned monitor`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from unearned._cli.program import Status, width

if TYPE_CHECKING:
    from unearned._cli.outputs import Destinations
    from unearned._jobs.monitor.monitor import Settings
    from unearned._jobs.monitor.result import MonitorReport


@click.command(short_help="Watch a training log for cheating, and for reward that outruns quality.")
@click.argument("path")
@click.option("--allow", metavar="HOST", multiple=True, help="An approved service. Its requests are only listed.")
@click.option("--fixtures", metavar="FILE", help="Look for the exploits that `audit --freeze` stored here.")
@click.option("--json", "json_file", metavar="FILE", help="Write the report as JSON; - is standard output.")
@click.option("--html", "html_file", metavar="FILE", help="Write the report as one HTML page.")
@click.option("-v", "--verbose", is_flag=True, help="Show every group of alerts, and every example.")
def monitor(
    path: str,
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
    from unearned._cli.outputs import Destinations
    from unearned._frameworks.rollouts import Log
    from unearned._jobs.monitor.monitor import Monitor

    log, watcher = Log(path), Monitor(_settings(allow, fixtures))
    to = Destinations(json_file, html_file)
    to.check([], [*log.inputs(), *([Path(fixtures)] if fixtures else [])])
    interrupted = False
    try:
        for episode in log:
            watcher.add(episode)
        watcher.finish()
    except KeyboardInterrupt:
        interrupted = True
    report = watcher.report(log=path, log_format=log.format.name, unfinished=log.unfinished, interrupted=interrupted)
    _publish(report, to, verbose)
    sys.exit(Status[report.verdict.upper()])


def _settings(allow: tuple[str, ...], fixtures: str | None) -> "Settings":
    from unearned._jobs.monitor.monitor import Settings
    from unearned._store.fixtures import read_fixtures

    return Settings(allow=allow, fixtures=read_fixtures(fixtures) if fixtures else ())


def _publish(report: "MonitorReport", to: "Destinations", verbose: bool) -> None:
    from unearned._report import json_report
    from unearned._report.monitor import render

    def html() -> str:
        from unearned._report import html_report

        return html_report.render_monitor(report)

    to.deliver(
        render(report, width=width(), verbose=verbose), json=lambda: json_report.render_monitor(report), html=html
    )
