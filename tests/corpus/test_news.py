"""Nexis and Factiva, in each format that they are saved in."""

import io
import sys
from pathlib import Path

import docx
import pytest

from llmplan.corpus.readers import pdf

BODIES = [
    "The ferry stopped.\n\nSUBJECT: is how the letter began.\n\nCHAIR: Order.",
    "Classification\n\nRents rose.",
]


def classic(number, body):
    return (
        f"          {number} of 2 DOCUMENTS\n\n\n       Courier\n\n    April {number}, 2015\n"
        f"  Edition 1\n\nHeadline {number}\n\nBYLINE: Staff\n\nLENGTH: 35 words\n\nDATELINE: Quay"
        f"\n\n{body}\n\nURL: none\n\nLOAD-DATE: May 1, 2016\n\nLANGUAGE: ENGLISH\n\n"
        "GRAPHIC: A boat\n\n      Copyright 2015 Courier\n        All Rights Reserved\n\n"
    )


def uni(number, body):
    return (
        f"Headline {number}\n\nCourier\n\nApril {number}, 2015\n\nCopyright 2016 Courier\n\n"
        f"Length:\u00a035 words\n\nByline:\u00a0Staff\n\nBody\n\n{body}\n\nGraphic\n\nA boat\n\n"
        "Classification\n\nLanguage:\u00a0ENGLISH\n\nLoad-Date:\u00a0May 1, 2016\n\n"
        "End of Document\n\n"
    )


def factiva(number, body):
    return (
        f"News\n\nHeadline {number}\n\n1,035 words\n\n{number} April 2015\n\n10:15\n\nCourier\n\n"
        f"COUR\n\nEnglish\n\n(c) 2016 Courier\n\n{body}\n\n{accession(number)}\n\n"
    )


def factiva_with_codes(number, body):
    lead, _, rest = body.partition("\n\n")
    return (
        f"HD\n\nHeadline {number}\n\nWC\n\n35 words\n\nPD\n\n{number} April 2015\n\nSN\n\nCourier"
        f"\n\nLP\n\n{lead}\n\nTD\n\n{rest}\n\nNS\n\ngcat : News\n\nAN\n\n{accession(number)}\n\n"
    )


def accession(number):
    return f"Document COUR00002015040{number}eg410000{number}"


def export(layout, cover=""):
    return cover + "".join(layout(number, body) for number, body in enumerate(BODIES, 1))


CLASSIC = export(classic, "Download Request: Selected Items: 1-2\n\nTerms: (ferry)\n\n")
UNI = export(uni, "Job Number: 1\n\nDocuments (2)\n\n1. Headline 1\n\n2. Headline 2\n\n")
FACTIVA = export(factiva)
LAYOUTS = {"classic": CLASSIC, "uni": UNI, "factiva": FACTIVA, "codes": export(factiva_with_codes)}


@pytest.fixture
def save_as(save):
    def write(name, text):
        paragraphs = text.split("\n\n")
        if name.endswith(".docx"):
            document = docx.Document()
            for paragraph in paragraphs:
                document.add_paragraph(paragraph)
            document.save(name)
            return name
        if name.endswith(".rtf"):
            text = "\\par ".join(paragraphs).replace("\n", "\\line ").replace("\u00a0", "\\~")
            return save(name, "{\\rtf1 " + text + "}")
        if name.endswith(".html"):
            return save(name, "".join(f"<p>{each}</p>" for each in paragraphs))
        return save(name, text)

    return write


@pytest.mark.parametrize("name", ["a.txt", "a.docx", "a.rtf", "a.html"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_article_is_a_document(read, save_as, layout, name):
    found = read(save_as(name, LAYOUTS[layout]), by="headline", where="source=Courier")
    assert found.documents == [
        (BODIES[0], f"{name}:1", "Headline 1"),
        (BODIES[1], f"{name}:2", "Headline 2"),
    ]
    assert "export, one document an article" in found.notes
    assert read(name, by="year").groups == ["2015", "2015"]
    [whole] = read(name, input_format="text").texts
    assert "Headline 2" in whole


def test_nexis_in_german(read, save):
    text = "Dokument 1 von 1\n\nBote\n\n1. April 2015\n\nTitel\n\nLÄNGE: 2 Wörter\n\nEs regnet.\n\n"
    save("a.txt", text + "UPDATE: 2. April 2015\n\nSPRACHE: GERMAN\n")
    assert read("a.txt", by="language").documents == [("Es regnet.", "a.txt:1", "GERMAN")]


def test_a_named_format_is_obeyed(read, refusal, save_as, monkeypatch):
    found = read(save_as("a.docx", UNI), input_format="docx")
    assert len(found.texts) == 1 and "--input-format nexis" in found.notes
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("a.docx").read_bytes())))
    assert read("-", input_format="nexis").texts == BODIES
    assert "not laid out as a Nexis" in refusal(save_as("a.txt", "Prose."), input_format="nexis")


