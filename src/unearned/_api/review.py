"""`unearned.ReviewQueue`."""

import os

from unearned._core.snapshot import AuditTrail, Snapshot
from unearned._jobs.review.episodes import add_episode, reward_of
from unearned._reward.rubric import Reward, Rubric
from unearned._store.review import ReviewFile


class ReviewQueue:
    """A file of episodes, whose open questions people settle with `unearned review`. It is made if it is missing.

    It holds no connection, so it can be shared by threads, forked, and pickled.
    """

    __slots__ = ("_file",)

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._file = ReviewFile(path, create=True)

    def add(self, snapshot: Snapshot, rubric: Rubric, audit: AuditTrail | None, *, episode: str | int) -> Reward:
        """Score the episode as `episode_reward` does, and queue each open question that could change its score.

        Added again, it gives the reward as it now stands, and asks only the checks that were `unscored`.
        """
        return add_episode(self._file, snapshot, rubric, audit, episode)

    def reward(self, episode: str | int) -> Reward:
        """The reward as the decisions so far settle it. No check or judge is called."""
        return reward_of(self._file, episode)

    def __repr__(self) -> str:
        return f"ReviewQueue({self._file.name!r})"
