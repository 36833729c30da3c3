"""Documents and catalogue records as other programs save them."""

import zipfile
from html import escape
from pathlib import Path

import docx
import pymarc
from reportlab.pdfgen.canvas import Canvas


def save_pdf(path, *pages, title=None, password=None):
    canvas = Canvas(str(path), encrypt=password)
    if title:
        canvas.setTitle(title)
    for page in pages:
        text = canvas.beginText(40, 800)
        text.textLines(page)
        canvas.drawText(text)
        canvas.showPage()
    canvas.save()
    return Path(path)


def save_word(path, *paragraphs, title=None):
    document = docx.Document()
    if title:
        document.add_heading(title, 0)
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    document.save(str(path))
    return Path(path)


def save_html(path, *paragraphs, title=""):
    Path(path).write_text(_page(title, paragraphs), encoding="utf-8")
    return Path(path)


def save_epub(path, *chapters, title="", **members):
    """The archive and the manifest list the chapters in the reverse of the spine's order."""
    numbers = range(len(chapters))
    items = [
        f'<item id="c{n}" href="text/part%20{n}.xhtml" media-type="application/xhtml+xml"/>'
        for n in reversed(numbers)
    ]
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("mimetype", "application/epub+zip")
        book.writestr(
            "META-INF/container.xml",
            '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>'
            '<rootfile full-path="book/content.opf"/></rootfiles></container>',
        )
        book.writestr(
            "book/content.opf",
            '<package xmlns="http://www.idpf.org/2007/opf"><metadata>'
            f'<title xmlns="http://purl.org/dc/elements/1.1/">{escape(title)}</title></metadata>'
            f"<manifest>{''.join(items)}</manifest><spine>{spine}</spine></package>",
        )
        for n in reversed(numbers):
            page = _page("", [chapters[n]]).replace("<title></title>", "<title/>")
            book.writestr(f"book/text/part {n}.xhtml", f'<?xml version="1.0"?>\n{page}')
        for name, content in members.items():
            book.writestr(name, content)
    return Path(path)


def _page(title, paragraphs):
    body = "".join(f"<p>{escape(paragraph)}</p>" for paragraph in paragraphs)
    head = f"<head><title>{escape(title)}</title></head>"
    return f"<!DOCTYPE html><html>{head}<body>{body}</body></html>"


def field(line):
    """Make a field of a line such as "650 _7 $a Saws $2 local", or "001 17"."""
    tag, rest = line.split(" ", 1)
    if tag < "010":
        return pymarc.Field(tag, data=rest)
    indicators, *parts = rest.split(" $")
    subfields = [pymarc.Subfield(part[0], part[2:]) for part in parts]
    return pymarc.Field(tag, pymarc.Indicators(*indicators.replace("_", " ")), subfields)


def record(*lines, leader="00000nam a2200000 i 4500"):
    made = pymarc.Record(leader=leader)
    made.add_field(*map(field, lines))
    return made


def save_marc(path, *records):
    with Path(path).open("wb") as file:
        writer = pymarc.XMLWriter(file) if str(path).endswith(".xml") else pymarc.MARCWriter(file)
        for one in records:
            writer.write(one)
        writer.close(close_fh=False)
    return Path(path)


def read_marc(path):
    """Return each record's fields as lines, through pymarc, which our writer does not use."""
    if str(path).endswith(".xml"):
        records = pymarc.parse_xml_to_array(str(path))
    else:
        records = list(pymarc.MARCReader(Path(path).read_bytes()))
    return [list(map(_line, one.fields)) for one in records]


def _line(field):
    if field.is_control_field():
        return f"{field.tag} {field.data}"
    indicators = "".join(field.indicators).replace(" ", "_")
    return " ".join([field.tag, indicators, *(f"${code} {text}" for code, text in field.subfields)])
