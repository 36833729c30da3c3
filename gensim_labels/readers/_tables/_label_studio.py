"""Label Studio's annotations: what was chosen, and how to spell it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from gensim_labels.errors import InputError, warn
from gensim_labels.readers._values import as_list


class Answer(NamedTuple):
    question: str
    path: tuple[str, ...]  # from the top of a taxonomy; a plain choice has one step


def are_annotations(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    keys = {"result", "choices", "taxonomy"}
    return bool(items) and all(isinstance(x, dict) and x.keys() & keys for x in items)


def results(value: Any) -> Iterator[dict[str, Any]]:
    """Yield what the annotators entered. Where some is ground truth, only that counts."""
    annotations = value if isinstance(value, list) else [value]
    done = [x for x in annotations if not x.get("was_cancelled") and not x.get("skipped")]
    for annotation in [x for x in done if x.get("ground_truth")] or done:
        entered = annotation.get("result", [{"value": annotation}])
        if not isinstance(entered, list) or not all(isinstance(x, dict) for x in entered):
            raise InputError("the annotations do not have Label Studio's form")
        yield from entered


def answers(value: Any) -> list[Answer]:
    found = []
    try:
        for result in results(value):
            question, entered = str(result.get("from_name", "")), result.get("value", {})
            choices = entered.get("choices") or []
            choices = choices if isinstance(choices, list) else [choices]
            for choice in [*choices, *entered.get("taxonomy", ())]:
                found.append(Answer(question, tuple(as_list(choice))))
            if "labels" in entered:
                warn("Label Studio's labels of spans were left out; only choices count")
    except (AttributeError, TypeError):
        raise InputError("the annotations do not have Label Studio's form") from None
    return [answer for answer in found if answer.path]


def long_spellings(given: Iterable[Answer]) -> dict[Answer, str]:
    """Spell the answers whose name is not enough by their path, as `read_taxonomy` does.

    Where several questions have the same path, as with "Yes", the question is its first step.
    """
    steps = {
        Answer(question, path[:end]) for question, path in given for end in range(1, len(path) + 1)
    }
    names = Counter(step.path[-1] for step in steps)
    paths = Counter(step.path for step in steps)
    return {
        step: " > ".join([step.question, *step.path] if paths[step.path] > 1 else step.path)
        for step in steps
        if names[step.path[-1]] > 1
    }
