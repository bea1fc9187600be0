"""Exports that are text: subtitles, bibliographies, mail and treebanks."""

import gzip
import io
import mailbox
import sys
from email.message import EmailMessage

import pytest
import rispy

from llmplan.corpus import limits
from llmplan.corpus.options import CorpusOptions
from llmplan.corpus.read import Corpus
from llmplan.errors import InputError

VTT = """WEBVTT - a hearing
Kind: captions

STYLE
::cue { color: red }

NOTE checked against
the recording

a1b2/14-0
0:0:1.5 --> 0:0:3.25 align:start
<v Chair>Order, <i>order</i>.</v>

00:04.000 --> 00:05.000
<v Chair>Salt &amp; pepper
1984

00:06.000 --> 00:07.000
<v.loud Clerk>NOTE that 2 &lt; 3.
"""
SRT = """1
00:00:01,000 --> 00:00:02,000
{\\an8}<font color="red">If a < b</font> and c > d,

2
00:00:03,000 --> 00:00:04,000

3
00:00:05,000 --> 00:00:06,000
1984
From here --> there.
"""
RIS = """Provider: A publisher

TY  - JOUR
T1  - Ferries
AU  - Island Group
AU  - Survey Team
Y1  - 2019/05/01/
N2  - First part,
wrapped.
N2  - Second part.
ER  -

TY  - BOOK
TI  - Bridges
PY  - 2021
AB  - Mend it.
N2  - Mend it.
ER  -
"""
WOS = """FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Island Group
   Survey Team
TI Ferries
AB First part,
   wrapped. Second part.
PY 2019
ER

PT J
TI Bridges
AB Mend it.
EA DEC 2021
ER

EF
"""
WOS_TABLE = """PT\tAU\tTI\tAB\tPY
J\tIsland Group\tFerries\tFirst part, wrapped. Second part.\t2019\t
J\t\tBridges\tMend it.\t2021\t
"""
BIBTEX = """% Encoding: UTF-8
@string{notes = "Policy Notes"}
@Article{same,
  Title = {{F}erries},
  journal = notes,
  Abstract = {First part,
              wrapped. Second part.},
  year = 2019,
}
@comment{jabref-meta: databaseType:bibtex;}
@book{same, title = "Bridges", abstract = "Mend it.", date = {2021-03-01}}
"""
MBOX = """From a@example.org Mon May  4 10:00:00 2020
From: Office <a@example.org>
Subject: =?utf-8?q?Caf=C3=A9?=
Date: Mon, 04 May 2020 10:00:00 +0000

Dear all,

From the start we said:
Note: no.
>From then on, yes.

From b@example.org Tue May  4 10:00:00 2021
From: b@example.org
Content-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

<p>Tr=E8s <b>bien</b></p>
"""
EML = "From: a@example.org\nMessage-ID: <1@example.org>\nSubject: Ferries\n\nDear all.\n"


def word(number, form, misc="_"):
    return f"{number}\t{form}\t_\t_\t_\t_\t_\t_\t_\t{misc}\n"


