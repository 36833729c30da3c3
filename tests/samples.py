"""A small invented vocabulary, and documents drawn from each label's own words."""

import json
import random
from dataclasses import asdict
from pathlib import Path

from gensim_labels import Document, Label, Taxonomy

# id: name, parents, the words of its documents
TOPICS = {
    "D0": ("Diseases", [], "illness patient symptom chronic"),
    "D1": ("Lung Diseases", ["D0"], "lung breathing chest pulmonary"),
    "D2": ("Asthma", ["D1"], "asthma wheezing inhaler airway allergy"),
    "D3": ("Pneumonia", ["D1", "D7"], "pneumonia cough sputum fever infiltrate"),
    "D4": ("Heart Diseases", ["D0"], "heart cardiac pulse artery"),
    "D5": ("Arrhythmia", ["D4"], "arrhythmia rhythm palpitation pacemaker beat"),
    "D6": ("Heart Failure", ["D4"], "failure ejection edema ventricle pump"),
    "D7": ("Infections", ["D0"], "infection bacteria virus contagious"),
    "T0": ("Therapies", [], "treatment therapy care outcome"),
    "T1": ("Diet Therapy", ["T0"], "diet food salt calories meal"),
    "T2": ("Drug Therapy", ["T0"], "drug dose tablet prescription placebo"),
    "T3": ("Surgery", ["T0"], "surgery incision operation graft suture"),
}
FILLER = ["the", "of", "and", "in", "with", "was", "study", "we", "results", "a", "group", "after"]
USUAL_THERAPY = {"D2": "T2", "D3": "T2", "D5": "T3", "D6": "T1"}


def taxonomy():
    return Taxonomy(
        Label(id, name, f"Concerns {words}.", parents=parents)
        for id, (name, parents, words) in TOPICS.items()
    )


def documents(count=200, seed=0):
    rng = random.Random(seed)
    return [_document(rng, f"doc{seed}-{n}") for n in range(count)]


def write_corpus(path, documents):
    Path(path).write_text(
        "".join(json.dumps(asdict(x)) + "\n" for x in documents), encoding="utf-8"
    )


def _document(rng, id):
    disease = rng.choice(["D1", "D2", "D2", "D3", "D3", "D4", "D5", "D5", "D6", "D6", "D7"])
    labels = [disease]
    if rng.random() < 0.8:
        labels.append(USUAL_THERAPY.get(disease) or rng.choice(["T1", "T2", "T3"]))
    words = [w for label in labels for w in rng.choices(TOPICS[label][2].split(), k=8)]
    words += rng.choices(FILLER, k=12)
    rng.shuffle(words)
    return Document(" ".join(words[4:]), labels, id=id, title=" ".join(words[:4]))
