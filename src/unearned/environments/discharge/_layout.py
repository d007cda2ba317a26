"""A note's structure: headings, lists, tables, records and JSON all become lines of plain text under a heading."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from unearned.environments.discharge import _vocabulary as words

_PLAIN = str.maketrans(
    {"\u2019": "'", "\u2013": " - ", "\u2014": " - ", "\u2010": "-", "\u2011": "-", "&": " and ", "\u200b": ""}
    | {"_": " ", "\u2191": " raised ", "\u2193": " reduced ", "\u2264": "<=", "\u2265": ">=", "\u00d7": "x"}
    | dict.fromkeys('*`"\u201c\u201d')
    | dict.fromkeys("\u2192\u21d2\u2794\u27f6", " to ")
)
_BULLET = re.compile(r"(?:(?:[^\w\s(\[?]+|\[.?\]|\(?(?:\d{1,2}|[a-z])[.)](?= )) *)+")
_ABBREVIATION = re.compile(r"\b(?:[a-z]\.){2,}|\b(?:cont|vs|dr|approx|mrs?|ms|pt)\.")
_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_CELL_BREAKS = tuple(map(re.compile, (r"\|", r"\t", r" {2,}", r";", r",")))
_EMPTY = re.compile(r"(?:none|nil|null|n/?a|\[\]|-*)(?: (?:made|needed|required|today))?\.?")
_FIELDS = {
    "(was {})": r"(?:old|previous|prior|former|original|draft|drafted)(?: \w+)?|from|was|before",
    "; replaced with {}": r"replace(?:ment|d with|d by)(?: drug)?|substitute|switched to",
    "; {} ": r"(?:drug|medication|medicine|med|generic)(?: name)?|name|item",
    "; now {}": r"(?:new|discharge|current|final) (?:dose|order|regimen|frequency)|now|after",
    " to {}": r"to",
    " {} mg": r"dose \(?mg\)?|mg",
    " {}": r"dos(?:e|age|ing)(?:\W+(?:and )?freq\w*)?|freq\w*|how (?:often|much)|regimen|route",
    ": {}": r"action(?: taken)?|status|decision|change|outcome|disposition|instructions?|what \w+(?: do)?",
    "; referred to {}": r"service|specialty|refer(?:red|ral)? to",
    "; because {}": r"reasons?(?:\W+\w+){0,2}|why|rationale|because|indication|comments?|details?|notes?|finding",
}
"""How a field reads in a sentence, and the names that it goes by. The first that fits wins."""
_DRUG_FIELD, _REASON_FIELD = "; {} ", "; because {}"
_KEYS = {form: re.compile(names) for form, names in _FIELDS.items()}
_NEXT_FIELD = re.compile(rf"[;|,./] ?(?=(?:{'|'.join(_FIELDS.values())}) ?[:=])")
_WRAPPED_AT = 55
_LONGEST_TITLE = 6
_DEEPEST_JSON = 8


@dataclass(slots=True, eq=False)
class Line:
    """One sentence, or one heading."""

    text: str
    block: int
    """A number shared by the lines of one paragraph, row, record, or list item with what is nested in it."""
    heading: str = ""
    """The nearest heading above this line that says what was done."""
    is_heading: bool = False


@dataclass(slots=True)
class _Row:
    text: str
    indent: int = 0
    is_item: bool = False
    rank: int = 0
    """The level of a Markdown heading, or 0 for any other row."""


def lines_of(note: str) -> Iterator[Line]:
    headings: list[tuple[int, str]] = []
    block, opener = 0, _Row("")
    for row in _records(_tables(_columns(_rows(_outline(note))))):
        is_nested = row.indent > opener.indent or (row.is_item and not opener.is_item) or opener.rank
        if not (is_nested and words.DRUG.search(opener.text) and not row.rank and not words.DRUG.match(row.text)):
            block, opener = block + 1, row
        for text in _SENTENCE_END.split(" ".join(row.text.split())):
            if _EMPTY.fullmatch(text) and headings:
                yield Line(f"{headings[-1][1].rstrip(':?')}: none", block)
                continue
            is_heading = _is_heading(text, row)
            level = row.rank or 10 + 2 * row.indent + row.is_item
            if is_heading:
                headings = [each for each in headings if each[0] < level]
            above = next((title for _, title in reversed(headings) if words.TOPIC.search(title)), "")
            yield Line(text, block, above, is_heading)
            if is_heading:
                headings.append((level, text))


def _is_heading(text: str, row: _Row) -> bool:
    if words.DRUG.match(text):
        return False
    if text.endswith(":") or (text.endswith("?") and not words.DRUG.search(text) and words.TOPIC.search(text)):
        return True
    if words.DRUG.search(text) or ":" in text or any(name.search(text) for name in words.SERVICES.values()):
        return False
    is_title = len(text.split()) <= _LONGEST_TITLE and not text.endswith((".", ","))
    return bool(row.rank) or (is_title and bool(words.TOPIC.search(text)) and not (row.is_item and row.indent))


def _outline(note: str) -> str:
    """The note as plain text: JSON becomes an indented outline, and HTML loses its tags."""
    note = re.sub(r"(?m)^ {0,8}```\w*", "", note)
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(note), dict | list):
            return "\n".join(_nested(data, 0))
    note = re.sub(r"</t[dh]>", "|", re.sub(r"<h([1-6])>", lambda tag: f"\n{'#' * int(tag[1])} ", note))
    note = re.sub(r"</?(?:p|br|[uo]l|li|tr|div|h\d|table)\s?/?>", "\n", note.replace("<li>", "\n- "))
    return re.sub(r"</?(?:b|i|em|strong|t[dh]|thead|tbody)>", "", note)


def _nested(data: object, depth: int) -> Iterator[str]:
    indent = "  " * depth
    if isinstance(data, dict) and depth < _DEEPEST_JSON:
        for key, value in data.items():
            name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key)
            if value and isinstance(value, dict | list):
                yield f"{indent}{name}:"
                yield from _nested(value, depth + 1)
            else:
                yield f"{indent}{name}: {value or 'none'}"
    elif isinstance(data, list) and depth < _DEEPEST_JSON:
        for item in data:
            yield from ("", *_nested(item, depth + 1))
    else:
        yield f"{indent}- {data}"


def _rows(note: str) -> list[_Row]:
    rows: list[_Row] = []
    for paragraph in re.split(r"\n[ \t\r]*\n", unicodedata.normalize("NFKC", note)):
        is_prose, previous = ". " in paragraph or paragraph.rstrip().endswith("."), ""
        for raw in filter(str.strip, paragraph.splitlines()):
            row = _row(raw)
            if is_prose and not row.is_item and not _field(row.text) and _runs_on(previous, raw.strip()):
                rows[-1].text += f" {row.text}"
            elif row.text.strip("|"):
                rows.append(row)
            previous = raw.strip() if row.text.strip("|") else ""
        rows.append(_Row(""))
    return rows


def _row(raw: str) -> _Row:
    text = re.sub(r"^\* ", "- ", raw.strip()).lower().translate(_PLAIN).strip()
    text = _ABBREVIATION.sub(lambda found: found[0].replace(".", ""), re.sub(r"[-=]{1,2}>", " to ", text))
    mark = bullet[0] if (bullet := _BULLET.match(text)) else ""
    text = text.removeprefix(mark).rstrip(" =#").replace("{", "").replace("}", "")
    text = re.sub(r"^\[([a-z /]{1,30})\]|^([a-z /]{1,30}) -{2,}$", r"\1\2:", text)  # a label, as in "[STOP]"
    text = text.replace("[]", "none").replace("[", "").replace("]", "")
    return _Row(text, len(raw) - len(raw.lstrip()), bool(mark), mark.count("#"))


def _runs_on(previous: str, line: str) -> bool:
    """Whether a line was wrapped in the middle of a sentence."""
    if len(previous) + len(line.split()[0]) < _WRAPPED_AT or re.search(r"^$|[.:]$|\||\t|  ", previous):
        return False
    return not line[0].isupper() or bool(words.UNFINISHED.search(previous[-12:]))


def _form_of(key: str) -> str:
    return next((form for form, names in _KEYS.items() if names.fullmatch(key.strip())), "")


def _field(text: str) -> tuple[str, str] | None:
    key, *value = re.split(r"[:=]", text, maxsplit=1)
    form = _form_of(key) if value and value[0].strip() else ""
    return (form, value[0].strip()) if form else None


def _sentence(fields: list[tuple[str, str]]) -> str:
    """A record's fields as one sentence, with the drug first and the reason last."""
    fields = [(form, value.strip(" ,.")) for form, value in fields if not _EMPTY.fullmatch(value.strip(" ,"))]
    fields.sort(key=lambda each: (each[0] != _DRUG_FIELD, each[0] == _REASON_FIELD))
    text = "".join((form or "; {}").format(value) for form, value in fields)
    return text.replace(" mg mg", " mg").replace(" :", ":")