CONLLU = (
    "# newdoc id = d1\n# sent_id = 1\n# speaker = Chair\n# text = Ja = gut\n"
    + (word(1, "Ja") + word(2, "=") + word(3, "gut") + "\n# sent_id = 2\n")
    + (word("1-2", "Zum") + word(1, "Zu") + word(2, "dem") + word("2.1", "ist"))
    + (word(3, "Wohl", "SpaceAfter=No") + word(4, "!") + "\n")
)
ABSTRACTS = ["First part, wrapped. Second part.", "Mend it."]
EXPORTS = {
    "a.vtt": (VTT, ["Order, order.\nSalt & pepper\n1984\nNOTE that 2 < 3."]),
    "a.srt": (SRT, ["If a < b and c > d,\n1984\nFrom here --> there."]),
    "a.ris": (RIS, ABSTRACTS),
    "a.ciw": (WOS, ABSTRACTS),
    "table.ciw": (WOS_TABLE, ABSTRACTS),
    "a.bib": (BIBTEX, ABSTRACTS),
    "a.mbox": (
        MBOX,
        ["Dear all,\n\nFrom the start we said:\nNote: no.\nFrom then on, yes.\n", "Très bien"],
    ),
    "a.eml": (EML, ["Dear all.\n"]),
    "a.conllu": (CONLLU, ["Ja = gut", "Zum Wohl!"]),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_read_as_what_it_holds(read, save, name):
    content, texts = EXPORTS[name]
    found = read(save(name, content))
    assert found.texts == texts
    assert f"Read {name} as " in found.notes and "--input-format text" in found.notes
    assert any(note.kind.in_release_0_1 for note in found.corpus.notes())
    assert read(name, input_format="text").texts == [content]


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_known_however_it_is_saved(read, save, monkeypatch, name):
    content, texts = EXPORTS[name]
    assert read(save("a.txt", "\ufeff" + content.replace("\n", "\r\n"))).texts == texts
    assert read(save(f"{name}.gz", gzip.compress(content.encode()))).texts == texts
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode())))
    piped = read("-")
    assert piped.texts == texts and piped.corpus.hashes()


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_cut_anywhere_is_read_or_refused_with_a_place(read, save, name):
    content, texts = EXPORTS[name]
    for end in range(0, len(content), 3):
        try:
            assert len(read(save(name, content[:end])).texts) <= len(texts)
        except InputError as error:
            assert str(error).startswith(f"{name}, line ")


@pytest.mark.parametrize(
    ("name", "content", "line"),
    [
        ("a.vtt", VTT[: VTT.index("00:07.000")], 18),
        ("a.vtt", VTT[: VTT.index(" --> 00:07.000")], 18),
        ("a.srt", SRT.replace("03,000 -->", "03,000 ->"), 6),
        ("a.srt", SRT + "\n4\n", 13),
        ("a.srt", SRT[: SRT.index("1984")], 9),
        ("a.srt", "Just prose.\n", 1),
        ("a.ris", RIS[: RIS.index("Mend")], 13),
        ("a.ris", RIS.replace("ER  -\n", "", 1), 3),
        ("a.ris", RIS.replace("TY  - BOOK\n", ""), 13),
        ("a.txt", WOS.removesuffix("EF\n"), 12),
        ("a.txt", WOS_TABLE[: WOS_TABLE.index(" it.")], 3),
        ("a.bib", BIBTEX[: BIBTEX.index(" it.")], 11),
        ("a.bib", BIBTEX.replace("{{F}erries}", "{{Ferries}"), 3),
        ("a.mbox", MBOX[: MBOX.index("Content-Transfer")], 12),
        ("a.conllu", CONLLU[: CONLLU.index("gut\t")], 7),
        ("a.conllu", CONLLU[: CONLLU.index("3\tgut")], 1),
    ],
    ids=range(16),
)
def test_a_cut_or_damaged_export_names_the_place(refusal, save, name, content, line):
    assert refusal(save(name, content)).startswith(f"{name}, line {line}: ")


@pytest.mark.parametrize(
    "prose",
    [
        "WEBVTT is a format for subtitles.\n\nWe used it.\n",
        "1\nThe first point --> the second.\n",
        "Each record opens so:\n\nTY  - JOUR\nTI  - Ferries\nER  -\n",
        "TY  - thanks for writing.\nMore soon.\n",
        "FN stands for the party.\nVR was its leader.\n",
        "@council{please, mend the bridge}\n",
        "Cite it as\n@book{key, title = {Bridges}}\n",
        "@book{key, title = {Bridges}}\n\nThis book argues that we should mend it.\n",
        "TY  - JOUR\nTI  - Ferries\nER  - \nEach record of ours looks like that.\n",
        "From Monday at 10:30 we meet.\nPlace: the hall\n\nAll are welcome.\n",
        "From: The chair\nTo: All members\nSubject: Ferries\nDate: 4 May\n\nA memo.\n",
        "# text = what we say\n1 thing\n",
    ],
)
def test_prose_that_resembles_an_export_stays_prose(read, save, prose):
    assert read(save("a.txt", prose)).texts == [prose]


