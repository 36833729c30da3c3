"""One spelling for a language, whichever way people write it."""

from gensim_labels.errors import InputError

# Each language's ISO 639-1 code, then its English name and its three-letter codes.
_SPELLINGS = """
ar arabic ara; bg bulgarian bul; ca catalan cat; cs czech ces cze; cy welsh cym wel;
da danish dan; de german deu ger; el greek ell gre; en english eng; eo esperanto epo;
es spanish spa; et estonian est; eu basque eus baq; fa persian fas per; fi finnish fin;
fr french fra fre; ga irish gle; he hebrew heb; hi hindi hin; hr croatian hrv;
hu hungarian hun; hy armenian hye arm; id indonesian ind; is icelandic isl ice; it italian ita;
ja japanese jpn; ko korean kor; la latin lat; lt lithuanian lit; lv latvian lav; mt maltese mlt;
ne nepali nep; nl dutch nld dut; no norwegian nor; pl polish pol; pt portuguese por;
ro romanian ron rum; ru russian rus; sk slovak slk slo; sl slovenian slv; sr serbian srp;
st sesotho sot; sv swedish swe; ta tamil tam; th thai tha; tr turkish tur; uk ukrainian ukr;
vi vietnamese vie; yi yiddish yid; zh chinese zho chi
"""
_ROWS = [row.split() for row in _SPELLINGS.split(";")]
_CODES = {spelling: row[0] for row in _ROWS for spelling in row}
_NAMES = {row[0]: row[1] for row in _ROWS}


def language_code(language: str) -> str:
    """Return "fi" for "fi", "fin" or "Finnish". Other tags, such as "pt_BR", are tidied."""
    if not isinstance(language, str) or not language.strip():
        raise InputError(f"A language must be a code or a name, such as 'fi', not {language!r}")
    primary, dash, region = language.strip().lower().replace("_", "-").partition("-")
    return _CODES.get(primary, primary) + dash + region


def language_name(language: str) -> str:
    """Return "finnish" for any spelling of it, without the region. An unlisted code stays."""
    primary = language_code(language).partition("-")[0]
    return _NAMES.get(primary, primary)
