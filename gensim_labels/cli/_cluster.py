"""Connect to the Dask scheduler that the command line names."""

import argparse
from typing import Any

from gensim_labels.errors import InputError, require

_TIMEOUT_SECONDS = 10


def client(args: argparse.Namespace) -> Any:
    """Return a Dask client, for a `with` block."""
    from gensim_labels.distributed import local_client

    if args.scheduler == "local":
        return local_client(args.workers)
    try:
        return require("distributed", "dask").Client(args.scheduler, timeout=_TIMEOUT_SECONDS)
    except ValueError as error:
        raise InputError(f"--scheduler {args.scheduler}: {error}") from error