def _columns(rows: list[_Row]) -> Iterator[_Row]:
    """A table with a column of drugs for each action, as in "Stop | Continue", is read a cell at a time."""
    titles: list[str] = []
    for row in rows:
        cells = [cell.strip() for cell in row.text.strip("|").split("|")]
        if titles and row.is_item and row.text:
            cells = [""] * (len(titles) - len(cells)) + cells
            yield _Row("; ".join(f"{title}: {cell}" for title, cell in zip(titles, cells, strict=False) if cell))
            continue
        is_header = sum(bool(words.ACTION.fullmatch(cell)) for cell in cells) > 1
        titles = cells if is_header else []
        if not is_header:
            yield row


def _tables(rows: Iterator[_Row]) -> Iterator[_Row]:
    header: list[str] = []
    cut = _CELL_BREAKS[0]
    for row in rows:
        if header and len(cells := cut.split(row.text.strip("|"))) > 1:
            forms = header if len(cells) == len(header) or cut is not _CELL_BREAKS[2] else []
            fields = [(forms[at] if at < len(forms) else ": {}", cell) for at, cell in enumerate(cells)]
            yield _Row(_sentence(fields).lstrip(";: "), row.indent, is_item=True)
            continue
        header = []
        for cut in () if words.DRUG.search(row.text) or ":" in row.text else _CELL_BREAKS:
            forms = [_form_of(cell) for cell in cut.split(row.text.strip("|"))]
            if len(forms) > 1 and 2 * sum(map(bool, forms)) >= len(forms):
                header = forms
                break
        if not header:
            yield _Row(row.text.strip("| "), row.indent, row.is_item, row.rank)


def _records(rows: Iterator[_Row]) -> list[_Row]:
    """Fields on lines of their own join into one sentence, or join the line that names their drug."""
    done: list[_Row] = []
    fields: list[tuple[str, str]] = []
    first = _Row("")
    for row in (*rows, _Row("")):
        found = [_field(part) for part in _NEXT_FIELD.split(row.text)]
        new = [each for each in found if each] if all(found) else []
        starts_anew = new and fields and new[0][0] != " {}" and new[0][0] in (fields[0][0], _DRUG_FIELD)
        is_second_drug = new and any(form == new[0][0] for form, _ in fields)
        if fields and (not new or (starts_anew and is_second_drug)):
            text = _sentence(fields)
            has_subject = any(form in (_DRUG_FIELD, ": {}") and words.DRUG.search(value) for form, value in fields)
            if done and words.DRUG.search(done[-1].text) and not has_subject and "referred" not in text:
                done[-1].text = done[-1].text.rstrip(".:") + text
            else:
                done.append(_Row(text.lstrip(";: ") + ".", first.indent, is_item=True))
            fields = []
        if new:
            first, fields = first if fields else row, fields + new
        elif row.text:
            done.append(row)
    return done
