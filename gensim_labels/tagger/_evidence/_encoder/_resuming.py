"""Start a run of the encoder from the vectors that a model has already."""

from gensim_labels._base.encoders import Encoder, EncoderSignature
from gensim_labels.tagger._evidence._encoder._documents import EncodedDocuments
from gensim_labels.tagger._evidence._encoder._labels import Pretrained
from gensim_labels.tagger._evidence._encoder._reading import EncoderRun
from gensim_labels.tagger._evidence._encoder._similar_words import SimilarWords
from gensim_labels.tagger._evidence._protocol import Evidence


def encoder_run(
    encoder: Encoder,
    signature: EncoderSignature,
    evidence: Evidence | None,
    workers: int,
    progress: bool | None,
) -> EncoderRun:
    sources = evidence.sources.values() if evidence else ()
    return EncoderRun(
        encoder,
        size=signature.vectors.shape[1],
        workers=workers,
        progress=progress,
        known=evidence[Pretrained].vectors if evidence else None,
        known_words=[x.words for x in sources if isinstance(x, EncodedDocuments | SimilarWords)],
        known_documents=next(
            (x.documents for x in sources if isinstance(x, EncodedDocuments)), None
        ),
        titles_sufficed=evidence[Pretrained].titles_suffice if evidence else False,
    )
