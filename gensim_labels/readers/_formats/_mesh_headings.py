"""MeSH headings as databases export them, with stars for major topics and with qualifiers."""

import re

_QUALIFIERS = frozenset(
    """abnormalities, administration & dosage, adverse effects, agonists, analogs & derivatives,
    analysis, anatomy & histology, antagonists & inhibitors, biosynthesis, blood, blood supply,
    cerebrospinal fluid, chemical synthesis, chemically induced, chemistry, classification,
    complications, congenital, contraindications, cytology, deficiency, diagnosis, diagnostic
    imaging, diagnostic use, diet therapy, drug effects, drug therapy, economics, education,
    embryology, enzymology, epidemiology, ethics, ethnology, etiology, genetics, growth &
    development, history, immunology, injuries, innervation, instrumentation, isolation &
    purification, legislation & jurisprudence, manpower, metabolism, methods, microbiology,
    mortality, nursing, organization & administration, parasitology, pathogenicity, pathology,
    pharmacokinetics, pharmacology, physiology, physiopathology, poisoning, prevention & control,
    psychology, radiation effects, radiography, radionuclide imaging, radiotherapy, rehabilitation,
    secondary, secretion, standards, statistics & numerical data, supply & distribution, surgery,
    therapeutic use, therapy, toxicity, transmission, transplantation, trends, ultrasonography,
    ultrastructure, urine, utilization, veterinary, virology""".replace("\n    ", " ").split(", ")
)
# Ovid writes "Asthma/", "Asthma/dt, ep" or "Asthma/dt [Drug Therapy]".
_OVID = re.compile(r"([a-z]{2}(, [a-z]{2})+|([a-z]{2}(, [a-z]{2})* *)?\[.*\]|)")
_STAR = re.compile(r"^(exp )?\*(?=[\w(])|(?<=\w{3})\*$")


def bare_heading(keyword: str) -> str:
    """Return "Asthma" for "*Asthma/drug therapy". Other keywords, such as "HIV/AIDS", stay."""
    if "/" not in keyword and "*" not in keyword:
        return keyword
    first, *others = keyword.strip().split("/")
    while others and "://" not in keyword and _is_qualifier(others[-1].strip()):
        others.pop()
    return _STAR.sub("", "/".join([first, *others]).strip())


def _is_qualifier(text: str) -> bool:
    name = text.strip("*").lower().replace(" and ", " & ")
    return text.startswith("*") or name in _QUALIFIERS or bool(_OVID.fullmatch(text))
