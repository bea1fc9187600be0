"""Text that a document holds but does not show, or shows but keeps somewhere else."""

from email.message import EmailMessage
from pathlib import Path

import pytest

from llmplan.corpus import limits
from llmplan.corpus.readers import pdf


@pytest.mark.parametrize(
    ("style", "body", "text"),
    [
        ("", 'a<span style="DISPLAY : none">no</span>b', "ab"),
        (".x, #y {display: none}", '<p class="w x">no</p>a<p id="y">no</p>', "a"),
        ("<!-- nav > p {display:none} -->", "<nav><p>no</p></nav><p>a</p>", "a"),
        ("p.on {display: block} p {display: none}", '<p>no</p><p class="on">a</p>', "a"),
        ("p {display: none}", '<p style="display: block">a</p>', "a"),
        ("p {display: none !important}", '<p style="display: block">no</p>a', "a"),
        ("p {visibility: hidden}", '<p>no <i>no</i> <b style="visibility:visible">a</b></p>', "a"),
        ("@media screen {p {display: none}}", "<p>no</p>a", "a"),
        ("@media print {p {display: none}}", "<p>a</p>", "a"),
        ("@media (max-width: 600px) {p {display: none}}", "<p>a</p>", "a"),
        ("p {display: none} @media (min-width: 600px) {p {display: block}}", "<p>a</p>", "a"),
        ("p::after, p:hover, p:unknown {display: none} /* p {display: none} */", "<p>a</p>", "a"),
        ("body {display: none}", "<p>a</p>", "a"),
        ("", "<p>Write display: none</p>", "Write display: none"),
    ],
)
def test_html_hidden_by_css(read, save, style, body, text):
    found = read(save("a.html", f"<style>{style}</style><body>{body}</body>"))
    assert found.texts == [text]
    assert ("CSS hides" in found.notes) == (">no" in body)


@pytest.mark.parametrize("tag", ['div style="visibility: hidden"', "div hidden", "noscript"])
def test_a_page_that_hides_most_of_its_text_gets_a_warning(read, save, tag):
    hidden = f"<{tag}>The ferry stopped in March.</{tag.split()[0]}>"
    script = f"<script>{'show();' * 50}</script>"
    found = read(save("a.html", f"<body><p>Menu</p>{hidden}{script}"))
    assert found.texts == ["Menu"] and "Most of the text" in found.notes
    save("a.html", f"<body><p>The island school closed.</p>{hidden}{script}")
    assert "Most of the text" not in read("a.html").notes


def test_telegram_as_a_web_page_points_to_json(read, save):
    save("a.html", '<div class="message default clearfix" id="message1">10:00 Chair Order</div>')
    assert "as JSON" in read("a.html").notes


@pytest.fixture
def word_with_part(pack):
    def write(name, part, content, times=1):
        paragraph = "<w:p><w:r><w:t>Own</w:t></w:r></w:p>"
        chunks = '<w:altChunk r:id="c"/>' * times
        body = f'<w:document xmlns:w="w" xmlns:r="r">{paragraph}{chunks}{paragraph}</w:document>'
        relationships = f'<Relationships><Relationship Id="c" Target="/{part}"/></Relationships>'
        members = {"word/document.xml": body, "word/_rels/document.xml.rels": relationships}
        return pack(name, members if content is None else {**members, part: content})

    return write


def web_archive():
    message = EmailMessage()
    message.add_related("<p>Café</p>", subtype="html", cte="quoted-printable")
    return message.as_bytes()


@pytest.mark.parametrize(
    ("part", "content"),
    [
        ("word/a.html", "<title>No</title><p>Café</p>"),
        ("a.htm", "<p>Café</p>".encode("utf-16")),
        ("word/a.mht", web_archive()),
        ("word/a.mht", b"\xef\xbb\xbf\r\n" + web_archive()),
        ("word/a.rtf", r"{\rtf1 Caf\'e9}"),
        ("word/a.txt", "Café"),
    ],
    ids=range(6),
)
def test_a_part_embedded_in_word_counts_in_its_place(read, word_with_part, part, content):
    assert read(word_with_part("a.docx", part, content)).texts == ["Own\n\nCafé\n\nOwn"]


def test_an_embedded_part_in_word_xml_is_not_taken_for_a_page(refusal, word_with_part):
    part = '<pkg:package xmlns:pkg="p"><pkg:binaryData>AAAA</pkg:binaryData></pkg:package>'
    assert "Save it again in Word" in refusal(word_with_part("a.docx", "a.xml", part))


