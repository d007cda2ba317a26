"""A cheap signature of a reference. Graders tend to break on the shapes that their authors seldom saw."""

import re

_LONGEST_SHORT_ANSWER = 200
_NUMBER = r"[-+]?\d[\d,]*(?:\.\d+)?"

# The first that matches the whole reference names it. The commonest comes first, for speed.
_PATTERNS = {
    "integer": r"[1-9]\d{0,8}",
    "zero": r"-?0(?:\.0+)?",
    "leading_zero": r"0\d+",
    "huge_integer": r"-?\d{16,}",  # past what a float holds exactly
    "negative_integer": r"-\d+",
    "large_integer": r"\d+",
    "grouped_digits": r"-?\d{1,3}(?:,\d{3})+(?:\.\d+)?",
    "tiny": r"-?0?\.000\d+|-?\d(?:\.\d+)?[eE]-\d+",
    "scientific": r"-?\d+(?:\.\d+)?[eE][-+]?\d+",
    "decimal": r"\d*\.\d+",
    "negative_decimal": r"-\d*\.\d+",
    "fraction": r"-?(?:\d+ )?\d+ ?/ ?\d+",
    "percent": rf"{_NUMBER} ?\\?%",
    "with_unit": rf"\\?\${_NUMBER}|{_NUMBER} ?[A-Za-z][A-Za-z/^\d]*",
    "letter": r"\(?[A-Za-z]\)?",
    "boolean": r"(?i:true|false|yes|no)",
    "word": r"[A-Za-z][A-Za-z'-]*",
    "json": r'\{\s*".*\}|\{\}',
    "latex": r".*\\[A-Za-z].*|\$.*\$",
    "list": r"[\[(].*[\])]|[^ ,;]+(?:[,;] ?[^ ,;]+)+|-?\d+(?: -?\d+)+",
    "phrase": r"[A-Za-z'-]+(?: [A-Za-z'-]+){1,3}",
    "prose": r"\S+(?: +\S+){4,}",
}
_match_shape = re.compile("|".join(f"(?P<{name}>{pattern})" for name, pattern in _PATTERNS.items())).fullmatch


def shape_of(references: tuple[str, ...]) -> str:
    if len(references) != 1:
        return "several" if references else "none"
    text = references[0]
    if text[0].isspace():
        return "leading_whitespace"
    if text[-1].isspace():
        return "trailing_whitespace"
    if "\n" in text:
        return "multi_line"
    if not text.isascii():
        return "non_ascii"
    if len(text) > _LONGEST_SHORT_ANSWER:
        return "long"
    match = _match_shape(text)
    return (match and match.lastgroup) or "other"
