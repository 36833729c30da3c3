"""JSON Lines and OBO."""

import glob
import json
import os
import re
from dataclasses import asdict, dataclass

from smart_open import open as open_file

from gensim_labels._files import replacing
from gensim_labels.corpus import Document
from gensim_labels.taxonomy import Label, Taxonomy


def read_taxonomy(source):
    labels, retired = [], {}
    with open_file(os.fspath(source), encoding="utf-8") as file:
        text = file.read()
    if text.startswith("{"):
        for row in map(json.loads, filter(None, text.split("\n"))):
            if row.get("obsolete"):
                retired[row["id"]] = row["replaced_by"]
                continue
            labels.append(
                Label(
                    row["id"],
                    row.get("name"),
                    row.get("description"),
                    synonyms=row.get("synonyms"),
                    parents=row.get("parents"),
                    notations=row.get("notations", row.get("tree_numbers")),
                )
            )
        return Taxonomy(labels, retired=retired)
    for stanza in text.split("\n[")[1:]:
        if not stanza.startswith("Term]"):
            continue
        tags = {}
        for tag, value in re.findall(r"^(\w+): (.*)", stanza, re.M):
            quoted = re.match(r'"((?:[^"\\]|\\.)*)"', value)
            tags.setdefault(tag, []).append(
                re.sub(r"\\(.)", r"\1", quoted[1] if quoted else re.split(r" [!{]", value)[0])
            )
        id = tags["id"][0]
        retired.update(dict.fromkeys(tags.get("alt_id", ()), id))
        if tags.get("is_obsolete") == ["true"]:
            retired[id] = tags.get("replaced_by", [retired.get(id)])[0]
        else:
            labels.append(
                Label(
                    id,
                    tags.get("name", [""])[0],
                    tags.get("def", [""])[0],
                    synonyms=tags.get("synonym"),
                    parents=tags.get("is_a"),
                )
            )
    return Taxonomy(labels, retired=retired)


@dataclass
class Part:
    path: str

    def __iter__(self):
        with open_file(self.path, encoding="utf-8") as file:
            for row in map(json.loads, filter(str.strip, file)):
                yield Document(
                    row.get("text"),
                    row.get("labels"),
                    id=row.get("id"),
                    title=row.get("title"),
                    year=row.get("year"),
                )


@dataclass
class Corpus:
    paths: list

    def _parts(self, map=map):
        return [Part(path) for path in self.paths]

    def __iter__(self):
        for part in self._parts():
            yield from part


def read_corpus(source):
    sources = source if isinstance(source, list | tuple) else [source]
    return Corpus([path for one in sources for path in sorted(glob.glob(os.fspath(one))) or [one]])


def write_taxonomy(taxonomy, path):
    with replacing(path) as scratch, open_file(scratch, "w", encoding="utf-8") as file:
        rows = [asdict(label) for label in taxonomy]
        rows += [
            {"id": old, "obsolete": True, "replaced_by": new}
            for old, new in taxonomy.retired.items()
        ]
        file.writelines(json.dumps(row) + "\n" for row in rows)
