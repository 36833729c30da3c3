"""The one loop over epochs, with callbacks and checkpoints."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gensim_labels._storage.checkpoint import Checkpoint
from gensim_labels._storage.fields import from_state, to_state


@dataclass(frozen=True)
class Resumable:
    """How a run is checkpointed.

    `identity` gives whatever decides the result, such as the options and the corpus's digest.
    `get_state` gives a `state_class`, which `set_state` takes back.
    """

    identity: Callable[[], object]
    state_class: type
    get_state: Callable[[], Any]
    set_state: Callable[[Any], None]


@dataclass(frozen=True)
class EpochLoop:
    """The epochs of one call of `train`. `LabelModel._training` makes it, and ends it."""

    notify: Callable[[str], None]
    callbacks: Sequence[Any]
    checkpoint_path: Path | None

    def run(
        self,
        epochs: int,
        train_epoch: Callable[[int], None],
        resumable: Resumable,
        *,
        unreported: int = 0,
    ) -> int:
        """Call `train_epoch` for each epoch that no checkpoint holds, and return their number.

        Callbacks hear nothing of the first `unreported` epochs.
        """
        checkpoint, done = None, 0
        if self.checkpoint_path is not None:
            checkpoint = Checkpoint(self.checkpoint_path, resumable.identity())
            done, state = checkpoint.restore()
            if state is not None:
                resumable.set_state(from_state(resumable.state_class, state))
        self.notify("on_train_begin")
        for epoch in range(done, epochs):
            if epoch >= unreported:
                self.notify("on_epoch_begin")
            train_epoch(epoch)
            if checkpoint is not None:
                checkpoint.save(epoch + 1, to_state(resumable.get_state()))
            if epoch >= unreported:
                self.notify("on_epoch_end")
        return epochs - done
