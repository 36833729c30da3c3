"""What `inspect` says of a review, or of a table of suggestions."""

from collections.abc import Sequence

from gensim_labels.errors import InputError


def are_reviews(formats: dict[str, str]) -> bool:
    from gensim_labels.readers import find_sheets

    are_tables = set(formats.values()) <= {"csv", "xlsx"}
    if not are_tables or not find_sheets(next(iter(formats)), lambda header: "document" in header):
        return False
    from gensim_labels.review import is_review  # this import takes a second

    return all(map(is_review, formats))


def lines(paths: Sequence[str]) -> list[str]:
    from gensim_labels.review import joined, listed_vocabulary, read_table, suggests_only

    lists = list(filter(suggests_only, paths))
    found = [f"{path}: suggested labels, without a column for decisions" for path in lists]
    tables = [read_table(path) for path in paths if path not in lists]
    for table in tables:
        found.append(f"{table.path}: a review")
        found += [f"{name}: {count:,}" for name, count in table.counts().items()]
    if not tables:
        return found
    try:
        decisions = joined(tables, listed_vocabulary(tables))
    except InputError as error:
        return [*found, f"problems: {error}"]
    if len(tables) > 1:
        found.append(f"documents with decisions, in all reviews together: {len(decisions):,}")
    return [*found, "problems: 0"]
