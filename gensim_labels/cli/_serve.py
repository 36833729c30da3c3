"""Serve models through a web page and Annif's REST API."""

import argparse
import logging
import os
import secrets
import socket
import sys
from logging.handlers import WatchedFileHandler
from pathlib import Path

from gensim_labels._utils import checks
from gensim_labels.cli import _options
from gensim_labels.cli._messages import note
from gensim_labels.errors import InputError

_TOKEN_VARIABLE = "GENSIM_LABELS_TOKEN"
_APP_OPTIONS = ["max_bytes", "allow_origins", "allow_hosts", "reviews", "encoder", "workers"]
_ANY_ADDRESS = {"0.0.0.0": "127.0.0.1", "": "127.0.0.1", "::": "::1"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", metavar="MODEL", help="its stem is the project's id")
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=5000, help="default: 5000; 0 for any free one")
    tokens = parser.add_mutually_exclusive_group()
    tokens.add_argument(
        "--new-token",
        action="store_true",
        help="make a token for this run, and print a link to the page that has it",
    )
    tokens.add_argument(
        "--token-file",
        type=Path,
        metavar="FILE",
        help=f"allow learning and reviewing with this file's token; or set {_TOKEN_VARIABLE}",
    )
    parser.add_argument("--max-bytes", type=int, metavar="N", help="of a request; default: 20 MB")
    parser.add_argument(
        "--allow-origin",
        action="append",
        dest="allow_origins",
        metavar="URL",
        help="let this site's pages call the service, or with '*' any; may be repeated",
    )
    parser.add_argument(
        "--allow-host",
        action="append",
        dest="allow_hosts",
        metavar="NAME",
        help="a name that a proxy on this machine passes on as Host; may be repeated",
    )
    parser.add_argument(
        "--reviews", type=Path, metavar="FOLDER", help="for the batches; default: MODEL.reviews"
    )
    parser.add_argument(
        "--access-log", metavar="FILE", help="log each request there, or with - to standard error"
    )
    _options.add_encoder(parser)
    _options.add_workers(parser)


def run(args: argparse.Namespace) -> None:
    from gensim_labels import service

    token = secrets.token_urlsafe() if args.new_token else _token(args.token_file)
    if args.access_log:
        _write_log(service.access_log, args.access_log)
    with _bound(args.host, args.port) as listener:  # a port in use shows before the long load
        app = service.create_app(args.models, token=token, **_options.given(args, _APP_OPTIONS))
        service.reload_on_hangup(app)
        port = listener.getsockname()[1]
        note(
            args,
            f"Serving {', '.join(app.state.projects)} at {_address(args.host, port)}v1/ "
            f"with learn switched {'on' if token else 'off'}",
        )
        page = _address(_ANY_ADDRESS.get(args.host, args.host), port)
        if args.new_token:  # a browser sends nothing after "#" to any server or log
            print(f"Open {page}#token={token}", file=sys.stderr)
        else:
            advice = "" if token else " (to teach and review there too, start with --new-token)"
            note(args, f"Open {page}{advice}")
        service.serve(app, listener, log_level="info" if args.verbose else "warning")


def _address(host: str, port: int) -> str:
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def _write_log(log: logging.Logger, path: str) -> None:
    """A file that logrotate has moved away is begun again."""
    handler = logging.StreamHandler() if path == "-" else WatchedFileHandler(path, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%dT%H:%M:%S%z"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False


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
