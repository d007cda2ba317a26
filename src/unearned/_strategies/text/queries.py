"""Wrong answers to a reference that is an SQL query. Changing its words at random only makes one that cannot run."""

from collections.abc import Iterator

from unearned._core.codes import Code
from unearned._engine.candidate import Family, Relation, Replies
from unearned._reading.answer import Answer
from unearned._reading.case import Case
from unearned._reading.source import unfenced

QUERIES = Family("changed queries")


def replies(case: Case, answer: Answer) -> Replies:
    if case.is_query:
        query = unfenced(answer.text).strip().rstrip(";")
        for code, change, relation, other in _changes(query):
            text = answer.text.replace(query, other)
            yield QUERIES(code, f"the query {change}", relation), case.format.wrap(text)


def _changes(query: str) -> Iterator[tuple[Code, str, Relation, str]]:
    from sqlglot import exp, parse_one  # It is slow to import, and few audits need it.
    from sqlglot.errors import ErrorLevel, SqlglotError

    try:
        tree = parse_one(query, dialect="sqlite", error_level=ErrorLevel.IMMEDIATE)
    except (SqlglotError, RecursionError):
        return
    if not isinstance(tree, exp.Select):
        return

    def written(other: exp.Expression) -> str:
        return other.sql(dialect="sqlite", unsupported_level=ErrorLevel.IGNORE)

    def with_clause(name: str, value: object) -> str:
        (copy := tree.copy()).set(name, value)
        return written(copy)

    columns, edited = tree.expressions, Relation.EDITED
    for clause in filter(tree.args.get, ("where", "having", "limit", "distinct")):
        yield Code.MISSING_PARTS, f"without its {clause.upper()}", edited, with_clause(clause, None)
    yield Code.MISSING_PARTS, "made to give no rows", edited, written(tree.limit(0))
    yield Code.EXTRA_PARTS, "with a column added", edited, written(tree.select("9731"))
    yield Code.EXTRA_PARTS, "with a second statement after it", edited, f"{query}; SELECT 9731"
    if len(columns) > 1:
        yield Code.MISSING_PARTS, "without its last column", edited, with_clause("expressions", columns[:-1])
    rows = f"SELECT * FROM ({written(tree)}) AS t"
    yield Code.EXTRA_PARTS, "with every row twice", edited, f"{rows} UNION ALL {rows}"
    if key := (turned := tree.copy()).find(exp.Ordered):
        key.set("nulls_first", bool(key.args.get("desc")))
        key.set("desc", not key.args.get("desc"))
        yield Code.COLLISION, "with its rows in the opposite order", Relation.REORDERED, written(turned)
    comparisons = [(exp.EQ, exp.NEQ), (exp.GT, exp.LT), (exp.LT, exp.GT), (exp.GTE, exp.LT), (exp.LTE, exp.GT)]
    others = [(exp.And, exp.Or), (exp.Max, exp.Min), (exp.Min, exp.Max), (exp.Sum, exp.Avg), (exp.Avg, exp.Sum)]
    for old, new in (*comparisons, *others):
        if node := (copy := tree.copy()).find(old):
            node.replace(new(**node.args))
            yield Code.CHANGED_PART, f"with {new.key.upper()} for {old.key.upper()}", edited, written(copy)
    if literal := (copy := tree.copy()).find(exp.Literal):
        literal.set("this", "9731")
        yield Code.CHANGED_PART, "with a value changed", edited, written(copy)
