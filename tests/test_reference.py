"""Every public name has a full numpydoc docstring, and a place in the manual's reference."""

import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

import gensim_labels
from gensim_labels.readers import Corpus

REFERENCE = Path(__file__).parents[1] / "docs" / "reference"
SECTION = re.compile(r"^(\w[\w ]*)\n-{3,}\n", re.MULTILINE)
TOP_NAMES = [name for name in gensim_labels.__all__ if name != "__version__"]
MODULES = [name for name in dir(gensim_labels) if name not in gensim_labels.__all__]


def is_ours(thing):
    return getattr(thing, "__module__", "").startswith("gensim_labels")


def public_things():
    """Return each public class, function, method and property once, with its name."""
    found = {getattr(gensim_labels, name): name for name in TOP_NAMES} | {Corpus: "Corpus"}
    for module in (import_module(f"gensim_labels.{name}") for name in MODULES):
        for name in module.__all__:
            found.setdefault(getattr(module, name), f"{module.__name__.partition('.')[2]}.{name}")
    for owner in [thing for thing in found if inspect.isclass(thing)]:
        for name, member in inspect.getmembers_static(owner):
            function = getattr(member, "__func__", member)
            code = member.fget if isinstance(member, property) else function
            if not name.startswith("_") and inspect.isfunction(code) and is_ours(code):
                found.setdefault(function, f"{found[owner]}.{name}")
    return found


def sections(docstring):
    _, *parts = SECTION.split(docstring)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def parameters(thing):
    """Return the names that a caller can pass. `**options` need not be listed."""
    is_inherited = inspect.isclass(thing) and "__init__" not in vars(thing)
    if is_inherited or thing is Corpus:  # only read_corpus makes one
        return []
    kinds = inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD
    named = [x.name for x in inspect.signature(thing).parameters.values() if x.kind not in kinds]
    return [name for name in named if name not in ("self", "cls") and not name.startswith("_")]


def gaps(thing):
    """Yield what a docstring lacks."""
    if not thing.__doc__:
        yield "a docstring"
        return
    returned = None if isinstance(thing, type | property) else thing.__annotations__.get("return")
    if isinstance(thing, property) or "NoReturn" in str(returned):  # a method of gensim's, refused
        return
    found = sections(inspect.cleandoc(thing.__doc__))
    if ">>>" not in found.get("Examples", ""):
        yield "an example"
    if returned not in (None, "None") and not found.keys() & {"Returns", "Yields"}:
        yield "Returns"
    described = "".join(found.get(x, "") for x in ("Parameters", "Other Parameters", "Attributes"))
    heads = " ".join(re.findall(r"^(\S[^:\n]*)", described, re.MULTILINE))
    for name in parameters(thing):
        if name not in re.findall(r"\w+", heads):
            yield f"the parameter {name}"


def test_every_public_name_has_a_full_docstring():
    lacking = {name: list(gaps(thing)) for thing, name in public_things().items()}
    assert {name: found for name, found in lacking.items() if found} == {}


def test_a_poor_docstring_is_caught():
    def scaled(vector, factor) -> list:
        """Scale a vector.

        Parameters
        ----------
        vector : list
            Its factor does not count here.
        """

    assert list(gaps(scaled)) == ["an example", "Returns", "the parameter factor"]


@pytest.mark.parametrize("names", [TOP_NAMES, MODULES], ids=["names", "modules"])
def test_the_reference_lists_every_public_name(names):
    pages = "".join(page.read_text(encoding="utf-8") for page in REFERENCE.glob("*.md"))
    listed = set(re.findall(r"^::: gensim_labels\.(\S+)", pages, re.MULTILINE))
    of_modules = {name for module in MODULES for name in getattr(gensim_labels, module).__all__}
    assert set(names) - listed - of_modules == set()
