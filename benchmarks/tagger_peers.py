"""Train and time one peer of Tagger on TF-IDF of the raw text, with one thread.

tagger_speed.py runs this in a process of its own. It imports nothing of gensim_labels, because
PECOS needs an environment with an older NumPy.
"""

import json
import resource
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import yardstick


def load(corpus):
    """Load a task. "pubmed:300" keeps only the 300 commonest labels."""
    name, _, keep = corpus.partition(":")
    task = yardstick.load(name)
    if not keep:
        return task
    uses = Counter(label for doc in task.train for label in doc["labels"])
    kept = {label for label, _ in uses.most_common(int(keep))}

    def cut(docs):
        docs = [{**doc, "labels": [x for x in doc["labels"] if x in kept]} for doc in docs]
        return [doc for doc in docs if doc["labels"]]

    labels = [x for x in task.labels if x["id"] in kept]
    labels = [{**x, "parents": [p for p in x["parents"] if p in kept]} for x in labels]
    return replace(
        task,
        labels=labels,
        old_labels=labels,
        new=set(),
        train=cut(task.train),
        test=cut(task.test),
    )


def omikuji(features, labels, folder):
    import omikuji

    data = folder.parent / "train.txt"
    with data.open("w") as file:
        print(*features.shape, labels.shape[1], file=file)
        for x, y in zip(features, labels, strict=True):
            pairs = (f"{term}:{value:.5f}" for term, value in zip(x.indices, x.data, strict=True))
            print(",".join(map(str, y.indices)), " ".join(pairs), file=file)
    model = omikuji.Model.train_on_data(str(data), n_threads=1)
    model.init_prediction_thread_pool(1)

    def predict(rows):
        pairs = (zip(x.indices.tolist(), x.data.tolist(), strict=True) for x in rows)
        return [model.predict(list(one), top_k=100) for one in pairs]

    return predict, lambda: model.save(str(folder))


def pecos(features, labels, folder):
    from pecos.xmc import Indexer, LabelEmbeddingFactory
    from pecos.xmc.xlinear.model import XLinearModel

    embedded = LabelEmbeddingFactory.create(labels, features, method="pifa", threads=1)
    trained = XLinearModel.train(features, labels, C=Indexer.gen(embedded, threads=1), threads=1)
    trained.save(str(folder))
    model = XLinearModel.load(str(folder), is_predict_only=True)  # its fast path

    def predict(rows):
        found = model.predict(rows, only_topk=100, threads=1)
        return [sorted(zip(x.indices, x.data, strict=True), key=lambda p: -p[1]) for x in found]

    return predict, lambda: None


def main(peer, corpus):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import MultiLabelBinarizer

    task = load(corpus)
    train, test = ([f"{d['title']} {d['text']}" for d in docs] for docs in (task.train, task.test))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model")
        start = time.process_time()
        words = TfidfVectorizer(min_df=2, sublinear_tf=True, dtype=np.float32)
        ids = MultiLabelBinarizer(sparse_output=True)
        labels = ids.fit_transform(doc["labels"] for doc in task.train).astype(np.float32)
        features = words.fit_transform(train).sorted_indices()
        predict, save = {"omikuji": omikuji, "pecos": pecos}[peer](features, labels, folder)
        trained = time.process_time()
        found = predict(words.transform(test).sorted_indices())
        done = time.process_time()
        save()
        size = sum(file.stat().st_size for file in folder.rglob("*"))
    rankings = [[(ids.classes_[row], float(score)) for row, score in one] for one in found]
    result = {
        "train CPU s": trained - start,
        "documents per CPU s": len(test) / (done - trained),
        "file MB": size / 1e6,
        "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
    }
    print("\n" + json.dumps(result | yardstick.score(task, rankings)))


if __name__ == "__main__":
    main(*sys.argv[1:])
