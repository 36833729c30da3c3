"""Do thresholds give the precision that was asked for?

python benchmarks/tagger_thresholds.py [branch] [shift]
"""

import random
import sys
import warnings
from dataclasses import replace
from statistics import fmean

import records
import yardstick

from gensim_labels import InputError, Tagger, Taxonomy, evaluate

ASKED, CONFIDENCE = 0.8, 0.95
DRAWS, DRAWN = 20, 500
MOST_TRAINING, MOST_LATER = 8000, 3000


def precision_and_recall(rankings, documents, threshold):
    pairs = zip(rankings, documents, strict=True)
    right = [id in x.labels for ranking, x in pairs for id, score in ranking if score >= threshold]
    return sum(right) / max(len(right), 1), sum(right) / sum(len(x.labels) for x in documents)


def branch():
    """Cut the vocabulary to a branch that fits a quarter of the documents."""
    task = yardstick.load("biotools")
    whole = records.taxonomy(task.labels)
    kept = whole.branch("Omics")
    taxonomy = Taxonomy(
        replace(whole[id], parents=kept & set(whole[id].parents)) for id in sorted(kept)
    )
    train, test = (
        [replace(x, labels=kept.intersection(x.labels)) for x in records.documents(part)]
        for part in (task.train, task.test)
    )
    print(f"{len(kept)} labels fit {fmean(bool(x.labels) for x in test):.0%} of the documents")
    print(f"| unlabelled | precision, {ASKED} asked | recall | micro F1 |\n|---|---|---|---|")
    for unlabelled in ("skip", "negative"):
        model = Tagger(train, taxonomy=taxonomy, unlabelled=unlabelled)
        threshold = model.threshold_for(precision=ASKED)
        precision, recall = precision_and_recall(model.predict(test), test, threshold)
        table = evaluate(model, test, threshold=model.threshold_for(), unlabelled="negative")
        f1 = table.loc["all", "micro_F1"]
        print(f"| {unlabelled} | {precision:.3f} | {recall:.3f} | {f1:.3f} |")


def shift():
    """Train on the earlier years, calibrate on a draw from the later ones, test on the rest."""
    folder = yardstick.DATA / "pubmed"
    taxonomy = records.taxonomy(yardstick.read(folder / "labels.jsonl.gz"))
    dated = [x for x in yardstick.read(folder / "docs.jsonl.gz") if x.get("year")]
    rng = random.Random(0)
    train = records.documents(rng.sample([x for x in dated if x["year"] < 2005], MOST_TRAINING))
    later = records.documents(rng.sample([x for x in dated if x["year"] >= 2005], MOST_LATER))
    model = Tagger(train, taxonomy=taxonomy)
    rankings = model.predict(later, topn=30)
    found = {
        "as trained": [precision_and_recall(rankings, later, model.threshold_for(precision=ASKED))]
    }
    for draw in range(DRAWS):
        drawn = set(random.Random(draw).sample(range(len(later)), DRAWN))
        rest = [n for n in range(len(later)) if n not in drawn]
        model.calibrate(later[n] for n in sorted(drawn))
        scaled = model.predict([later[n] for n in rest], topn=30)
        for name, confidence in ("calibrated", None), (f"and confidence={CONFIDENCE}", CONFIDENCE):
            try:
                threshold = model.threshold_for(precision=ASKED, confidence=confidence)
            except InputError:
                threshold = 2  # counts as a broken promise
            result = precision_and_recall(scaled, [later[n] for n in rest], threshold)
            found.setdefault(name, []).append(result)
    print(f"| threshold | reaches {ASKED} | mean precision | lowest | mean recall |")
    print("|---|---|---|---|---|")
    for name, results in found.items():
        precisions, recalls = zip(*results, strict=True)
        print(
            f"| {name} | {sum(x >= ASKED for x in precisions)} of {len(results)} "
            f"| {fmean(precisions):.3f} | {min(precisions):.3f} | {fmean(recalls):.3f} |"
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or ["branch", "shift"]:
        {"branch": branch, "shift": shift}[name]()
