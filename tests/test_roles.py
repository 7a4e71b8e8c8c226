"""Columns that are no features, and features that a second file may lack."""

import pytest

from pyncc2 import DataError
from pyncc2._data.formats.read import as_table
from pyncc2._data.table.align import align
from pyncc2._data.table.roles import ReadRequest
from pyncc2._options.settings import ReadOptions

CSV = "size,soil,grew,plot\n1,sand,no,007\n2,peat,yes,007\n3,sand,no,08\n4,peat,yes,9\n"
ARFF = (
    "@relation r\n@attribute size numeric\n@attribute soil {peat,sand}\n"
    "@attribute grew {no,yes}\n@attribute plot string\n@data\n" + CSV.partition("\n")[2]
)


@pytest.fixture
def read(tmp_path):
    def read(text, request=None, **options):
        path = tmp_path / "table.txt"
        path.write_text(text)
        return as_table(path, (request or ReadRequest())._replace(options=ReadOptions(**options)))

    return read


@pytest.mark.parametrize("text", [CSV, ARFF])
def test_ids_and_groups_are_neither_features_nor_the_class(read, text):
    table = read(text, id="plot", group="plot")
    assert (table.schema.names, table.schema.target.name) == (("size", "soil"), "grew")
    assert table.origin.left_out == ("plot",)
    assert list(table.ids) == ["007", "007", "08", "9"]
    assert table.groups.values.tolist() == [0, 0, 1, 2]
    with pytest.raises(DataError, match="the class 'plot' is in group"):
        read(text, group="plot", class_name="plot")


def test_an_id_must_be_in_one_file_of_a_pair(read):
    schema = read(CSV, ReadRequest(ignore_must_exist=False), id="tag", group="plot").schema
    new = ReadRequest(like=schema, with_class=False)
    table = read("tag,size,soil\n01,2,sand\n", new, id="tag", group="plot")
    assert (list(table.ids), table.groups, table.notices) == (["01"], None, ())
    with pytest.raises(DataError, match="id 'tag' is no column"):
        read("size,soil\n2,sand\n", new, id="tag")
    with pytest.raises(DataError, match="id 'size' names a column that was learnt from"):
        read("size,soil\n2,sand\n", new, id="size")


@pytest.mark.parametrize("text", ["soil,x\nclay,1\nsand,1\n", "size,soil\nbig,clay\n?,sand\n"])
def test_an_optional_feature_may_be_absent_or_unreadable(read, text):
    schema = read(CSV, ignore=("plot",)).schema
    request = ReadRequest(like=schema, with_class=False)
    with pytest.raises(DataError, match="size"):
        read(text, request)
    table = read(text, request._replace(optional=frozenset({"size"})))
    aligned = align(table, schema, with_class=False, optional={"size"})
    assert [str(column.tolist()) for column in aligned.columns] == ["[nan, nan]", "[-1, 1]"]
    assert {j: rows.tolist() for j, rows in aligned.unknown.items()} == {1: [0]}


@pytest.mark.parametrize("text", [CSV, ARFF])
def test_every_training_row_needs_a_group(read, text):
    with pytest.raises(DataError, match=r":(5|10): no group in 'plot' \(1 row"):
        read(text.replace(",9", ",?"), group="plot")
    assert read(text, group="plot", missing=("9",)).groups.values.tolist() == [0, 0, 1, 2]
