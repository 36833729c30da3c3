"""A page in which to search and walk through a model's labels."""

from html import escape
from typing import Any

import numpy as np

from gensim_labels._base.model import label_count_array
from gensim_labels._base.queries import Within, branch_mask, snapshot_with_vectors
from gensim_labels._page.exploration import Exploration, most_used
from gensim_labels._page.single_file import single_file
from gensim_labels._utils import checks
from gensim_labels._utils.files import PathLike, replacing
from gensim_labels.errors import warn

_HEIGHT = 720  # pixels, in a notebook


class Explorer:
    """The page that `explorer` makes. A notebook shows it inline.

    Parameters
    ----------
    html : str
        The whole page, which is kept as the attribute `html`.

    Examples
    --------
    >>> from gensim_labels import Label2Vec
    >>> explorer(Label2Vec([["tea", "cup"], ["coffee", "cup"]])).html[:15]
    '<!doctype html>'
    """

    def __init__(self, html: str) -> None:
        self.html = html

    def save(self, path: PathLike) -> None:
        """Write the page as one file, which needs no server or network.

        Parameters
        ----------
        path : str or Path

        Examples
        --------
        >>> from gensim_labels import Label2Vec
        >>> explorer(Label2Vec([["tea", "cup"], ["coffee", "cup"]])).save("map.html")
        """
        with replacing(path) as scratch:
            scratch.write_bytes(self.html.encode(errors="replace"))

    def __repr__(self) -> str:
        return f"Explorer<{len(self.html) / 1e6:.1f} MB of HTML>"

    def _repr_html_(self) -> str:
        # The sandbox keeps the page away from the notebook. IPython warns of a bare iframe.
        source = escape(self.html, quote=False).replace('"', "&quot;")
        return (
            f'<div><iframe title="Explore the labels" sandbox="allow-scripts" srcdoc="{source}" '
            f'style="width:100%;height:{_HEIGHT}px;border:1px solid #8884"></iframe></div>'
        )


def explorer(
    model: Any, *, within: Within = None, topn: int = 30_000, title: str = "Labels"
) -> Explorer:
    """Make a page with a search, the hierarchy, each label's neighbours, analogies and a map.

    It is the Explore view of `gensim-labels serve`. It holds the labels, their counts and their
    vectors, and nothing of any document.

    Parameters
    ----------
    model : Label2Vec, AiTextML or Tagger
    within : str or list of str, optional
        Keep to these branches; see `Taxonomy.branch`.
    topn : int
        The most labels to hold, beside their ancestors. Of more, the most used are kept, with a
        warning. The service has no such limit.
    title : str
        The page's heading.

    Returns
    -------
    Explorer
        Show it in a notebook, or `save` it.

    Examples
    --------
    >>> from gensim_labels import Label2Vec
    >>> model = Label2Vec([["tea", "cup"], ["coffee", "cup"]])
    >>> explorer(model, title="Drinks").save("drinks.html")
    """
    model = snapshot_with_vectors(model)
    topn, title = checks.integer("topn", topn), checks.optional_text("title", title)
    wanted = np.flatnonzero(branch_mask(model.taxonomy, within))
    kept = most_used(label_count_array(model), wanted, topn)
    rows = np.array(sorted(set(kept.tolist()).union(*map(model.taxonomy.index.above, kept))))
    left_out = len(np.setdiff1d(wanted, rows))
    if left_out:
        warn(
            f"The page leaves out the {left_out:,} least used of {len(wanted):,} labels. Choose "
            "branches with within=, or raise topn=.",
            option="topn",
        )
    return Explorer(single_file(Exploration(model, mapped=rows), rows, title))
