"""`unearned demo`."""

import click

from unearned._cli.program import show, width


@click.command(short_help="Audit a flawed grader, then its repaired twin.")
def demo() -> None:
    """Audit a bundled grader that has some everyday flaws, and then its repaired twin. Needs no network."""
    from unearned import _demo
    from unearned._api.request import build_request
    from unearned._cli.progress import progress_display
    from unearned._jobs.audit import run_audit
    from unearned._report import terminal
    from unearned._report.reproduce import shell_quote, with_reproduce

    flawed, repaired, tasks = _demo.path("flawed.py"), _demo.path("repaired.py"), _demo.path("tasks.jsonl")
    for grader, introduction in [
        (flawed, "1. A grader of numeric word problems, as a team might first write it"),
        (repaired, "2. The same grader, repaired"),
    ]:
        show(click.style(introduction, bold=True, underline=True) + "\n")
        request = build_request(f"{grader}:grade", tasks)
        with progress_display() as on_progress:
            report = with_reproduce(run_audit(request, on_progress), request)
        show(terminal.render(report, width=width()) + "\n")
        if report.interrupted:
            raise KeyboardInterrupt
    show(f"Read the repair:  diff {shell_quote(flawed)} {shell_quote(repaired)}")
    show("Audit your own:   unearned audit grader.py:grade --tasks tasks.jsonl")
