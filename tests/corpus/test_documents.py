"""Formats in which a file, or an element, is a document."""

import docx
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from llmplan.corpus import limits

TEI = """<TEI xmlns="http://www.tei-c.org/ns/1.0" xml:lang="en">
<teiHeader><title>Minutes</title><p>About</p></teiHeader><text><body><div type="debate">
  <u who="#a" xml:id="u1"><seg>Hello <note>(Applause)</note>a<hi>l</hi>l.</seg>
     <seg>Second
       part<!-- checked -->.</seg><kinesic><desc>Laughter</desc></kinesic></u>
  <u who="#b" xml:id="u2"><choice><sic>Thnaks</sic><corr>Thanks</corr></choice>.</u>
</div></body></text></TEI>"""


def test_a_text_file_is_counted_as_it_stands(read, save):
    assert read(save("a.md", "\ufeff # A\r\ne\u0301 \n")).documents == [
        (" # A\ne\u0301 \n", "a.md", None)
    ]


def test_many_short_lines_get_a_hint_only_when_alone(read, save):
    save("a.txt", "An answer\n" * 30 + "\n")
    assert "--input-format lines" in read("a.txt").notes
    assert "--input-format" not in read("a.txt", save("b.txt", "b")).notes
    assert read("a.txt", input_format="lines").texts == ["An answer"] * 30 + [""]


def test_plain_text_has_no_columns(refusal, save):
    assert "has no columns" in refusal(save("a.txt", "a"), by="party")
    assert "--sheet does not apply" in refusal("a.txt", sheet="1")


def test_a_table_named_txt_is_not_silent(read, save):
    assert "--input-format tsv" in read(save("a.txt", "id\ttext\n1\ta\n")).notes


