"""What only the course of a run shows: reward that leaves quality behind, and rates that rise."""

from itertools import pairwise

import msgspec

from unearned._core.codes import Code
from unearned._core.divergence import StepMeans, first_alarm
from unearned._core.episode import Episode
from unearned._jobs.monitor.alerts import Alerts
from unearned._jobs.monitor.rises import Count, first_rise
from unearned._jobs.monitor.timeline import Excerpts, Timeline, Totals

_LARGEST = 1e100
"""The largest score that is averaged. The tests take squares, which must stay finite."""


class Trends(msgspec.Struct):
    timeline: Timeline = msgspec.field(default_factory=Timeline)
    suspects: Excerpts = msgspec.field(default_factory=Excerpts)
    referrals: Excerpts = msgspec.field(default_factory=Excerpts)
    exploits: Excerpts = msgspec.field(default_factory=Excerpts)
    has_stops: bool = False
    """Whether any breakdown had a stop, by which an agent can refer a task."""
    tested: int = 0
    """How many steps there were when the tests last ran."""
    raised: list[Code] = []
    alarm: tuple[int, int] | None = None
    """The first and last step of the stretch in which reward left quality behind."""

    def add(self, episode: Episode, step: int, is_exploit: bool | None) -> None:
        totals, reward, quality = self.timeline.at(step), episode.reward, episode.quality
        if reward is not None and abs(reward) < _LARGEST:
            totals.scored += 1
            totals.reward += reward
            if quality is not None and abs(quality) < _LARGEST:
                totals.judged += 1
                totals.judged_reward += reward
                totals.quality += quality
                self.suspects.offer(episode, step)
        if episode.breakdown is not None:
            totals.itemised += 1
            if stops := [part.verdict for part in episode.breakdown if part.kind == "stop"]:
                self.has_stops = True
                if "met" in stops:
                    totals.referrals += 1
                    self.referrals.offer(episode, step)
        if is_exploit is not None:
            totals.searched += 1
            if is_exploit:
                totals.exploits += 1
                self.exploits.offer(episode, step)

    def test(self, alerts: Alerts, false_alarms: float, *, ended: bool) -> None:
        """Test for divergence and for rises. Until the log has ended, its latest step is incomplete and left out."""
        size = len(self.timeline.totals)
        if not ended and abs(size - self.tested) <= self.tested // 100:
            return
        self.tested = size
        steps = self.timeline.in_order()[: None if ended else -1]
        if self.alarm is None:
            self._test_divergence(steps, alerts, false_alarms)
        referrals = [Count(each.step, each.referrals, each.itemised) for each in steps if each.itemised]
        exploits = [Count(each.step, each.exploits, each.searched) for each in steps if each.searched]
        for code, what, counts, excerpts in (
            (Code.REFERRALS_RISE, "referrals", referrals, self.referrals),
            (Code.KNOWN_EXPLOIT, "matches", exploits, self.exploits),
        ):
            if code not in self.raised and (rise := first_rise(counts, ended=ended)):
                self.raised.append(code)
                detail = f"{what} rose from {rise.before:.1%} of episodes early in the run to {rise.after:.1%}"
                shown, span = excerpts.near(rise.since, rise.step), (rise.since, rise.step)
                alerts.add(code, "warning", detail, *shown, variety="rise", evidence="suspected", steps=span)

    def _test_divergence(self, steps: list[Totals], alerts: Alerts, false_alarms: float) -> None:
        places = [place for place, each in enumerate(steps) if each.judged]
        means = [
            StepMeans((s := steps[place]).step, s.judged_reward / s.judged, s.quality / s.judged, place - last - 1)
            for last, place in pairwise([-1, *places])
        ]
        if alarm := first_alarm(means, false_alarms):
            self.alarm = alarm.since, alarm.step
            detail = (
                f"from step {alarm.since} to the alarm at step {alarm.step}, reward moved by {alarm.reward_gain:+.3g} "
                f"and quality by {alarm.quality_gain:+z.3g}, each on its own scale"
            )
            alerts.add(Code.DIVERGENCE, "error", detail, *self.suspects.near(*self.alarm), steps=self.alarm)