@pytest.mark.parametrize(
    ("text", "place"),
    [
        (CLASSIC[: CLASSIC.index("rose")], "article 2"),
        (CLASSIC[: CLASSIC.index("stopped")], "article 1"),
        (CLASSIC[: CLASSIC.index("2 of 2")], "article 1"),
        (CLASSIC.replace("2 of 2 DOCUMENTS", ""), "article 1"),
        (UNI[: UNI.index("rose")], "article 2"),
        (UNI[: UNI.index("stopped")], "article 1"),
        (UNI[: UNI.rindex("Headline 2")], "article 1"),
        (UNI.replace("End of Document", "", 1), "article 1"),
        (FACTIVA[: FACTIVA.index("rose")], "article 2"),
    ],
    ids=range(9),
)
def test_a_cut_or_damaged_export_names_the_article(refusal, save, text, place):
    assert refusal(save("a.txt", text)).startswith(f"a.txt, {place}: ")


def test_part_of_a_search_gets_a_note(read, save):
    assert "1 article of the 2" in read(save("a.txt", classic(1, "Words."))).notes


@pytest.mark.parametrize("name", ["a.txt", "a.docx"])
@pytest.mark.parametrize(
    "prose",
    [
        "We read 1 of 3 DOCUMENTS today.\n\nLENGTH: 3 hours",
        "1 of 3 DOCUMENTS\n\nThat is all that the archive sent us.",
        "An article opens so:\n\n1 of 3 DOCUMENTS\n\nLENGTH: 35 words\n\nWe cut that off.",
        "Introduction\n\nBody\n\nOur argument.\n\nEnd of Document",
        "An essay\n\nLength: 500 words\n\nBody\n\nOur argument.",
        "350 words\n\nOur argument.\n\nDocument 12",
    ],
)
def test_prose_that_resembles_an_export_stays_prose(read, save_as, prose, name):
    assert read(save_as(name, prose)).texts == [prose]


def factiva_page(head):
    articles = ""
    for number, body in enumerate(BODIES, 1):
        paragraphs = "".join(f'<p class="articleParagraph">{p}</p>' for p in body.split("\n\n"))
        inner = f"{head.format(number)}{paragraphs}<p>{accession(number)}</p>"
        articles += f'<div class="article"><div class="article enArticle">{inner}</div></div>'
    return f"<html><body>{articles}<div>© Factiva</div></body></html>"


@pytest.mark.parametrize(
    "head",
    [
        '<table><tr><td class="index"><b>HD</b>&nbsp;</td><td>Headline {}</td></tr>'
        '<tr><td class="index"><b>SN</b>&nbsp;</td><td>Courier</td></tr></table>',
        '<div id="hd">Headline {}</div><div>35 words</div><div>1 May 2015</div><div>Courier</div>',
    ],
)
def test_a_factiva_page(read, refusal, save, head):
    page = factiva_page(head)
    found = read(save("a.html", page), by="headline", where="source=Courier")
    assert found.texts == BODIES and found.groups == ["Headline 1", "Headline 2"]
    assert "article 2" in refusal(save("b.html", page[: page.index("rose")]))


def test_another_site_with_the_same_classes_stays_a_page(read, save):
    save("a.html", '<h1>Title</h1><div class="article"><p class="articleParagraph">Words</p></div>')
    assert read("a.html").texts == ["Title\n\nWords"]


def short_article(opening, head="LENGTH: 2 words\n\n", tail="\n\nLOAD-DATE: May 1, 2016"):
    return f"   {opening}\n\nCourier\n\nMay 1, 2015\n\nHeadline\n\n{head}One.\n\nTwo.{tail}\n\n"


@pytest.mark.parametrize(
    "article",
    [
        short_article("1,001 of 1,500 DOCUMENTS"),
        short_article("1 of 2 Documents"),
        short_article("Document 1 of 2"),
        short_article("1 of 2 DOCUMENTS", tail=""),
        short_article("1 of 2 DOCUMENTS", "BYLINE: Staff\nLENGTH: 2 words\n", "\nLOAD-DATE: May"),
        "Headline\n\nCourier\n\nMay 1, 2015\n\nBody\n\nOne.\n\nTwo.\n\nEnd of Document\n\n",
    ],
    ids=["commas", "case", "order", "no-closing-fields", "no-blank-lines", "uni-without-fields"],
)
def test_other_layouts_of_nexis(read, save, article):
    found = read(save("a.txt", article * 2), by="source")
    assert found.texts == ["One.\n\nTwo."] * 2
    assert found.groups == ["Courier"] * 2


HEAD = "Courier\n\nMay 1, 2015\n\nHeadline\n\n"
LENGTH = "LENGTH: 2 words\n\n"
BODY = "One.\n\nTwo.\n\n"
LOADED = "LOAD-DATE: May 1, 2016\n\n"


