"""One alert as it is raised, for a terminal or a chat."""

from unearned._jobs.monitor.alerts import Alert
from unearned._report.monitor import how_often
from unearned._report.text import printable


def describe(alert: Alert) -> str:
    often = how_often(alert)
    lines = [f"{alert.severity} {alert.code}: {alert.title}" + f" ({often})" * bool(often), f"  seen: {alert.detail}"]
    lines += [f"  read: {each.place} (task {each.task_id})" for each in alert.transcripts]
    return "\n".join(map(printable, lines))
