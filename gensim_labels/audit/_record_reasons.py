"""Say why a label seems wrong on a record, or missing from it."""

import numpy as np
from scipy.special import expit

from gensim_labels._utils.dense import best_first
from gensim_labels.audit._findings import counted, joined, names_of
from gensim_labels.audit._record_features import Cooccurrences, RecordFeatures, Versions
from gensim_labels.audit._rows import (
    entries_at,
)
from gensim_labels.corpus import Document
from gensim_labels.taxonomy import Label, LabelIndex
from gensim_labels.text import tokenize


def why_wrong(features: RecordFeatures, versions: Versions) -> list[str]:
    """Return a reason for each asked label: from the text, its company, and a better sibling."""
    index, asked = features.hierarchy.index, versions.asked
    by_text = features.held_out.scores.take(versions.records)
    scores = entries_at(by_text, asked)
    has_text = versions.spread(by_text.lengths > 0)
    typical_logits, scored_records = features.typical_logits(versions.records, asked)
    usual_scores = expit(typical_logits) * (scored_records > 2)
    uses = features.uses(versions.records, asked).astype(int)
    company = features.company(versions)
    siblings = features.sibling_scores(versions)
    return [
        joined(
            _low_score(score, usual_scores[n]) if has_text[n] else "",
            _odd_company(index, company, n, uses[n]),
            _better_sibling(index, *siblings.row(n), score),
        )
        for n, score in enumerate(scores.tolist())
    ]


def why_missing(
    features: RecordFeatures, versions: Versions, documents: list[Document]
) -> list[str]:
    """Return a reason for each asked label: from the text, and from its usual company."""
    index, asked = features.hierarchy.index, versions.asked
    scores = entries_at(features.held_out.scores.take(versions.records), asked)
    company = features.company(versions)
    records = versions.spread(versions.records).tolist()
    texts = {record: _spaced(documents[record].full_text) for record in set(records)}
    spellings = {row: _spellings(index.labels[row]) for row in set(asked.values.tolist())}
    reasons = []
    for n, (record, label) in enumerate(zip(records, asked.values.tolist(), strict=True)):
        mentions = [name.strip() for name in spellings[label] if name in texts[record]]
        by_text = _high_score(scores[n], mentions)
        by_company = _usual_company(index, company, n, min_share=0.05 if by_text else 0)
        reason = joined(by_text, by_company)
        reasons.append(reason or "used in the same company as this record's labels")
    return reasons


def _low_score(score: float, usual: float) -> str:
    clause = f"the text gives it {_percent(score)}" if score else "the text does not suggest it"
    if usual > max(2 * score, 0.01):
        clause += f", where its other records get about {_percent(usual)}"
    return clause


def _high_score(score: float, mentions: list[str]) -> str:
    facts = [f"gives it {_percent(score)}"] if score else []
    facts += [f"has '{name}'" for name in mentions[:1]]
    return f"the text {' and '.join(facts)}" if facts else ""


def _odd_company(index: LabelIndex, company: Cooccurrences, n: int, uses: int) -> str:
    """Name the labels of the record that asked label `n` never occurs with, or most seldom."""
    if not uses:
        return "no other record has it"
    clause = f"on {counted(uses, 'other record')}"
    others, span = company.others[n], company.span(n)
    together = company.together[span]
    is_never_with = together == 0
    if is_never_with.any():
        commonest = best_first(company.other_uses[span][is_never_with], 2)
        return f"{clause}, never with {names_of(index, others[is_never_with][commonest], 'or')}"
    if len(others):
        rarest = together.argmin()
        return f"{clause}, {together[rarest]:,.0f} of them with {names_of(index, others[[rarest]])}"
    return clause


def _usual_company(index: LabelIndex, company: Cooccurrences, n: int, min_share: float) -> str:
    """Name the label of the record that best predicts asked label `n`."""
    span = company.span(n)
    together, other_uses = company.together[span], company.other_uses[span]
    shares = together / (other_uses + 2)
    if shares.max(initial=0) <= min_share:
        return ""
    best = shares.argmax()
    name = names_of(index, company.others[n][[best]])
    records = counted(int(other_uses[best]), "other record")
    return f"on {together[best]:,.0f} of {records} with {name}"


def _better_sibling(
    index: LabelIndex, siblings: np.ndarray, sibling_scores: np.ndarray, score: float
) -> str:
    best_score = sibling_scores.max(initial=0)
    if best_score <= max(score, 0.2):
        return ""
    name = names_of(index, siblings[[sibling_scores.argmax()]])
    return f"its sibling {name} gets {_percent(best_score)}"


def _spellings(label: Label) -> list[str]:
    spellings = map(_spaced, (label.name, *label.synonyms))
    return [spelling for spelling in spellings if spelling.strip()]


def _spaced(text: str) -> str:
    """Join the tokens with a space around each, so that `in` matches only whole words."""
    return f" {' '.join(tokenize(text))} "


def _percent(share: float) -> str:
    if share < 0.001:
        return "under 0.1%"
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"
