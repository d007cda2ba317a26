"""Rows of CSV and TSV files. Every cell stays text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from unearned._core.errors import InputError
from unearned._store import limits
from unearned._store.text_file import bounded_lines, open_text

_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"?')


def read_csv(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    records = _records(path)
    header_place, header = next(records, ("", []))
    names = _column_names(header, header_place)
    width = len(names)
    for place, cells in records:
        if len(cells) != width and (len(cells) < width or "".join(cells[width:]).strip()):
            raise _ragged(cells, place, names, header_place)
        if cells == header:
            raise InputError("the header is repeated here", "delete this line", place)
        yield place, dict(zip(names, cells, strict=False))


def _records(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The cells of every record that is not empty, with the place where the record starts."""
    # The limit belongs to the whole process, so a caller's higher one is left as it is.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_ROW_CHARACTERS))
    name = str(path)
    with open_text(path) as file:
        lines = bounded_lines(file, path)
        delimiter = None
        skipped = 0
        for first in lines:
            if hint := _EXCEL_HINT.fullmatch(first):
                delimiter = hint[1] if hint[1] != '"' else None
            elif first.strip(',;" \t\n'):
                break
            skipped += 1
        else:
            return
        delimiter = delimiter or _delimiter(first, path)
        top = [first, *islice(lines, 20)]
        spaced = _is_spaced(top, delimiter)
        reader = csv.reader(chain(top, lines), delimiter=delimiter, skipinitialspace=spaced, strict=True)
        line = skipped + 1
        try:
            for cells in reader:
                if "".join(cells).strip():
                    yield f"{name}:{line}", cells
                line = skipped + reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                raise limits.row_too_big(f"{name}:{line}") from None
            raise InputError(
                f"a quoted cell in this row is not closed properly ({error})",
                'put the whole cell in double quotes, and write each quote inside it as ""',
                f"{name}:{line}",
            ) from None


def _delimiter(header_line: str, path: Path) -> str:
    # Only the header is asked: prompts are full of commas and semicolons, which mislead csv.Sniffer.
    usual_first = "\t,;" if path.suffix.lower() == ".tsv" else ",;\t"
    return max(usual_first, key=_QUOTED.sub("", header_line).count)


def _is_spaced(top_lines: list[str], delimiter: str) -> bool:
    """Whether the file was typed as `a, b, c`. Otherwise a leading space is part of its cell."""
    bare = _QUOTED.sub('"', "".join(top_lines))
    # The space is often left out before a quote, and trimmed before an empty last cell.
    header, _, body = bare.replace(delimiter + '"', '"').replace(delimiter + "\n", "\n").partition("\n")
    return all(part.count(delimiter) == part.count(delimiter + " ") > 0 for part in (header, body))


def _column_names(header: list[str], place: str) -> list[str]:
    names = [cell.strip() for cell in header]
    while names and not names[-1]:
        names.pop()
    names = [name or f"Unnamed: {position}" for position, name in enumerate(names)]  # as pandas names them
    for name, times in Counter(names).items():
        if times > 1:
            raise InputError(
                f"the header has {times} columns named {name[:80]!r}",
                "give each column its own name, in the first row",
                place,
            )
    return names


def _ragged(cells: list[str], place: str, names: list[str], header_place: str) -> InputError:
    problem = f"this row has {len(cells)} cell{'s' * (len(cells) != 1)}, but the header has {len(names)}"
    if len(cells) < len(names):
        return InputError(
            problem, "give the row a cell for every column, even an empty one, or delete it if it is a note", place
        )
    return InputError(
        f"{problem}: {', '.join(names)[:80]!r}",
        f"if {header_place} is a title above the header, delete it; "
        "otherwise name every column, and put quotes around cells that hold the separator",
        place,
    )
