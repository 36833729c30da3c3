"""Find the documents for a label that training never saw, beside TF-IDF on the label's name.

    python benchmarks/aitextml_search.py [--folds 2]

Reuters' topics are hidden up to eight at a time, and then added by name alone. A story that loses
all of its topics stays in the corpus without labels. The measure is average precision.
"""

import argparse
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import yardstick
from records import documents, taxonomy
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import average_precision_score

from gensim_labels import AiTextML

HIDDEN_AT_A_TIME = 8
MIN_USES = 20  # in the training stories; with fewer, an average precision is mostly luck
MAX_USES = 1000  # leaves in the two topics that make up most of the corpus


def topic_folds(train):
    """Deal the topics out by their counts, so that each fold has common and rare ones."""
    uses = Counter(label for story in train for label in story.labels)
    topics = sorted(uses, key=lambda topic: (-uses[topic], topic))
    topics = [topic for topic in topics if MIN_USES <= uses[topic] <= MAX_USES]
    count = -(-len(topics) // HIDDEN_AT_A_TIME)
    return [topics[start::count] for start in range(count)]


def trained_without(hidden, train, topics):
    stories = [replace(x, labels=[y for y in x.labels if y not in hidden]) for x in train]
    model = AiTextML(stories, taxonomy=topics.edit(remove=hidden), workers=1)
    model.update_taxonomy(topics)
    return model


def model_scores(model, topic, train, test):
    """Score the training stories with `similar_documents`, and new ones with `predict`."""
    found = model.similar_documents(topic, topn=len(train)).set_index("id")["score"]
    rankings = model.predict(test, labels=[topic])
    return {
        "training": found.reindex([story.id for story in train]).fillna(-1e9).to_numpy(),
        "new": np.array([ranking[0][1] if ranking else -1e9 for ranking in rankings]),
    }


def first_places(model, hidden, test):
    """Tell if the first label is right, for stories with only hidden topics and with none."""
    outcomes = {"only hidden topics": [], "no hidden topic": []}
    for story, ranking in zip(test, model.predict(test, topn=1), strict=True):
        is_right = bool(ranking) and ranking[0][0] in story.labels
        if set(story.labels) <= set(hidden):
            outcomes["only hidden topics"].append(is_right)
        elif set(story.labels).isdisjoint(hidden):
            outcomes["no hidden topic"].append(is_right)
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--folds", type=int, help="run only the first so many")
    args = parser.parse_args()

    folder = yardstick.folder_of("reuters")
    topics = taxonomy(yardstick.read(folder / "labels.jsonl.gz"))
    records = yardstick.read(folder / "docs.jsonl.gz")
    train, test = (documents(x for x in records if x["split"] == s) for s in ("train", "test"))
    stories = {"training": train, "new": test}
    vectorizer = TfidfVectorizer(sublinear_tf=True).fit(story.full_text for story in train)
    weights = {part: vectorizer.transform(x.full_text for x in stories[part]) for part in stories}

    rows, firsts = {}, defaultdict(list)
    for hidden in topic_folds(train)[: args.folds]:
        model = trained_without(hidden, train, topics)
        for kind, outcomes in first_places(model, hidden, test).items():
            firsts[kind] += outcomes
        for topic in hidden:
            name = vectorizer.transform([topics[topic].name]).toarray().ravel()
            ours = model_scores(model, topic, train, test)
            row = rows[topic] = {}
            for part in stories:
                relevant = [topic in story.labels for story in stories[part]]
                row[part, "AiTextML"] = average_precision_score(relevant, ours[part])
                row[part, "TF-IDF"] = average_precision_score(relevant, weights[part] @ name)
    table = pd.DataFrame(rows).T
    print(table.round(2).to_string())
    print(f"\nmean average precision over {len(table)} topics\n{table.mean().round(3).to_string()}")
    for part in stories:
        wins = (table[part, "AiTextML"] > table[part, "TF-IDF"]).sum()
        print(f"{part} stories: AiTextML is ahead on {wins} topics")
    for kind, outcomes in firsts.items():
        print(f"P@1 on {len(outcomes):,} new stories with {kind}: {np.mean(outcomes):.3f}")


if __name__ == "__main__":
    main()
