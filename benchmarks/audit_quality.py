"""Plant faults in real data, and measure how many of them each audit finds.

    python benchmarks/audit_quality.py parents misplaced --corpus pubmed

The first tasks are those of curation_yardstick.py, and the others plant faults of other kinds.
With --baselines, `parents` and `duplicates` also show what the package's models find by themselves.
"""

import argparse
import random
import resource
import time
import warnings
from collections import Counter, defaultdict
from dataclasses import replace

import curation_yardstick as yardstick
import numpy as np
import records
from curation_yardstick import Planted
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors

from gensim_labels import DataWarning, Document, Label2Vec, Tagger, Taxonomy, audit, tokenize


def parents(args, options):
    task = yardstick.placement(args.corpus, args.seed)
    taxonomy, new = records.taxonomy(task.labels), records.taxonomy(task.new)
    found = audit.suggest_parents(taxonomy, new, **options)
    figures = task.score(found.groupby("label").parent.apply(list).to_dict())
    if args.baselines:
        figures["Tagger"] = task.score(parents_by_tagger(taxonomy, new, options))
    return figures


def parents_by_tagger(taxonomy, new, options):
    """Train a Tagger on each label's text with its parents as labels, and tag the new labels."""

    def document(label):
        text = " ".join([label.description, *label.synonyms])
        return Document(text, label.parents, title=label.name)

    # With the hierarchy it would only learn that a text's title names a child of the right label.
    flat = Taxonomy(replace(label, parents=()) for label in taxonomy)
    tagger = Tagger([document(x) for x in taxonomy if x.parents], taxonomy=flat, **options)
    rankings = tagger.predict([document(label) for label in new], topn=5)
    return {x.id: [id for id, _ in ranking] for x, ranking in zip(new, rankings, strict=True)}


def misplaced(args, options):
    task = yardstick.misplaced(args.corpus, args.seed)
    found = audit.misplaced(records.taxonomy(task.labels), corpus_of(task, args), **options)
    return {"planted": len(task.faults), "found": task.score(pairs(found, "label", "parent"))}


def catalogue(args, options):
    wrong, missing = yardstick.catalogue(args.corpus, args.seed)
    return score_catalogue(wrong, missing, args, options)


def siblings(args, options):
    """A twentieth of the records have a label swapped for a sibling, and as many lose any one."""
    labels, docs = yardstick.load(args.corpus)
    rng = random.Random(args.seed)
    docs = rng.sample(docs, min(12_000, len(docs)))
    uses = Counter(label for doc in docs for label in doc["labels"])
    parents, children = {x["id"]: x["parents"] for x in labels}, defaultdict(list)
    for label in uses:
        for parent in parents[label]:
            children[parent].append(label)
    wrong, missing = set(), set()
    for doc in (doc for doc in docs if doc["labels"]):
        draw, own, victim = rng.random(), set(doc["labels"]), rng.choice(doc["labels"])
        others = sorted({x for parent in parents[victim] for x in children[parent]} - own)
        if draw < 0.05 and others:
            sibling = rng.choice(others)
            own ^= {victim, sibling}
            wrong.add((doc["id"], sibling))
            missing.add((doc["id"], victim))
        elif draw > 0.95 and len(own) > 1:
            own.remove(victim)
            missing.add((doc["id"], victim))
        doc["labels"] = sorted(own)
    tasks = Planted(labels, docs, wrong), Planted(labels, docs, missing)
    return score_catalogue(*tasks, args, options)


def score_catalogue(wrong, missing, args, options):
    taxonomy, documents = records.taxonomy(wrong.labels), records.documents(wrong.docs)
    started = time.process_time()
    report = audit.catalogue(documents, taxonomy, **options)
    seconds = time.process_time() - started
    figures = {
        "planted wrong": len(wrong.faults),
        "wrong": wrong.score(pairs(report.wrong, "document", "label")),
        "planted missing": len(missing.faults),
        "missing": missing.score(pairs(report.missing, "document", "label")),
    }
    if args.fits:
        started = time.process_time()
        Tagger(documents, taxonomy=taxonomy, **options)
        figures["Tagger fits"] = round(seconds / (time.process_time() - started), 1)
    return figures


