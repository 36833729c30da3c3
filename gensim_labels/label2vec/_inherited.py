"""The methods of Word2Vec that make no sense for Label2Vec."""

from collections.abc import Callable
from typing import Any, NoReturn


def _refused(name: str, reason: str) -> Callable[..., NoReturn]:
    def method(self: object, *args: Any, **options: Any) -> NoReturn:
        raise NotImplementedError(f"Label2Vec does not offer {name}: {reason}")

    method.__name__, method.__doc__ = name, f"Not offered: {reason}."
    return method


_ONE_STEP = "build_vocab does this along with the other steps"


class Refusals:
    """List this before Word2Vec among the bases."""

    scan_vocab = _refused("scan_vocab", _ONE_STEP)
    prepare_vocab = _refused("prepare_vocab", _ONE_STEP)
    prepare_weights = _refused("prepare_weights", _ONE_STEP)
    init_weights = _refused("init_weights", _ONE_STEP)
    update_weights = _refused("update_weights", "use build_vocab(corpus, update=True)")
    create_binary_tree = _refused(
        "create_binary_tree", "the weights belong to the tree that build_vocab made"
    )
    build_vocab_from_freq = _refused(
        "build_vocab_from_freq", "its labels come from a taxonomy or a corpus; use build_vocab"
    )
    reset_from = _refused("reset_from", "to share labels, pass taxonomy=other.taxonomy")
    add_null_word = _refused("add_null_word", "label sets need no padding")
    make_cum_table = _refused("make_cum_table", "it uses no negative sampling")
    seeded_vector = _refused("seeded_vector", "its first vectors come from the seed option")
    init_sims = _refused("init_sims", "gensim has retired it; use wv.get_normed_vectors()")
