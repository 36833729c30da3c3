"""Hierarchies that show in the labels' codes, where a parent's code is a prefix."""

import re
from collections import Counter

from gensim_labels.errors import warn
from gensim_labels.readers._entries import Vocabulary

Span = tuple[str, str]  # the first and the last code of a range

_PLACEHOLDERS = re.compile(r"(?<=.)[-.]?(XX+|xx+)$")  # MSC writes 01-XX for 01, and 01Axx for 01A
_RANGE = re.compile(r"(\d\d|[A-Z]\d[\dA-Z])[-–](\d\d|[A-Z]\d[\dA-Z])")
_ENOUGH_TO_JUDGE = 100  # labels


def link_codes(name: str, vocabulary: Vocabulary) -> None:
    """Give each label without a parent the one whose code is the longest prefix of its own."""
    codes = _codes(vocabulary)
    parents = _parents(codes)
    for id, parent in parents.items():
        vocabulary.entries[id].parents = vocabulary.entries[id].parents or [parent]
    if not parents:
        warn(f"{name} has no hierarchy of codes, as no code is the start of another")
    elif len(codes) >= _ENOUGH_TO_JUDGE and _are_serial_numbers(codes):
        warn(
            f"{name}: its codes look like serial numbers, which start each other by chance. Check "
            "that hierarchy='codes' gives the right parents.",
            option="hierarchy",
            values=["codes"],
        )


def suggest_codes(name: str, vocabulary: Vocabulary) -> None:
    """Say so if a flat list looks coded."""
    if any(entry.parents for entry in vocabulary.entries.values()):
        return
    codes = _codes(vocabulary)
    if any("://" in code for code in codes.values()):  # a URI is meant to be opaque
        return
    # Among running numbers, 1 is a prefix of 12 by chance.
    numbers = [int(digits) for id in codes for digits in re.findall(r"\d{1,18}$", id)]
    is_count = len(set(numbers)) == len(codes) > max(numbers, default=0) / 3
    if not numbers or is_count or len(_parents(codes)) <= len(codes) / 2:
        return
    if len(codes) < _ENOUGH_TO_JUDGE or not _are_serial_numbers(codes):
        warn(
            f"{name} was read without a hierarchy, though the numbering suggests one. If a code "
            "starts with its parent's, pass hierarchy='codes'.",
            option="hierarchy",
            values=["codes"],
        )


def _codes(vocabulary: Vocabulary) -> dict[str, str]:
    codes = {x.id: next(iter(x.notations), x.id) for x in vocabulary.entries.values()}
    return {id: _PLACEHOLDERS.sub("", x) if x[:1].isdigit() else x for id, x in codes.items()}


def _parents(codes: dict[str, str]) -> dict[str, str]:
    """Return each label's parent: the longest prefix of its code, else its closest range."""
    spans = _spans(codes)
    owners = {code: id for id, code in codes.items() if id not in spans}
    lengths = sorted({len(code) for code in owners}, reverse=True)
    parents = {}
    for id, code in codes.items():
        if id not in spans:
            above = (owners.get(code[:length]) for length in lengths if length < len(code))
            parent = next(filter(None, above), None)
            if parent:
                parents[id] = parent
    if spans:
        tops = {id: spans.get(id, (code, code)) for id, code in codes.items() if id not in parents}
        parents |= _enclosing(tops, spans)
    return parents


def _spans(codes: dict[str, str]) -> dict[str, Span]:
    """Find the codes that are ranges, such as NAICS's sector 31-33 and ICD's block A00-A09.

    MSC's 01-06 is no range but a subdivision. It shows by codes such as 01, 01-02 or 01A05.
    """
    has_msc_codes = any(re.match(r"\d\d[A-Za-z]", code) for code in codes.values())
    starts = Counter(code[:2] for code in codes.values() if code[2:3] in ("", "-"))
    spans = {}
    for id, code in codes.items():
        found = _RANGE.fullmatch(code)
        if not found or found[1] >= found[2] or len(found[1]) != len(found[2]):
            continue
        first, last = found.groups()
        if first.isdigit():
            taken = sum(count for start, count in starts.items() if first <= start <= last)
            if has_msc_codes or taken > 1:
                continue
        spans[id] = first, last
    return spans


def _enclosing(labels: dict[str, Span], spans: dict[str, Span]) -> dict[str, str]:
    """Return the narrowest of the `spans` round each label, by going through them in order."""
    order = sorted(labels, key=lambda id: (id in spans, labels[id][1]), reverse=True)
    order.sort(key=lambda id: labels[id][0])  # so a wide range comes before those inside it
    parents: dict[str, str] = {}
    around: list[str] = []
    for id in order:
        last = labels[id][1]
        while around and last[: len(spans[around[-1]][1])] > spans[around[-1]][1]:
            around.pop()
        if around and len(last) >= len(spans[around[-1]][1]):
            parents[id] = around[-1]
        if id in spans:
            around.append(id)
    return parents


def _are_serial_numbers(codes: dict[str, str]) -> bool:
    """Tell whether a code's start is hardly more often a code than a number near that start is.

    In a classification, nearly every code has the next shorter one above it, and there are gaps.
    """
    known = set(codes.values())
    lengths = sorted({len(code) for code in known})
    shorter = dict(zip(lengths[1:], lengths, strict=False))
    starts = [code[: shorter[len(code)]] for code in known if len(code) in shorter]
    starts = [start for start in starts if re.search(r"[0-9]{2}$", start)]
    found = sum(start in known for start in starts)
    by_chance = sum(f"{x[:-2]}{(int(x[-2:]) + 55) % 100:02}" in known for x in starts)
    return len(starts) > len(known) / 2 and by_chance > 0.7 * found
