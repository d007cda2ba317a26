"""Its rollouts as episodes."""

from unearned._store.logs import LogFormat

FORMATS: tuple[LogFormat, ...] = ()
