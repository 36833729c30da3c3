"""Serve models through Annif's REST API."""

import argparse
import os
import socket
from pathlib import Path

from gensim_labels._utils import checks
from gensim_labels.cli import _options
from gensim_labels.cli._messages import note
from gensim_labels.errors import InputError, require

_TOKEN_VARIABLE = "GENSIM_LABELS_TOKEN"
_MAX_CONNECTIONS = 512  # bounds the memory; uvicorn answers 503 beyond it


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", metavar="MODEL", help="its stem is the project's id")
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=5000, help="default: 5000; 0 for any free one")
    parser.add_argument(
        "--token-file",
        type=Path,
        metavar="FILE",
        help=f"switch learn on for requests with this file's token; or set {_TOKEN_VARIABLE}",
    )
    parser.add_argument("--max-bytes", type=int, metavar="N", help="of a request; default: 20 MB")
    parser.add_argument(
        "--allow-origin",
        action="append",
        dest="allow_origins",
        metavar="URL",
        help="let this site's pages call the service, or with '*' any; may be repeated",
    )
    _options.add_encoder(parser)
    _options.add_workers(parser)


def run(args: argparse.Namespace) -> None:
    uvicorn = require("uvicorn", "serve")
    from gensim_labels.service import create_app

    token = _token(args.token_file)
    options = _options.given(args, ["max_bytes", "allow_origins", "encoder", "workers"])
    with _bound(args.host, args.port) as listener:  # a port in use shows before the long load
        app = create_app(args.models, token=token, **options)
        config = uvicorn.Config(
            app,
            log_level="info" if args.verbose else "warning",
            access_log=args.verbose,
            limit_concurrency=_MAX_CONNECTIONS,
        )
        host = f"[{args.host}]" if ":" in args.host else args.host
        note(
            args,
            f"Serving {', '.join(app.state.projects)} at http://{host}:{listener.getsockname()[1]}"
            f"/v1/ with learn switched {'on' if token else 'off'}",
        )
        uvicorn.Server(config).run([listener])


def _token(path: Path | None) -> str | None:
    """A token on the command line would show in every user's list of processes."""
    if path is None:
        return os.environ.get(_TOKEN_VARIABLE) or None
    return path.read_text(encoding="utf-8-sig", errors="replace")


def _bound(host: str, port: int) -> socket.socket:
    address = host, checks.integer("--port", port, 0, 65535)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}") from None
    # Connections inherit this. Without it, a reply's body waits 40 ms behind its header.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
