"""The yardstick's records as this package's objects."""

from gensim_labels import Document, Label, Taxonomy


def taxonomy(labels):
    return Taxonomy(
        Label(x["id"], x["name"], x["description"], parents=x["parents"]) for x in labels
    )


def documents(records):
    return [Document(x["text"], x["labels"], id=x["id"], title=x["title"]) for x in records]
