"""Real servers on 127.0.0.1, for the tests of the service and its page."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import samples
from contract import build

from gensim_labels import Taxonomy
from gensim_labels.service import create_app
from gensim_labels.service._server import new_server

TOKEN = "open-sesame"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
TAXONOMY = Taxonomy(
    [
        replace(x, names={"sv": f"{x.name} på svenska"}, notations=[x.id.lower()])
        for x in samples.taxonomy()
    ],
    languages=["en", "sv"],
)


@cache
def bilingual_tagger():
    return build("Tagger", taxonomy=TAXONOMY)


@contextmanager
def serving(models, port=0, **options):
    """Serve from a thread of this process."""
    app = create_app(models, workers=1, **options)
    server = new_server(app, log_config=None)
    with socket.create_server(("127.0.0.1", port)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1/"
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def serving_by_command(*arguments):
    command = [sys.executable, "-m", "gensim_labels", "serve", "--port", "0", *map(str, arguments)]
    environment = {
        name: value for name, value in os.environ.items() if name != "GENSIM_LABELS_TOKEN"
    }
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            line = process.stderr.readline()
            address = re.search(r"http://127\.0\.0\.1:\d+/v1/", line)
            assert address, line + process.stderr.read()
            yield address[0], process
        finally:
            process.kill()
