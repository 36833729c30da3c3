"""Train AiTextML for one epoch on a streamed, synthetic corpus of a multiple of pubmed's size.

python benchmarks/aitextml_scale.py 1
python benchmarks/aitextml_scale.py 10 --mode paper
"""

import argparse
import resource
import tempfile
import time
from pathlib import Path

import yardstick
from records import synthetic, taxonomy

from gensim_labels import AiTextML


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("copies", type=int)
    parser.add_argument("--corpus", default="pubmed")
    parser.add_argument("--mode", choices=["words", "paper"], default="words")
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()

    task = yardstick.load(args.corpus)
    labels, stream = taxonomy(task.old_labels), synthetic(task.train, args.copies)
    with tempfile.TemporaryDirectory() as folder:
        mapfile = Path(folder, "dv.npy")
        model = AiTextML(
            taxonomy=labels, mode=args.mode, epochs=1, workers=args.workers, dv_mapfile=mapfile
        )
        start = time.process_time()
        model.build_vocab(stream)
        built = time.process_time()
        model.train(stream)
        done = time.process_time()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts kB
        model.save(saved := Path(folder, "model"))
        print(
            f"{model}, {model.corpus_total_words:,} tokens\n"
            f"CPU s: reading {built - start:.0f}, training {done - built:.0f}, "
            f"together {done - start:.0f}\n"
            f"MB: peak resident {peak:.0f}, mapped vectors {mapfile.stat().st_size / 1e6:.0f}, "
            f"model file {saved.stat().st_size / 1e6:.0f}"
        )


if __name__ == "__main__":
    main()
