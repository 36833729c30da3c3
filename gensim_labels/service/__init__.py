"""Serve saved models through a web page and Annif's REST API. It needs the `serve` extra."""

from gensim_labels.errors import require as _require

for _module in "fastapi", "prometheus_client", "python_multipart", "uvicorn":
    _require(_module, "serve")

from gensim_labels.service._app import create_app  # noqa: E402

# The command uses these too. They are no part of the public API.
from gensim_labels.service._monitoring import access_log as access_log  # noqa: E402
from gensim_labels.service._server import reload_on_hangup as reload_on_hangup  # noqa: E402
from gensim_labels.service._server import serve as serve  # noqa: E402

__all__ = ["create_app"]