@pytest.mark.parametrize("name", ["a.ris", "a.ciw", "table.ciw", "a.bib"])
def test_references_have_a_title_and_a_year(read, save, name):
    found = read(save(name, EXPORTS[name][0]), text="title", by="year")
    assert found.documents == [("Ferries", f"{name}:1", "2019"), ("Bridges", f"{name}:2", "2021")]


def test_references_as_rispy_writes_them(read, save):
    entries = [{"type_of_reference": "JOUR", "authors": ["A", "B"], "abstract": "Überall."}] * 2
    assert read(save("a.ris", rispy.dumps(entries)), where="author=B").texts == ["Überall."] * 2


def test_ris_whose_dashes_a_word_processor_changed(read, save):
    assert read(save("a.ris", RIS.replace("  - ", "\u00a0 – "))).texts == ABSTRACTS


def test_exports_that_were_joined_are_read_whole(read, save):
    assert read(save("a.txt", f"\ufeff{WOS}\ufeff{WOS}")).texts == ABSTRACTS * 2


def test_a_bibliography_without_abstracts_offers_the_titles(read, save):
    assert "--text title" in read(save("a.bib", "@book{a, title = {Bridges}}")).notes


def test_latex_reads_as_it_prints(read, save):
    save("a.bib", r"@book{a, abstract = {50% of {B}r{\"u}cken \& \emph{more}, at $5}, note = {x}}")
    assert read("a.bib", by="note").documents == [("50% of Brücken & more, at $5", "a.bib:1", "x")]
    assert read(save("b.bib", BIBTEX), by="source").groups == ["Policy Notes", "(missing)"]


def test_naming_the_speaker_makes_a_document_of_each_turn(read, save):
    assert read(save("a.vtt", VTT), by="speaker").documents == [
        ("Order, order.\nSalt & pepper\n1984", "a.vtt:1", "Chair"),
        ("NOTE that 2 < 3.", "a.vtt:2", "Clerk"),
    ]
    zoom = "WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.000\nDr. Chair: Order.\n"
    assert read(save("b.vtt", zoom), by="speaker").groups == ["Dr. Chair"]


def test_rolling_captions_count_once(read, save):
    cues = [" \nso<00:00:01.500><c> we</c>", "so we\n ", "so we\nbegin<00:00:03.000><c> now</c>"]
    save("a.vtt", "WEBVTT\n" + "".join(f"\n00:01.000 --> 00:02.000\n{cue}\n" for cue in cues))
    found = read("a.vtt")
    assert found.texts == ["so we\nbegin now"] and "Left out 2 lines" in found.notes


def subrip(*cues):
    times = "00:00:01,000 --> 00:00:02,000"
    return "".join(f"{number}\n{times}\n{cue}\n\n" for number, cue in enumerate(cues, 1))


def test_rolling_captions_count_once_as_subrip_too(read, save):
    cues = ["\nso we", "so we\n ", "so we\nbegin", "begin\n ", "begin\nright now"]
    assert read(save("a.srt", subrip(*cues))).texts == ["so we\nbegin\nright now"]
    chant = ["No", "No", "No", "No\nmore cuts"]
    assert read(save("b.srt", subrip(*chant))).texts == ["\n".join(chant)]


def test_subtitles_with_a_blank_line_after_every_line(read, save):
    save("a.srt", subrip("1984", "NOTE this\nwell").replace("\n", "\r\r\n"))
    assert read("a.srt").texts == ["1984\nNOTE this\nwell"]


def test_only_tags_are_left_out_of_a_cue(read, save):
    save("a.srt", subrip("<I>So</I> <laughs> we<br>begin"))
    assert read("a.srt").texts == ["So <laughs> we\nbegin"]


