"""Compressed files and R's give what the plain file does."""

import gzip
import os
import shutil
import subprocess
import zipfile

import pytest
import rdata

from varsure.core.errors import InputError
from varsure.core.frames import text_columns
from varsure.tables import limits
from varsure.tables.reading.table import read_table
from varsure.tables.table_settings import FileSettings

SAVE = """
d <- data.frame(n = c(1L, NA), f = ordered(c("hi", "lo"), c("lo", "hi")), l = c(TRUE, NA),
  s = c("u", NA), d = as.Date(c("1950-03-04", NA)), w = as.difftime(c(2, NA), units = "weeks"),
  p = as.POSIXct(c("2020-01-02 00:30", NA), tz = "Europe/Berlin"))
d$h <- structure(c(1, 2), labels = c(male = 1, female = 2), class = c("haven_labelled", "double"))
d$z <- scale(c(1, 3), scale = FALSE)
class(d) <- c("tbl_df", "tbl", "data.frame")
saveRDS(d, "d.rds"); save(d, cars, file = "d.rda", compress = "xz"); saveRDS(1:3, "none.rds")
"""


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_a_packed_table_is_the_plain_one(load, clinic, assert_is_clinic, tmp_path):
    clinic.to_csv(packed := tmp_path / "t.csv.gz", index=False)
    assert_is_clinic(load(packed))
    files = {"export/t.parquet": clinic.to_parquet(), "__MACOSX/export/._t.parquet": "x"}
    assert_is_clinic(load(zipped(tmp_path / "t.zip", files)))


def test_an_archive_of_several_files_is_refused(load, tmp_path):
    with pytest.raises(InputError, match=r"one table, and holds 'a\.csv', 'b\.csv'"):
        load(zipped(tmp_path / "t.zip", {"a.csv": "x", "b.csv": "y"}))


@pytest.mark.parametrize("name", ["t.csv.gz", "t.zip", "t.rds"])
def test_the_limit_on_size_holds_once_unpacked(load, tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "FILE_BYTES", limits.Limit(10_000, "bytes"))
    content, path = b"0,1\n" * 5000, tmp_path / name
    zipped(path, {"t.csv": content}) if name == "t.zip" else path.write_bytes(
        gzip.compress(content)
    )
    with pytest.raises(InputError, match="unpacks to more than the limit of 10,000 bytes"):
        load(path)


def test_an_rds_file_is_the_plain_table(load, clinic, assert_is_clinic, tmp_path):
    # rdata cannot write pandas 3's own type of text.
    text = dict.fromkeys(text_columns(clinic), object)
    rdata.write_rds(tmp_path / "t.rds", clinic.astype(text))
    assert_is_clinic(load(tmp_path / "t.rds"))


@pytest.mark.skipif(not (shutil.which("Rscript") or os.environ.get("CI")), reason="needs R")
def test_r_s_own_files_keep_their_dates_orders_and_labels(tmp_path):
    subprocess.run(["Rscript", "-e", SAVE], cwd=tmp_path, check=True)
    for name in ("d.rds", "d.rda"):
        table = read_table(tmp_path / name, FileSettings(), ["f"])
        first, second = ([table.cell(column, row) for column in table.columns] for row in (0, 1))
        assert first == [
            "1",
            "hi",
            "True",
            "u",
            "1950-03-04",
            "14",
            "2020-01-02 00:30:00",
            "1",
            "-1",
        ]
        assert second == ["", "lo", "", "", "", "", "", "2", "1"]
        assert table.orders == {"f": ["lo", "hi"]}
        assert table.labels == {"h": {"1": "male", "2": "female"}}
    assert list(read_table(tmp_path / "d.rda", FileSettings(sheet="cars")).columns) == [
        "speed",
        "dist",
    ]
    with pytest.raises(InputError, match="several data frames"):
        read_table(tmp_path / "d.rda", FileSettings())
    with pytest.raises(InputError, match="no data frame"):
        read_table(tmp_path / "none.rds", FileSettings())
