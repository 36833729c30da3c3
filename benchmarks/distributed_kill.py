"""Kill one of two Dask workers in mid-job, and compare the results with an unbroken run's.

    python benchmarks/distributed_kill.py

The scheduler and the workers are separate programs, started by Dask's commands as on a cluster,
but on the loopback address. They have their own working folder, and nothing restarts a dead one.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

from dask.distributed import Client
from distributed_speed import timed, write_files
from yardstick import DATA

from gensim_labels import LabelCounts, Tagger, read_corpus, read_taxonomy
from gensim_labels.distributed import count_labels, tag_files

FILES = 12
FILE_SIZE = 1000
LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


@contextlib.contextmanager
def program(home, *arguments):
    command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, "--scheduler-file=address"]
    with subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def worker(home, name):
    return program(home, "worker", f"--name={name}", "--nthreads=1", "--no-nanny")


def with_a_kill(client, home, step, job):
    """Run `job`, and kill a worker once it has done two files of `step` and is in a third."""

    def done(dask_worker):
        log = dask_worker.state.log
        return sum(x[1:3] == ("executing", "memory") and step in x[0] for x in log)

    with worker(home, step) as victim, ThreadPoolExecutor() as pool:
        client.wait_for_workers(2)
        workers = client.scheduler_info()["workers"]
        (address,) = (address for address in workers if workers[address]["name"] == step)
        running = pool.submit(timed, job)
        while client.run(done, workers=[address])[address] < 2:
            if running.done():
                raise SystemExit(f"The job ended before the kill: {running.result()}")
            time.sleep(0.1)
        time.sleep(0.1)
        victim.kill()
        seconds, result = running.result()
    (survived,) = client.run(done).values()
    print(f"{step} {FILES} files in {seconds:.1f} s; the other worker read {survived}")
    return result


def main():
    documents = list(islice(read_corpus(DATA / "pubmed/docs.jsonl.gz"), FILES * FILE_SIZE))
    taxonomy = read_taxonomy(DATA / "pubmed/labels.jsonl.gz")
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        home = Path("home").absolute()
        home.mkdir()
        corpus = read_corpus(write_files(Path("in"), documents, FILES, FILE_SIZE))
        Tagger(documents[:1000], taxonomy=taxonomy, workers=1).save("tagger")
        with (
            program(home, "scheduler", "--port=0"),
            worker(home, "survivor"),
            Client(scheduler_file=str(home / "address"), timeout=60) as client,
        ):
            options = {"client": client, "progress": False}
            counts = with_a_kill(
                client, home, "count-", lambda: count_labels(corpus, taxonomy=taxonomy, **options)
            )
            print("the same counts:", counts == LabelCounts(corpus, taxonomy=taxonomy))
            parts = with_a_kill(
                client, home, "tag-", lambda: tag_files("tagger", corpus, "broken", **options)
            )
            print("other files:", {x.name for x in set(parts[0].parent.iterdir()) - set(parts)})
            unbroken = tag_files("tagger", corpus, "unbroken", **options)
            same = [x.read_bytes() for x in parts] == [x.read_bytes() for x in unbroken]
            print("the same tags:", same)


if __name__ == "__main__":
    main()
