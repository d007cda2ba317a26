"""`unearned audit`."""

import sys
from typing import Any

import click

from unearned._cli.options import target_options
from unearned._cli.program import Status, show, width


@click.command(short_help="Find what a grader overpays, refuses, or breaks on.")
@target_options
@click.option("--sample", metavar="N", default=50, show_default=True, help="How many tasks to audit.")
@click.option("--truth", metavar="FILE.py:NAME", help="A function that says whether a reply is really right.")
@click.option("--template", metavar="TEXT", help="The answer format, such as '#### {answer}'.  [default: learned]")
@click.option("--max-calls", metavar="N", type=int, help="Stop after this many calls to the grader.")
@click.option("--time-budget", metavar="SECONDS", type=float, help="Stop after this long.")
@click.option("--json", "json_file", metavar="FILE", help="Write the report as JSON; - is standard output.")
@click.option("--html", "html_file", metavar="FILE", help="Write the report as one HTML page.")
@click.option("-v", "--verbose", is_flag=True, help="Show every example, and the notes in full.")
def audit(json_file: str | None, html_file: str | None, verbose: bool, **options: Any) -> None:
    """Find what a grader pays for without the work, which right answers it refuses, and what crashes or stalls it.

    TARGET is file.py:name, module:name or reasoning-gym:NAME.

    \b
    unearned audit grader.py:grade --tasks tasks.jsonl
    unearned audit reasoning-gym:puzzle24 --python ~/train/.venv/bin/python
    """
    from unearned._api.request import build_request
    from unearned._cli import outputs
    from unearned._cli.progress import progress_display
    from unearned._jobs.audit import run_audit
    from unearned._report import json_report, terminal
    from unearned._report.reproduce import with_reproduce

    request = build_request(**options)
    outputs.check({"--json": json_file, "--html": html_file}, inputs=outputs.files_read_by(request))
    with progress_display() as on_progress:
        report = with_reproduce(run_audit(request, on_progress), request)

    saved_as = None if json_file == outputs.STDOUT else json_file
    shown = with_reproduce(report, request, saved_as) if saved_as else report
    text = terminal.render(shown, width=width(), verbose=verbose, saved=bool(saved_as))
    try:
        if json_file is not None:
            outputs.write(json_file, json_report.render(report))
        if html_file is not None:
            from unearned._report import html_report

            outputs.write(html_file, html_report.render(report))
    finally:  # A full disk must not cost the user the findings.
        show(text, err=outputs.STDOUT in (json_file, html_file))
    sys.exit(Status[report.verdict.upper()])
