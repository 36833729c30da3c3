"""Say why a label seems wrong on a record, or missing from it."""

from scipy.special import expit

from gensim_labels._utils.dense import best_first
from gensim_labels.audit._findings import counted, joined, names_of
from gensim_labels.audit._record_features import RecordFeatures, Versions
from gensim_labels.audit._spaces import entries_at
from gensim_labels.corpus import Document
from gensim_labels.taxonomy import Label
from gensim_labels.text import tokenize


def why_wrong(features: RecordFeatures, versions: Versions) -> list[str]:
    index, asked = features.hierarchy.index, versions.asked
    by_text = features.held_out.scores.take(versions.records)
    scores, has_text = entries_at(by_text, asked), versions.spread(by_text.lengths > 0)
    typical, scored = features.typical_logits(versions.records, asked)
    uses = features.uses(versions.records, asked).astype(int)
    company, siblings = features.company(versions), features.sibling_scores(versions)
    reasons = []
    for n, score in enumerate(scores.tolist()):
        text = f"the text gives it {_percent(score)}" if score else "the text does not suggest it"
        if scored[n] > 2 and (usual := expit(typical[n])) > max(2 * score, 0.01):
            text += f", where its other records get about {_percent(usual)}"
        span = slice(*company.others.offsets[n : n + 2])
        is_never_with = company.together[span] == 0
        commonest = best_first(company.other_uses[span][is_never_with], 2)
        never_with = names_of(index, company.others[n][is_never_with][commonest], "or")
        others = counted(uses[n], "other record")
        if not uses[n]:
            use = "no other record has it"
        elif never_with:
            use = f"on {others}, never with {never_with}"
        elif len(company.others[n]):
            rarest = company.together[span].argmin()
            name = names_of(index, company.others[n][[rarest]])
            use = f"on {others}, {company.together[span][rarest]:,.0f} of them with {name}"
        else:
            use = f"on {others}"
        labels, fits = siblings.row(n)
        sibling = ""
        if fits.max(initial=0) > max(score, 0.2):
            name = names_of(index, labels[[fits.argmax()]])
            sibling = f"its sibling {name} gets {_percent(fits.max())}"
        reasons.append(joined(text if has_text[n] else "", use, sibling))
    return reasons


def why_missing(
    features: RecordFeatures, versions: Versions, documents: list[Document]
) -> list[str]:
    index, asked = features.hierarchy.index, versions.asked
    scores = entries_at(features.held_out.scores.take(versions.records), asked)
    company = features.company(versions)
    shares = company.together / (company.other_uses + 2)
    records = versions.spread(versions.records).tolist()
    words = {record: _spaced(documents[record].full_text) for record in set(records)}
    spellings = {row: _spellings(index.labels[row]) for row in set(asked.values.tolist())}
    reasons = []
    for n, (record, label) in enumerate(zip(records, asked.values.tolist(), strict=True)):
        text = f"the text gives it {_percent(scores[n])}" if scores[n] else ""
        found = (name for name in spellings[label] if name in words[record])
        if mention := next(found, ""):
            text = f"{text or 'the text'} and has '{mention.strip()}'"
        span, use = slice(*company.others.offsets[n : n + 2]), ""
        if shares[span].max(initial=0) > (0.05 if text else 0):
            best = span.start + shares[span].argmax()
            name = names_of(index, company.others.values[[best]])
            others = counted(int(company.other_uses[best]), "other record")
            use = f"on {company.together[best]:,.0f} of {others} with {name}"
        reasons.append(joined(text, use) or "used in the same company as this record's labels")
    return reasons


def _spellings(label: Label) -> list[str]:
    return [spaced for name in (label.name, *label.synonyms) if (spaced := _spaced(name)).strip()]


def _spaced(text: str) -> str:
    return f" {' '.join(tokenize(text))} "


def _percent(share: float) -> str:
    if share < 0.001:
        return "under 0.1%"
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"
