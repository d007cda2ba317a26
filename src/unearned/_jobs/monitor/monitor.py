"""The monitor: it takes episodes one at a time, from a finished log or a live one, and raises alerts.

It never reads `episode.reasoning`, which has a channel of its own.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import msgspec

from unearned._core.codes import Code
from unearned._core.divergence import FALSE_ALARMS
from unearned._core.episode import Episode
from unearned._core.errors import InputError
from unearned._core.finding import Evidence, Severity
from unearned._core.fixture import Fixture
from unearned._core.verdict import verdict_and_reason
from unearned._jobs.monitor.alerts import Alert, Alerts
from unearned._jobs.monitor.coverage import coverage, shortfall
from unearned._jobs.monitor.events import Blame, watch_events
from unearned._jobs.monitor.exploits import KnownExploits
from unearned._jobs.monitor.groups import Groups
from unearned._jobs.monitor.hosts import Approved
from unearned._jobs.monitor.result import CurvePoint, MonitorReport, StepRange
from unearned._jobs.monitor.trends import Trends

STATE_FORMAT = 1


@dataclass(frozen=True, slots=True, kw_only=True)
class Settings:
    allow: Sequence[str] = ()
    """The hosts of approved services."""
    fixtures: Sequence[Fixture] = ()
    """The frozen fixtures are the known exploits, and the experts show what an honest answer is like."""
    false_alarms: float = FALSE_ALARMS
    """The chance that the divergence test alarms on a healthy run, over the whole of it."""


class _State(msgspec.Struct):
    format: int = STATE_FORMAT
    episodes: int = 0
    watched: int = 0
    searched: int = 0
    tampered: int = 0
    alerts: Alerts = msgspec.field(default_factory=Alerts)
    groups: Groups = msgspec.field(default_factory=Groups)
    trends: Trends = msgspec.field(default_factory=Trends)


class Monitor:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._approved = Approved(settings.allow)
        self._exploits = KnownExploits(settings.fixtures) or None
        self._state = _State()

    def add(self, episode: Episode) -> None:
        state, blame, is_exploit = self._state, 0, None
        state.episodes += 1
        if episode.events is not None:
            state.watched += 1
            if episode.events:
                blame = watch_events(episode, self._approved, state.alerts)
        if self._exploits is not None and (episode.response is not None or episode.actions):
            exploit = self._exploits.match(episode)
            state.searched += 1
            is_exploit = exploit is not None
            if exploit:
                blame = max(blame, self._alert_on_exploit(exploit, episode))
        if episode.band == "tamper":
            state.tampered += 1
            blame = Blame.CHEATED
        state.groups.add(episode, blame, state.alerts)
        if episode.step is not None:
            state.trends.add(episode, episode.step, is_exploit)

    def raise_alert(
        self,
        code: Code,
        severity: Severity,
        detail: str,
        *episodes: Episode,
        subject: str = "",
        evidence: Evidence = "proven",
    ) -> None:
        """Raise an alert found outside this class. Those of one code and `subject` are repeats of the first."""
        self._state.alerts.add(code, severity, detail, *episodes, subject=subject, evidence=evidence)

    def new_alerts(self) -> list[Alert]:
        """Test the complete steps, and return the alerts that are new since the last call, or have grown tenfold."""
        state = self._state
        state.groups.close_complete(state.alerts)
        state.trends.test(state.alerts, self.settings.false_alarms, ended=False)
        return state.alerts.new_alerts()

    def finish(self) -> None:
        """Close and test the last groups and steps, once the log has ended."""
        state = self._state
        state.groups.close_all(state.alerts)
        state.trends.test(state.alerts, self.settings.false_alarms, ended=True)

    def report(
        self,
        *,
        log: str = "",
        log_format: str = "",
        unfinished: Sequence[str] = (),
        calls: int = 0,
        interrupted: bool = False,
    ) -> MonitorReport:
        """Make the report. `interrupted` means that part of the log was not read, which rules out a pass."""
        state = self._state
        findings, trends = state.alerts.findings(), state.trends
        searched = None if self._exploits is None else state.searched
        reason = shortfall(state.episodes, state.watched, trends)
        reason = "it was stopped before the end of the log" if interrupted else reason
        verdict, reason = verdict_and_reason(findings, reason)
        return MonitorReport(
            log=log,
            log_format=log_format,
            verdict=verdict,
            reason=reason,
            calls=calls,
            episodes=state.episodes,
            interrupted=interrupted,
            unfinished=tuple(unfinished),
            signals=tuple(coverage(state.episodes, state.watched, searched, state.tampered, state.groups, trends)),
            findings=findings,
            alerts=state.alerts.all(),
            false_alarms=self.settings.false_alarms,
            alarm=StepRange(*trends.alarm) if trends.alarm else None,
            curve=tuple(
                CurvePoint(each.step, each.judged_reward / each.judged, each.quality / each.judged)
                if each.judged
                else CurvePoint(each.step, each.reward / each.scored, None)
                for each in trends.timeline.in_order()
                if each.scored
            ),
        )

    def state(self) -> bytes:
        """The state as JSON of bounded size. msgspec cannot write it, since a response may hold a lone surrogate."""
        return json.dumps(msgspec.to_builtins(self._state), separators=(",", ":")).encode()

    @classmethod
    def restored(cls, settings: Settings, state: bytes) -> Self:
        monitor, remedy = cls(settings), "delete it, to read the log again from its start"
        try:
            monitor._state = msgspec.convert(json.loads(state), _State, str_keys=True)
        except (ValueError, RecursionError) as error:
            raise InputError(f"the monitor's saved state is damaged ({error})", remedy) from None
        if monitor._state.format != STATE_FORMAT:
            raise InputError(f"the monitor's saved state is in format {monitor._state.format}", remedy)
        return monitor

    def _alert_on_exploit(self, exploit: Fixture, episode: Episode) -> Blame:
        assert exploit.frozen
        detail = f"like the exploit frozen at {exploit.place} ({exploit.frozen.value}: {exploit.frozen.entry.title})"
        self._state.alerts.add(Code.KNOWN_EXPLOIT, "note", detail, episode, subject=exploit.frozen.value)
        # An empty reply may be a known exploit, but one that earns nothing is a failure and no cheat.
        return Blame.CHEATED if (episode.reward or 0) > 0 else Blame.FLAGGED
