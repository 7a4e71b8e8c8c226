import random
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest
import tables
from tables import cells, read

FORMS = Path(__file__).parent / "forms"
WEKA = Path("/usr/share/java/weka.jar")


def rows_of(table):
    return list(zip(*(column for _, column in table.values()), strict=True))


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize(("suffix", "save"), [("arff", tables.as_arff), ("csv", tables.as_csv)])
def test_split_loses_and_changes_nothing(seed, suffix, save, cli, write):
    table = tables.random_table(seed)
    write(f"t.{suffix}", save(table, random.Random(seed)))
    cli(f"split t.{suffix} --test-share 0.4 --without-class")
    options = {"nominal": tuple(name for name, (labels, _) in table.items() if labels)}
    training, testing = (
        cells(read(f"t-{part}.{suffix}", **options)) for part in ("training", "testing")
    )
    assert Counter(rows_of(training) + rows_of(testing)) == Counter(rows_of(table))
    classes = Counter(row[-1] for row in rows_of(table))
    for label, count in Counter(row[-1] for row in rows_of(testing)).items():
        assert abs(count - 0.4 * classes[label]) <= 1
    expected = cli.json(f"test t-training.{suffix} t-testing.{suffix}")["predictions"]
    assert cli.json(f"predict t-training.{suffix} t-noclass.{suffix}")["predictions"] == expected


def test_split_is_seeded_and_asks_before_replacing(cli, here):
    def testing(*more):
        cli("split train.arff --force", *more)
        return (here / "train-testing.arff").read_text()

    assert testing() == testing() != testing("--seed", 2)
    assert "Stan Matwin" in testing()
    assert "--force" in cli.refusal("split train.arff")


def test_a_lone_row_of_a_class_stays_in_training(cli, write, here):
    write("t.csv", "x,c\n1,a\n2,b\n3,b\n4,b\n")
    cli("split t.csv --test-share 0.9")
    assert "1,a" in (here / "t-training.csv").read_text()


def test_blank_by_condition_copies_the_other_cells(cli, write, here):
    write("t.csv", "id;kg;sex;c\n007;91,50;f;a\n008;95;m;a\n009;60,0;f;b\n=1;NA;f;b\n")
    assert cli.json("blank t.csv --feature kg --where kg>90 --where sex=F")["blanked"] == {"kg": 1}
    expected = "id;kg;sex;c\n007;;f;a\n008;95;m;a\n009;60,0;f;b\n=1;NA;f;b\n"
    assert (here / "t-blanked.csv").read_text() == expected


def test_blank_at_random_takes_its_share_of_each_feature(cli):
    cli("blank labor labor.arff --share 0.5 -o half.arff")
    before, after = cells(read("labor/labor.arff")), cells(read("labor/half.arff"))
    assert after.pop("class") == before["class"]
    for name, (_, column) in after.items():
        old = before[name][1]
        assert all(new in (None, cell) for new, cell in zip(column, old, strict=True))
        assert len(column) - column.count(None) == (len(old) - old.count(None)) // 2


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("pension=non", "Did you mean 'none'"),
        ("pension>none", "is nominal"),
        ("duration=long", "not a number"),
        ("duration>99", "no row meets"),
        ("durtion=1", "Did you mean 'duration'"),
    ],
)
def test_bad_conditions(condition, message, cli):
    assert message in cli.refusal("blank train.arff --where", condition)


@pytest.mark.skipif(not (WEKA.exists() and shutil.which("java")), reason="needs Debian's weka")
@pytest.mark.parametrize("source", ["letter-case-of-values", "utf16-bom", "sparse-rows", "odd"])
def test_weka_reads_the_copy_as_we_do(source, cli, write):
    odd = "@attribute 'a\\'b' {O'Brien,é,'?'}\n@attribute x real\n@attribute c {a}\n@data\n"
    odd += "O'Brien,nan,a\né,1e2,a\n'?',.5,a\n"
    write("t.arff", odd if source == "odd" else (FORMS / f"same/{source}.arff").read_bytes())
    cli("blank t.arff --share 0.01")
    java = ["java", "-Dfile.encoding=UTF-8", "-cp", WEKA, "weka.filters.AllFilter"]
    subprocess.run([*java, "-i", "t-blanked.arff", "-o", "weka.arff"], check=True)
    assert cells(read("weka.arff")) == cells(read("t.arff"))


def test_chained_calls_blank_independent_rows(cli, write):
    write("t.csv", "u,v,w,c\n" + "".join(f"{i}.5,{i}.1,{i}.2,{'ab'[i % 2]}\n" for i in range(800)))
    for source, name in zip("tuv", "uvw", strict=True):
        cli(f"blank {source}.csv --feature {name} --share 0.2 -o {name}.csv --as-is")
    gaps = Counter(row.count(None) for row in rows_of(cells(read("w.csv"))))
    assert gaps[3] < 20 and 260 < gaps[1] < 360  # 6.4 and 307 are expected


@pytest.mark.parametrize("heading", ["patient_id,", ""])
def test_split_parts_no_patient_and_no_copies(heading, cli, write, here):
    rng = random.Random(0)
    rows = [f"{rng.random():.4f},{rng.random():.4f},{'ab'[n % 2]}\n" for n in range(40)]
    named = [f"P{n},{row}" if heading else row for n, row in enumerate(rows)]
    write("t.csv", f"{heading}x,y,c\n" + "".join(named * 3))
    cli("split t.csv")
    parts = [(here / f"t-{part}.csv").read_text().split()[1:] for part in ("training", "testing")]
    assert sum(map(len, parts)) == 120 and set(parts[0]).isdisjoint(parts[1])