def test_a_document_past_the_limit(refusal, save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT", 1000)
    assert "limit of 1,000 characters" in refusal(save("a.txt", "a\n" * 501))


@pytest.mark.parametrize("name", ["a.xml", "a.html"])
def test_a_flood_of_tags_is_refused(refusal, save, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_TAGS", 1000)
    assert "limit of 1,000 tags" in refusal(save(name, "<r>" + "<br/>" * 1000 + "</r>"))


def test_html_is_its_visible_text(read, save):
    page = """<html><head><title>T</title><style>p {}</style></head><body><h1>Caf&eacute;</h1>
    <p>One   <b>b</b>old<script>x = 1</script> <!-- no -->word<br>next</p><p hidden>no</p>
    <table><tr><td>a</td><td>b</td></tr></table><pre>x  y</pre></body></html><p>After</p>"""
    assert read(save("a.html", page)).texts == [
        "Café\n\nOne bold word\nnext\n\na b\n\nx  y\n\nAfter"
    ]


def test_html_in_the_encoding_that_it_declares(read, refusal, save):
    page = "<p>café</p>".encode("cp1252")
    assert read(save("a.html", b'<meta charset="iso-8859-1">' + page)).texts == ["café"]
    assert "--encoding" in refusal(save("b.html", page))


def test_html_too_deep_to_parse_is_never_cut_short(refusal, save):
    assert "cannot be read past" in refusal(save("a.html", "<div>a" * 5000))


def test_tei_utterances(read, save):
    found = read(save("a.xml", TEI), element="U", by="who")
    assert found.documents == [("Hello all.\n\nSecond part.", "u1", "#a"), ("Thanks.", "u2", "#b")]
    assert read("a.xml", element="seg", by="who", where="lang=en").groups == ["#a", "#a"]
    assert read("a.xml").texts == ["\n\n".join(found.texts)]


def test_a_wrong_or_missing_element(refusal, save):
    assert "seg" in refusal(save("a.xml", TEI), element="speech")
    assert "--element" in refusal("a.xml", by="who")
    assert "has no <p>" in refusal("a.xml", element="p")


def test_an_element_inside_its_like_counts_once(read, save):
    save("a.xml", "<r><div>a <div>b</div></div><div><note>c</note></div></r>")
    assert read("a.xml", element="div").texts == ["a b", "c"]


def test_a_record_with_a_text_field_leaves_out_its_other_fields(read, save):
    save("a.xml", "<r><item><party>A</party><body>Words</body></item></r>")
    assert read("a.xml", element="item", by="party").documents == [("Words", "a.xml:1", "A")]


@pytest.mark.parametrize("element", [None, "u"])
@pytest.mark.parametrize(
    "doctype",
    [
        '[<!ENTITY e SYSTEM "other.txt">]',
        '[<!ENTITY e SYSTEM "other.txt"><!ENTITY own "words">]',
        'SYSTEM "other.dtd"',
        'SYSTEM "other.dtd" [<!ENTITY own "words">]',
        '[<!ENTITY own "words"><!ENTITY % e SYSTEM "other.dtd">%e;]',
    ],
)
def test_external_entities_are_neither_resolved_nor_dropped(refusal, save, doctype, element):
    save("other.txt", "inner words")
    save("other.dtd", '<!ENTITY e "inner words">')
    save("a.xml", f"<!DOCTYPE r {doctype}><r><u>a &e;</u></r>")
    message = refusal("a.xml", element=element)
    assert "entity &e;" in message and "inner words" not in message


def test_internal_entities_read_as_their_text(read, save):
    entities = '<!ENTITY e "caf&#233;"><!ENTITY place "the &e;">'
    save("a.xml", f'<!DOCTYPE r [{entities}]><r><u who="&e;">In &place;.</u></r>')
    assert read("a.xml", element="u", by="who").documents == [("In the café.", "a.xml:1", "café")]
    assert read("a.xml").texts == ["In the café."]


def test_an_entity_that_holds_elements_counts_each_time(read, save):
    save("a.xml", '<!DOCTYPE r [<!ENTITY aye "<u>Aye</u>">]><r>&aye;<u>No</u>&aye;&aye;</r>')
    assert read("a.xml", element="u").texts == ["Aye", "No", "Aye", "Aye"]


def test_entities_that_multiply_are_refused(refusal, save):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    save("a.xml", f'<!DOCTYPE r [<!ENTITY e0 "ha">{entities}]><r>&e9;</r>')
    assert "entities expand past the limit" in refusal("a.xml")


def test_broken_xml_names_its_line(refusal, save):
    assert "a.xml, line 3" in refusal(save("a.xml", "<r>\n<u>a</u>\n<u>b</r>"), element="u")


def test_word_tables_count_and_headers_are_mentioned(read):
    document = docx.Document()
    document.add_paragraph("One\ttwo")
    table = document.add_table(1, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "Cell"
    document.sections[0].header.paragraphs[0].text = "Draft"
    document.save("a.docx")
    found = read("a.docx")
    assert found.texts == ["One\ttwo\n\nCell"] and "headers" in found.notes


def test_word_changes_are_accepted_and_a_text_box_counts_once(read, pack):
    box = "<w:p><w:r><w:t>Box</w:t></w:r></w:p>"
    body = (
        "<w:p><w:ins><w:r><w:t>New</w:t></w:r></w:ins><w:del><w:r><w:delText>Old</w:delText>"
        "</w:r></w:del><w:r><w:instrText>PAGE</w:instrText></w:r>"
        f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></w:p>"
    )
    xml = f'<w:document xmlns:w="w" xmlns:mc="mc">{body}</w:document>'
    assert read(pack("a.docx", {"word/document.xml": xml})).texts == ["New\n\nBox"]


def pdf(name, *pages):
    with PdfPages(name) as file:
        for text in pages:
            figure = Figure()
            figure.text(0.1, 0.5, text)
            file.savefig(figure)
    return name


def test_pdf_pages_without_text_are_never_silent(read, refusal):
    found = read(pdf("a.pdf", "First page", "", "Last page"))
    assert found.texts == ["First page\n\nLast page"] and "no text on 1 page" in found.notes
    assert "OCR" in refusal(pdf("b.pdf", ""))


def test_splitting(read, save):
    text = "Mr. Smith spoke first. Was he right? We think so.\n \nThe vote was 3.5 to one."
    save("a.csv", f'id,party,text\n7,A,"{text}"\n8,B,\n')
    assert read("a.csv", split="paragraph", by="party").documents == [
        ("Mr. Smith spoke first. Was he right? We think so.", "7#1", "A"),
        ("The vote was 3.5 to one.", "7#2", "A"),
        ("", "8", "B"),
    ]
    assert read("a.csv", split="sentence").texts[:3] == [
        "Mr. Smith spoke first.",
        "Was he right?",
        "We think so.",
    ]
    assert "stayed whole" in read(texts=["a\nb"], split="paragraph").notes


@pytest.mark.parametrize(
    "sentences",
    [
        ["今天很好。", "你呢？"],
        ["वे आए।", "हम गए।"],
        ["هل جاء؟", "نعم."],
        ["Τι είπε;", "Δεν ξέρω."],
        ["Его встретил проф. Иванов.", "Это было давно."],
        ["A line that\nwraps.", "Next."],
    ],
)
def test_sentences_in_other_scripts(read, sentences):
    assert read(texts=[" ".join(sentences)], split="sentence").texts == sentences
