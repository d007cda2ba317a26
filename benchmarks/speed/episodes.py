"""How many episodes a second the reward function scores, for a rubric of 20 coded criteria."""

import random
import time

from unearned import AuditTrail, Criterion, Rubric, Snapshot, Veto, episode_reward

EPISODES = 20_000
WORDS = [f"finding{number:02}" for number in range(20)]


def episodes_a_second() -> float:
    def says(word: str) -> dict[str, object]:
        return {"name": word, "text": f"Mentions {word}", "check": lambda snapshot: word in snapshot.answer}

    rubric = Rubric(
        [
            *(Criterion(**says(word), weight=1 + n % 3, step="abc"[n // 4]) for n, word in enumerate(WORDS[:12])),
            *(Criterion(**says(word), weight=-2, pairs_with=WORDS[n]) for n, word in enumerate(WORDS[12:18])),
            *(Veto(**says(word)) for word in WORDS[18:]),
        ],
        steps={"a": [], "b": ["a"], "c": ["b"]},
    )
    rng = random.Random(0)
    answers = [" and so on, ".join(rng.sample(WORDS, 10)) for _ in range(EPISODES)]
    started = time.perf_counter()
    for answer in answers:
        episode_reward(Snapshot(answer), rubric, AuditTrail())
    return EPISODES / (time.perf_counter() - started)
