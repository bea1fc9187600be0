"""Random texts, written by other libraries, must come back as the same documents."""

import csv
import random
import sqlite3
from contextlib import closing

import pandas as pd
import pyreadstat
import pytest
import rdata

PIECES = [
    *"ab ,;|\"'\n\\=<&#{0",
    *["é", "e\u0301", "中文", "नमस्ते", "😀", "\u00a0", "\u2028", "NA", "007", "text", '""', "\n\n"],
]


def write_sqlite(frame, name):
    with closing(sqlite3.connect(name)) as database:
        frame.to_sql("speeches", database, index=False)


WRITERS = {
    "a.csv": lambda frame, name: frame.to_csv(name, index=False),
    "index.csv": lambda frame, name: frame.to_csv(name, sep=";", lineterminator="\r\n"),
    "quoted.csv.gz": lambda frame, name: frame.to_csv(name, index=False, quoting=csv.QUOTE_ALL),
    "a.csv.zip": lambda frame, name: frame.to_csv(name, index=False),
    "a.tsv.bz2": lambda frame, name: frame.to_csv(name, index=False, sep="\t"),
    "a.jsonl.xz": lambda frame, name: frame.to_json(name, orient="records", lines=True),
    "a.json": lambda frame, name: frame.to_json(name, orient="records", force_ascii=False),
    "a.xml": lambda frame, name: frame.to_xml(name, index=False),
    "a.parquet": lambda frame, name: frame.to_parquet(name, row_group_size=7),
    "a.feather": lambda frame, name: frame.to_feather(name, chunksize=7),
    "a.csv.tar": lambda frame, name: frame.to_csv(name, index=False),
    "a.sqlite": write_sqlite,
    "a.xpt": pyreadstat.write_xport,
    "a.dta": lambda frame, name: frame.to_stata(name, version=118, convert_strl=["text"]),
    "a.sav": pyreadstat.write_sav,
    "a.rds": lambda frame, name: rdata.write_rds(name, frame.astype(object)),
    "a.rda": lambda frame, name: rdata.write_rda(name, {"speeches": frame.astype(object)}),
}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("name", [*WRITERS, "a.xlsx", "a.ods"])
def test_documents_survive_each_format(read, workbook, ods, name, seed):
    draw = random.Random(seed)
    rows = []
    for number in range(40):
        text = "".join(draw.choices(PIECES, k=draw.choice([0, 1, 3, 30])))
        # Stata, SPSS and SAS pad strings with spaces, so trailing ones cannot survive.
        text = text.rstrip(" ") if name in ("a.dta", "a.sav", "a.xpt") else text
        rows.append([f"{number:03}", draw.choice(["A", "Ü, B"]), text])
    header = ["id", "party", "text"]
    if name == "a.xlsx":
        workbook(name, Data=[header, *rows])
    elif name == "a.ods":
        ods(name, [header, *rows])
    else:
        WRITERS[name](pd.DataFrame(rows, columns=header), name)
    found = read(name, by="party", element="row" if name == "a.xml" else None)
    assert found.documents == [(text if text.strip() else "", id, by) for id, by, text in rows]
