"""Serve saved models through Annif's REST API. It needs the `serve` extra."""

from gensim_labels.errors import require as _require

_require("fastapi", "serve")

from gensim_labels.service._app import create_app  # noqa: E402

__all__ = ["create_app"]