def split_labels(corpus, seed):
    """Some used leaves give a synonym, and half of their documents, to a new label.

    It has no description. Half of the new labels get the same parents, and the others a parent's
    sibling. Synonyms with the same words in another order are removed, as they would give it away.
    """
    labels, docs = yardstick.load(corpus)
    rng, by_id = random.Random(seed), {x["id"]: x for x in labels}
    uses, uncles = Counter(y for doc in docs for y in doc["labels"]), defaultdict(list)
    for inner in sorted({p for x in labels for p in x["parents"]}):
        for parent in by_id[inner]["parents"]:
            uncles[parent].append(inner)

    def words(name):
        return sorted(word.removesuffix("s") for word in tokenize(name))

    def other_names(x):
        return [name for name in x["synonyms"] if words(name) != words(x["name"])]

    leaves = [x for x in yardstick.leaves_of(labels) if uses[x["id"]] >= 6 and other_names(x)]
    twins = {}
    for x in rng.sample(leaves, min(200, len(leaves) // 4)):
        name, parents = rng.choice(other_names(x)), x["parents"]
        x["synonyms"] = [synonym for synonym in x["synonyms"] if words(synonym) != words(name)]
        if (above := by_id[parents[0]]["parents"]) and rng.random() < 0.5:
            parents = [rng.choice(uncles[above[0]])]
        id = twins[x["id"]] = f"twin of {x['id']}"
        labels.append(dict(id=id, name=name, description="", synonyms=[], parents=parents))  # noqa: C408
    for doc in docs:
        doc["labels"] = [twins.get(y, y) if rng.random() < 0.5 else y for y in doc["labels"]]
    return Planted(labels, docs, {tuple(sorted(pair)) for pair in twins.items()})


def duplicates(args, options):
    task = split_labels(args.corpus, args.seed)
    taxonomy = records.taxonomy(task.labels)
    figures = {"planted": len(task.faults)}
    for name, corpus in {"text": None, "text and use": corpus_of(task, args)}.items():
        found = audit.near_duplicates(taxonomy, corpus, **options)
        figures[name] = task.score([tuple(sorted(x)) for x in pairs(found, "label", "other")])
    if args.baselines:
        labels = taxonomy.index.labels
        names = [" ".join([x.name, *x.synonyms]) for x in labels]
        vectors = {
            "TF-IDF": TfidfVectorizer(sublinear_tf=True, dtype=np.float32).fit_transform(names),
            "Label2Vec": Label2Vec(corpus_of(task, args), taxonomy=taxonomy, workers=1).lv.vectors,
            "Tagger": Tagger(corpus_of(task, args), taxonomy=taxonomy, **options).lv.vectors,
        }
        figures |= {name: task.score(nearest_pairs(labels, x)) for name, x in vectors.items()}
    return figures


def nearest_pairs(labels, vectors):
    """Rank pairs of labels by the cosine of their vectors, but for parent and child."""
    distances, nearest = NearestNeighbors(n_neighbors=2, metric="cosine").fit(vectors).kneighbors()
    found = {
        tuple(sorted((a.id, b.id))): distance
        for a, row, others in zip(labels, distances, nearest, strict=True)
        for distance, b in zip(row, (labels[n] for n in others), strict=True)
        if a.id not in b.parents and b.id not in a.parents
    }
    return sorted(found, key=found.get)


def drift(args, options):
    """Two models see a random half of the documents each, with different seeds.

    In the second half, some labels move: half of their uses go to the documents of another label.
    """
    labels, docs = yardstick.load(args.corpus)
    rng, taxonomy = random.Random(args.seed), records.taxonomy(labels)
    sets = [doc["labels"] for doc in rng.sample(docs, len(docs))]
    old_sets, new_sets = sets[::2], sets[1::2]
    uses = Counter(label for one in new_sets for label in one)
    used = sorted((x for x in uses if 10 <= uses[x] <= 500), key=lambda x: (uses[x], x))
    partners = {}
    for place in rng.sample(range(0, len(used) - 1, 2), min(50, len(used) // 20)):
        partners |= {used[place]: used[place + 1], used[place + 1]: used[place]}
    moved = [{partners.get(y, y) if rng.random() < 0.5 else y for y in one} for one in new_sets]

    def fit(sets, seed):
        sizes = {"vector_size": 64, "epochs": 8, "workers": 1}
        return Label2Vec(sets, taxonomy=taxonomy, solver="counts", seed=seed, **sizes)

    old, new = fit(old_sets, 1), fit(moved, 2)
    found, task = audit.drift(old, new, workers=1), Planted(labels, docs, set(partners))
    noise = audit.drift(old, fit(new_sets, 2), workers=1)
    return {
        "planted": len(partners),
        "found": task.score(found.label.tolist()),
        "median planted score": float(found.score[found.label.isin(partners)].median()),
        "median score without faults": float(noise.score.median()),
    }


def corpus_of(task, args):
    return None if args.no_corpus else records.documents(task.docs)


def pairs(table, first, second):
    return list(zip(table[first], table[second], strict=True))


TASKS = {f.__name__: f for f in (parents, misplaced, catalogue, siblings, duplicates, drift)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("tasks", nargs="+", choices=TASKS)
    parser.add_argument("--corpus", default="biotools")
    parser.add_argument("--seed", type=int, default=0, help="of the faults; tune on others than 0")
    parser.add_argument("--language", default="english")
    parser.add_argument("--encoder")
    parser.add_argument("--no-corpus", action="store_true", help="judge by the labels' text alone")
    parser.add_argument("--fits", action="store_true", help="time a catalogue against one Tagger")
    parser.add_argument("--baselines", action="store_true", help="score simpler methods too")
    args = parser.parse_args()
    warnings.simplefilter("ignore", DataWarning)
    options = {"language": args.language, "workers": 1}
    if args.encoder:
        options["encoder"] = args.encoder
    for name in args.tasks:
        started = time.process_time()
        figures = TASKS[name](args, options)
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        cost = f"{time.process_time() - started:.0f} CPU s, peak {gigabytes:.1f} GB"
        print(args.corpus, name, figures, cost, flush=True)


if __name__ == "__main__":
    main()