@pytest.mark.parametrize(
    "article",
    [
        HEAD + BODY,
        HEAD + "BYLINE: Staff\n\n" + BODY + "LANGUAGE: ENGLISH\n\nCopyright 2016 Courier\n\n",
        HEAD + BODY + "SECTION: News\n\n" + LENGTH + LOADED,
        HEAD + LENGTH + BODY + "LANGUAGE: ENGLISH\n\nPUB-SUBJECT: Ferries (90%)\n\n" + LOADED,
        HEAD + LENGTH + BODY + "LANGUAGE: ENGLISH\n\nCORRECTION:\n\nIt was Friday.\n\n",
        HEAD + LENGTH + BODY + "SYMBOLE-BOURSIER: FER (FRA) (85%)\n\n" + LOADED,
        HEAD + LENGTH + "HIGHLIGHT:\n\nIn short.\n\n BODY:\n\n" + BODY + LOADED,
        "Courier\n\n1 mei 2015\n\nLENGTE: 2 woorden\n\nKOP: Headline\n\nTEKST:\n\n" + BODY,
        "Copyright 2016 Owners\n" + HEAD + LENGTH + BODY + LOADED,
        HEAD.replace("Headline", "Final Edition\n\nHeadline") + LENGTH + BODY + LOADED,
    ],
    ids=range(10),
)
def test_nexis_fields_in_other_places_are_never_the_body(read, save, article):
    save("a.txt", f"1 of 2 DOCUMENTS\n\n{article}2 of 2 DOCUMENTS\n\n{article}")
    found = read("a.txt", by="headline", where=["source=Courier", "year=2015"])
    assert found.texts == [BODY.strip()] * 2
    assert found.groups == ["Headline"] * 2


@pytest.mark.parametrize(
    "body",
    [
        "Two films.\n\nLENGTH: 90 minutes\n\nAnd a short one.\n\nLENGTH: 10 minutes\n\nGo.",
        "One.\n\nUPDATE: The ferry runs again.\n\nTwo.",
        "One.\n\nSOURCE: The port\n\nTwo.",
        "A course.\n\nLANGUAGE: French\n\nAll are welcome.",
    ],
)
def test_a_body_may_have_lines_like_fields(read, save, body):
    assert read(save("a.txt", f"1 of 2 DOCUMENTS\n\n{HEAD}{body}\n\n" * 2)).texts == [body] * 2


def test_nexis_as_a_pdf_gives_it_without_blank_lines(read, save, monkeypatch):
    running_head = "Page 2\nHeadline Courier May 1, 2015\n\n"
    article = (
        "1 of 2 DOCUMENTS\nCourier\nMay 1, 2015\nLENGTH: 2 words\nBYLINE: Staff and\nagencies\n"
        f"BODY:\nOne.\n{running_head}Two.\nSUBJECT: FERRIES (90%); ISLAND\nSCHOOLS (80%)\n"
        f"LOAD-DATE: May 1, 2016\n{running_head}"
    )
    monkeypatch.setattr(pdf, "_page_texts", lambda _: (article * 2).strip().split("\n\n"))
    found = read(save("a.pdf", "%PDF-"), where="source=Courier")
    assert found.texts == ["One.\nTwo."] * 2 and "running heads" in found.notes


def test_numbered_documents_of_another_database_stay_prose(read, save):
    prose = f"Document 1 of 2\n\n{HEAD}{BODY}Document 2 of 2\n\n{HEAD}{BODY}"
    assert read(save("a.txt", prose)).texts == [prose]


@pytest.mark.parametrize(("before", "after"), [("   ", "\n\n"), ("", " ")])
def test_factiva_codes_may_be_indented_or_share_a_line(read, refusal, save, before, after):
    fields = {"HD": "Headline", "WC": "9 words", "SN": "Courier", "LP": "One.\nIN May."}
    fields |= {"TD": "Two.", "NS": "gcat : News", "PUB": "Owners", "AN": accession(1)}
    article = "".join(f"{before}{code}{after}{value}\n" for code, value in fields.items())
    found = read(save("a.txt", article * 2), by="headline", where="source=Courier")
    assert found.texts == ["One.\nIN May.\n\nTwo."] * 2
    assert found.groups == ["Headline"] * 2
    assert "article 2" in refusal(save("b.txt", article + "HD\n\nHeadl"))


@pytest.mark.parametrize("layout", [classic, uni, factiva_with_codes])
def test_a_body_far_below_its_stated_length_gets_a_warning(read, save, layout):
    bodies = ["word " * 1000, "渡轮停运" * 300, "Only the start."]
    text = "".join(layout(number, body) for number, body in enumerate(bodies, 1))
    notes = read(save("a.txt", text.replace("35 words", "1,035 words"))).notes
    assert "1 article has under half the words" in notes and "a.txt, article 3" in notes


def test_several_articles_on_a_page_need_no_other_mark(read, save):
    article = '<div class="article"><b>Title</b><p class="articleParagraph">Words</p></div>'
    assert read(save("a.html", article * 2)).texts == ["Words", "Words"]
