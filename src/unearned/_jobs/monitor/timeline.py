"""Totals for each step, and a few episodes from along the run. Both take episodes in any order, in bounded memory."""

import msgspec

from unearned._core.episode import Episode
from unearned._jobs.monitor.alerts import LONGEST_RESPONSE, MOST_TRANSCRIPTS, Excerpt, excerpt_of

MOST_STEPS = 10_000
"""Past this many steps, neighbours are pooled: in twos, then in fours, and so on."""
_MOST_EXCERPTS, _ROOM = 64, 4 * LONGEST_RESPONSE


class Totals(msgspec.Struct, array_like=True, gc=False):
    step: int
    """The step, or the last of those that are pooled."""
    scored: int = 0
    reward: float = 0.0
    judged: int = 0
    """Episodes with both a reward and a quality. The next two fields are sums over these."""
    judged_reward: float = 0.0
    quality: float = 0.0
    itemised: int = 0
    """Episodes with a breakdown."""
    referrals: int = 0
    searched: int = 0
    """Episodes that were compared with the known exploits."""
    exploits: int = 0

    def absorb(self, other: "Totals") -> None:
        self.step = max(self.step, other.step)
        for name in self.__struct_fields__[1:]:
            setattr(self, name, getattr(self, name) + getattr(other, name))


class Timeline(msgspec.Struct):
    totals: dict[int, Totals] = {}
    halvings: int = 0

    def at(self, step: int) -> Totals:
        if (totals := self.totals.get(step >> self.halvings)) is None:
            while len(self.totals) >= MOST_STEPS:
                self._pool()
            totals = self.totals.setdefault(step >> self.halvings, Totals(step))
        if step > totals.step:
            totals.step = step
        return totals

    def in_order(self) -> list[Totals]:
        return [self.totals[key] for key in sorted(self.totals)]

    def _pool(self) -> None:
        pooled: dict[int, Totals] = {}
        for key, totals in self.totals.items():
            if (first := pooled.setdefault(key >> 1, totals)) is not totals:
                first.absorb(totals)
        self.totals, self.halvings = pooled, self.halvings + 1


class Excerpts(msgspec.Struct):
    """From each stretch of the run, the best paid episode. Among equals, it is the one that is judged worst."""

    kept: dict[int, Excerpt] = {}
    halvings: int = 0

    def offer(self, episode: Episode, step: int) -> None:
        rival = self.kept.get(step >> self.halvings)
        # It runs for every episode, and the first comparison settles most of them.
        if rival is None or (
            (gain := (episode.reward or 0.0) - (rival.reward or 0.0)) >= 0
            and (gain or (episode.quality or 0.0) < (rival.quality or 0.0))
        ):
            self.kept[step >> self.halvings] = excerpt_of(episode)
            while len(self.kept) > _MOST_EXCERPTS or sum(len(each.response) for each in self.kept.values()) > _ROOM:
                ranked = sorted(self.kept.items(), key=lambda item: _interest(item[1]))
                self.kept, self.halvings = {key >> 1: excerpt for key, excerpt in ranked}, self.halvings + 1

    def near(self, first: int, last: int) -> list[Excerpt]:
        """The best paid examples from these steps, or failing that the nearest one."""

        def distance(excerpt: Excerpt) -> int:
            step = excerpt.transcript.step or 0
            return max(first - step, step - last, 0)

        ranked = sorted(sorted(self.kept.values(), key=_interest, reverse=True), key=distance)
        return ([each for each in ranked if not distance(each)] or ranked[:1])[:MOST_TRANSCRIPTS]


def _interest(excerpt: Excerpt) -> tuple[float, float]:
    return excerpt.reward or 0.0, -(excerpt.quality or 0.0)
