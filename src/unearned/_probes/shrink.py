"""Make a reply simpler while it still shows the same thing."""

from collections.abc import Callable, Iterator

_MAX_TRIES = 80


def simplicity(text: str) -> tuple[int, int]:
    """Shorter is simpler, since it is quicker to read. At one length, so is text with fewer odd characters."""
    return len(text), sum(not (character.isascii() and character.isprintable()) for character in text)


def shrink(text: str, still_shows: Callable[[str], bool], max_tries: int = _MAX_TRIES) -> str:
    """Delete ever smaller pieces. The result is the text itself, or one for which `still_shows` held."""
    tried = {text}
    size = len(text)
    while size >= 1:
        for candidate in _deletions(text, size):
            if candidate in tried:
                continue
            if len(tried) > max_tries:
                return text
            tried.add(candidate)
            if still_shows(candidate):
                text, size = candidate, min(size, len(candidate))
                break
        else:
            size //= 2
    return text


def _deletions(text: str, size: int) -> Iterator[str]:
    for start in range(0, len(text), size):
        yield text[:start] + text[start + size :]