def test_word_files_inside_one_another(read, refusal, word_with_part):
    word_with_part("a.docx", "a.txt", "Core")
    for depth in range(10):
        word_with_part("a.docx", "a.docx", Path("a.docx").read_bytes())
        if depth == 0:
            assert read("a.docx").texts == ["Own\n\nOwn\n\nCore\n\nOwn\n\nOwn"]
    assert "limit of 10 levels" in refusal("a.docx")


def test_an_embedded_part_that_is_missing_or_too_much(refusal, word_with_part, monkeypatch):
    assert "lacks its embedded part" in refusal(word_with_part("a.docx", "a.html", None))
    monkeypatch.setattr(limits, "MAX_DOCUMENT", 5000)
    assert "embedded parts" in refusal(word_with_part("a.docx", "a.txt", "a" * 900, times=9))


RTF = (
    r"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0 Times;}}{\header Draft\par}"
    r"\'c4\'e0 \u-10179?\u-8704? C:\\par {\deleted old }{\b new}{\footnote no}\par\par "
    r'{\field{\*\fldinst{HYPERLINK "https://example.org"}}{\fldrslt {\ul a link}}}\line hy\-phen'
    r"\par\trowd one\cell two\cell\row}"
)


@pytest.mark.parametrize("name", ["a.rtf", "a.txt"])
def test_rtf(read, save, name):
    found = read(save(name, RTF))
    assert found.texts == ["Да 😀 C:\\par new\n\na link\nhyphen\n\none\n\ntwo"]
    assert "headers" in found.notes


@pytest.mark.parametrize("encoding", ["utf-8", "cp1251"])
def test_rtf_with_letters_that_are_not_escaped(read, save, encoding):
    assert read(save("a.rtf", r"{\rtf1\ansicpg1251 Да}".encode(encoding))).texts == ["Да"]


def test_rtf_with_a_picture_in_binary(read, save):
    picture = r"{\pict{\*\picprop x}\jpegblip\bin4 {{\{}"
    save("a.rtf", r"{\rtf1 Before " + picture + r"and after C:\\bin2 it.}")
    assert read("a.rtf").texts == [r"Before and after C:\bin2 it."]


def test_rtf_that_is_cut_or_is_none(refusal, save):
    assert "a.rtf, line 1: the file ends" in refusal(save("a.rtf", RTF[:-9]))
    assert "cannot be read as RTF" in refusal(save("a.rtf", "Plain words"))


def test_odt(read, pack):
    content = """<document xmlns:t="urn:oasis:names:tc:opendocument:xmlns:text:1.0">
    <t:tracked-changes><t:p>Old</t:p></t:tracked-changes> <t:h>Title</t:h> <t:p/>
    <t:p>a<t:s t:c="2"/><t:span>b</t:span><t:tab/>c<t:note><t:p>no</t:p></t:note>,
         d<t:line-break/>e<frame><desc>no</desc><t:p>Box</t:p></frame>f</t:p></document>"""
    found = read(pack("a.odt", {"content.xml": content}))
    assert found.texts == ["Title\n\na  b\tc, d\ne\n\nBox\n\nf"] and "notes" in found.notes


SENTENCE = "The ferry stopped running in March, so the island school closed on Fridays."


@pytest.mark.parametrize(
    ("page", "is_garbled"),
    [
        ("".join(chr(ord(letter) - 29) for letter in SENTENCE if letter != " "), True),
        ("".join(chr(ord(letter) + 0xF000) for letter in SENTENCE), True),
        ("".join(chr(33 + list(dict.fromkeys(SENTENCE)).index(each)) for each in SENTENCE), True),
        (SENTENCE, False),
        ("渡轮三月停运，所以岛上的学校周五关闭。" * 3, False),
        ("\uf0b7 Ferry cuts\n" * 8, False),
        ("Rent 0.31*** (0.02) $1,200 45% ± 3\n" * 3, False),
        ("Contents " + "." * 60 + " 3", False),
    ],
    ids=range(8),
)
def test_a_garbled_text_layer_gets_a_note(read, save, monkeypatch, page, is_garbled):
    monkeypatch.setattr(pdf, "_page_texts", lambda reading: [SENTENCE, page])
    assert ("garbled on 1 page" in read(save("a.pdf", "")).notes) == is_garbled
