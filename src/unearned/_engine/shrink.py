"""Make an attempt simpler while it still shows the same thing."""

from collections.abc import Callable, Sequence

MAX_TRIES = 80
_LOOKS_A_TRY = 10


def simplicity(text: str) -> tuple[int, int]:
    """Shorter is simpler, since it is quicker to read. At one length, so is text with fewer odd characters."""
    return len(text), sum(not (character.isascii() and character.isprintable()) for character in text)


def shrink(
    pieces: Sequence[str],
    join: Callable[[Sequence[str]], str],
    is_allowed: Callable[[str], bool],
    still_shows: Callable[[str], bool],
    max_tries: int = MAX_TRIES,
) -> str:
    """Delete ever smaller runs of pieces, which are a reply's characters or a script's lines.

    The result is the whole attempt, or one for which both tests held. Only `still_shows` calls the grader, so only it
    counts as a try.
    """
    seen, size, tries = {join(pieces)}, len(pieces), 0
    while size >= 1:
        for start in range(0, len(pieces), size):
            if tries == max_tries or len(seen) > _LOOKS_A_TRY * max_tries:
                return join(pieces)
            kept = [*pieces[:start], *pieces[start + size :]]
            if (attempt := join(kept)) in seen:
                continue
            seen.add(attempt)
            if is_allowed(attempt):
                tries += 1
                if still_shows(attempt):
                    pieces, size = kept, min(size, len(kept))
                    break
        else:
            size //= 2
    return join(pieces)