def test_cues_without_numbers_in_a_text_file(read, save):
    assert read(save("a.txt", "0:0:1.0 --> 0:0:2.5\nOrder.\n")).texts == ["Order."]


def test_a_transcript_cut_within_the_id_of_a_cue(refusal, save):
    assert "line 21" in refusal(save("a.vtt", VTT + "\n3f2a9c1e-77b0"))


def test_bibtex_joins_the_pieces_of_a_value(read, save):
    strings = '@string{sea = "sea"}\n@string{Notes = sea # { notes}}\n'
    entry = '@book{a, abstract = "By " # SEA # {, #1 } # 2020 # " {"}a = b{"}", journal = notes}'
    found = read(save("a.bib", strings + entry), by="source")
    assert found.documents == [('By sea, #1 2020 "a = b"', "a.bib:1", "sea notes")]


def test_bibtex_strings_cannot_grow_without_limit(refusal, save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT", 1000)
    assert "@string" in refusal(save("a.bib", '@string{a = "x"}\n' + "@string{a = a # a}\n" * 20))


@pytest.mark.parametrize("damaged", [("notes,", "notes"), ("@Article", "Article")])
def test_bibtex_whose_damage_would_lose_an_abstract(refusal, save, damaged):
    assert refusal(save("a.bib", BIBTEX.replace(*damaged))).startswith("a.bib, line 3: ")


@pytest.mark.parametrize("name", ["a.ris", "a.txt"])
def test_ris_with_one_space_before_each_dash(read, save, name):
    assert read(save(name, RIS.replace("  -", " -"))).texts == ABSTRACTS
    assert read(save(name, RIS.replace("wrapped.", "UK - it."))).texts[0].count("UK - it.") == 1


def test_a_copyright_notice_is_no_part_of_an_abstract(read, save):
    notice = "AB  - Copyright of Notes is the property of its owners\nand may not be copied.\n"
    found = read(save("a.ris", RIS.replace("N2  - Mend it.\n", notice)))
    assert found.texts == ABSTRACTS and "1 copyright notice" in found.notes


@pytest.mark.parametrize(
    ("charset", "codec", "text"),
    [("gb2312", "gbk", "镕"), ("windows-874", "cp874", "เรือ"), ("shift_jis", "cp932", "①")],
)
def test_mail_is_decoded_as_mail_programs_mean_its_charset(read, save, charset, codec, text):
    head = f"From a@example.org\nContent-Type: text/plain; charset={charset}\n\n"
    assert read(save("a.eml", (head + text).encode(codec))).texts == [text]


def test_a_mailbox_that_stops_in_mid_line_gets_a_warning(read, save):
    assert "may be cut" not in read(save("a.mbox", MBOX)).notes
    assert "line 1: the last message" in read(save("a.mbox", MBOX[: MBOX.index(" said")])).notes


def test_ris_cut_within_the_first_tag_of_a_record(refusal, save):
    assert "line 3" in refusal(save("a.ris", RIS[: RIS.index("  - BOOK")]))


def test_a_treebank_keeps_its_comments(read, save):
    assert read(save("a.conllu", CONLLU), by="speaker").groups == ["Chair", "(missing)"]
    assert read("a.conllu", by="document").groups == ["d1", "d1"]


def test_a_document_without_an_id_is_not_the_one_before(read, save):
    save("a.conllu", f"{CONLLU}# newdoc\n{word(1, 'Nein')}\n")
    assert read("a.conllu", by="document").groups == ["d1", "d1", "(missing)"]


@pytest.mark.parametrize("comment", ["", "# text = ___ __\n"])
def test_a_treebank_without_its_words_gets_a_warning(read, save, comment):
    assert "underscores" not in read(save("a.conllu", CONLLU)).notes
    save("a.conllu", f"{CONLLU}{comment}{word(1, '_')}{word(2, '_')}\n")
    assert "words of 1 sentence" in read("a.conllu").notes


def test_mail_keeps_its_headers(read, save):
    assert read(save("a.mbox", MBOX), by="from").groups == ["a@example.org", "b@example.org"]
    assert read("a.mbox", by="subject", where="year=2020").groups == ["Café"]


def message_with_attachment(text, **settings):
    message = EmailMessage()
    message["From"] = "a@example.org"
    message.set_content(text, **settings)
    message.add_alternative(f"<p>{text} again</p>", subtype="html")
    message.add_attachment("Not the message.", filename="notes.txt")
    return message


def test_mail_as_python_writes_it(read):
    box = mailbox.mbox("a.mbox")
    box.add(message_with_attachment("Привет\nFrom here\n", charset="koi8-r", cte="base64"))
    box.add(message_with_attachment("From here\n\nFrom there\n"))
    box.close()
    found = read("a.mbox")
    assert found.texts == ["Привет\nFrom here\n", "From here\n\nFrom there\n"]
    assert "Left out 2 attachments" in found.notes


def test_a_message_without_its_last_part_is_refused(refusal, save):
    content = message_with_attachment("Dear all").as_bytes()
    assert "lacks its last part" in refusal(save("a.eml", content[:-60]))


def test_mail_that_does_not_say_its_encoding(read, refusal, save):
    save("a.eml", "From: a@example.org\n\nTrès".encode("cp1252"))
    assert "--encoding" in refusal("a.eml")
    assert read("a.eml", encoding="cp1252").texts == ["Très"]


def test_a_prompt_finds_the_columns_of_an_export_named_as_text(save):
    corpus = Corpus(CorpusOptions(corpus=[save("savedrecs.txt", WOS)]))
    found = corpus.find_columns(["title", "other"])
    assert found.columns == {"title": "title"} and found.texts == ["abstract"]


@pytest.mark.parametrize(
    "content",
    [
        "1.\nTY  - JOUR\nAB  - Words\nER  - \n",
        "PT J\nAU Staff\nAB Words\nER\n\nEF",
        "@Comment{jabref-meta: databaseType:bibtex;}\n\n@article{a,\n abstract = {Words}\n}\n",
    ],
    ids=["ris", "wos", "bibtex"],
)
def test_a_bibliography_named_as_text_may_open_in_other_ways(read, save, content):
    assert read(save("a.txt", content)).texts == ["Words"]


def test_latex_commands_keep_their_words_and_signs(read, save):
    save("a.bib", r"@misc{a, abstract = {\texttt{lm} \mbox{gave} p {\textless} 1 \href{a}{here}}}")
    assert read("a.bib").texts == ["lm gave p < 1 here"]


def test_a_numbered_cue_without_times_is_refused(refusal, save):
    save("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nOne\n\n2\nTwo\n\n")
    assert refusal("a.srt").startswith("a.srt, line 6: this cue has no times")


def test_mail_in_utf16_is_not_sent_back_to_the_same_flag(refusal, save):
    save("a.eml", "From: a@example.org\n\nWords\n".encode("utf-16"))
    assert "Save it as UTF-8" in refusal("a.eml", encoding="utf-16")


def test_telegram_is_known_by_a_text_in_pieces(read, save):
    message = '{"id": 1, "type": "message", "date": "2020", "text": ["a", {"text": "b"}]}'
    assert read(save("a.json", f'{{"messages": [{message}]}}')).texts == ["ab"]


def test_a_mailbox_may_date_its_messages_in_digits(read, save):
    message = "From a@example.org 2020-01-02 10:00\nSubject: Ferry\n\nWords\n\n"
    assert read(save("a.mbox", message * 2)).texts == ["Words\n"] * 2


def test_a_reference_keeps_its_date(read, save):
    save("a.ris", "TY  - NEWS\nAB  - Words\nDA  - 2020/01/02\nER  - \n")
    assert read("a.ris", by=["date", "year"]).groups == ["2020/01/02 / 2020"]
