import pytest
from tables import read

from pyncc2 import DataError
from pyncc2._data.formats.nonmar import read_declarations

NAMES = ("age", "% body fat", "training hours", "testing dose", "dose")


@pytest.fixture
def declare(write):
    path = write("t.csv", ",".join([*NAMES, "id", "c"]) + "\n1,2,3,4,5,6,a\n")
    schema = read(path, ignore=("id",)).schema
    return lambda text: read_declarations(write("NonMar.txt", text), schema)


@pytest.mark.parametrize(
    ("text", "training", "testing"),
    [
        ("", [], []),
        ("AGE ", ["age"], ["age"]),
        ("Training\t'age'\n\n% a comment\nTESTING \"dose\"", ["age"], ["dose"]),
        ("training age\r\ntesting age", ["age"], ["age"]),
        ("NonMar", NAMES, NAMES),
        ("% body fat", ["% body fat"], ["% body fat"]),
        ("testing % body fat % self-reported", [], ["% body fat"]),
        ("training hours", ["training hours"], ["training hours"]),
        ("testing training hours", [], ["training hours"]),
        ("'testing dose'", ["testing dose"], ["testing dose"]),
        ("age".encode("utf-16"), ["age"], ["age"]),
    ],
)
def test_forms(text, training, testing, declare):
    assert declare(text)[:2] == (tuple(training), tuple(testing))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dose\ntraining agee", "NonMar.txt:2: 'agee' is no feature. Did you mean 'age'"),
        ("C", "'c' is the class"),
        ("testing dose", "two ways. Use quotes"),
        ("training", "'training' is no feature"),
    ],
)
def test_refusals(text, message, declare):
    with pytest.raises(DataError, match=message):
        declare(text)


def test_a_column_left_out_gives_a_notice(declare):
    found = declare("id")
    assert found[:2] == ((), ())
    assert "'id' was left out" in found.notices[0]


@pytest.mark.parametrize("name", ["nonmar.txt", "NonMar.txt.txt", "NonMar", "NONMAR.TXT"])
def test_a_near_miss_stops_the_run(name, cli, write):
    write(name, "duration")
    assert "Rename it to NonMar.txt" in cli.refusal("test train.arff test.arff")
    assert cli.json("test train.arff test.arff --nonmar", name)["non_mar"]["training"] == [
        "duration"
    ]


def test_a_named_file_must_exist(cli):
    assert "none.txt: no such file" in cli.refusal("cv labor labor.arff --nonmar none.txt")


def test_the_console_and_the_report_say_what_was_assumed(cli, here):
    for folder, words in (("labor", "no NonMar.txt"), ("labor-nonmar", "in testing: pension")):
        assert words in cli(f"cv {folder}/labor.arff").out
        assert words in (here / folder / "Results_CV_labor.txt").read_text()
