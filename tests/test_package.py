import ast
import dataclasses
import inspect
import typing
from functools import partial
from pathlib import Path

import pytest

import pyncc2
import pyncc2.sklearn

SOURCE = Path(pyncc2.__file__).parent
LAYERS = [
    {"_version", "_words", "_citations", "_arrays", "_parallel"},
    {"_errors"},
    {"_options", "_data"},
    {"_data.table", "_learning.maths"},
    {"_data.checks"},
    {"_data.formats", "_learning.batched"},
    {"_learning.classifiers"},
    {"_learning"},
    {"_validation.statistics"},
    {"_validation"},
    {"_reports"},
    {"_commands.describe"},
    {"_commands"},
    {"_api"},
    {"_cli", "sklearn", "__init__"},
    {"__main__"},
]


def public(thing):
    fields = [f.name for f in dataclasses.fields(thing)] if dataclasses.is_dataclass(thing) else []
    return {*dir(thing), *fields}


def test_the_public_names():
    """A name may join these lists, and may never leave them."""
    released = {
        pyncc2: "DataError Estimate Explanation Model OptionError Predictions Result Table "
        "calculator compare cross_validate describe explain fit load_model mar_sensitivity "
        "predict read_table sklearn test",
        pyncc2.sklearn: "EvidenceClassifier MDLDiscretizer NaiveBayes NaiveCredalClassifier "
        "NumericalClassifier determinacy_scorer set_accuracy_scorer single_accuracy_scorer "
        "u65_scorer u80_scorer",
        pyncc2.Table: "classes features missing notices to_frame",
        pyncc2.Model: "classes epsilon features notices s save update",
        pyncc2.Estimate: "high low mean rows sd",
        pyncc2.Predictions: "ambiguity labels lower scores sets upper",
        pyncc2.Result: "class_accuracy classes confusion findings held_out indicators notices "
        "predictions to_html to_json",
        pyncc2.Explanation: "account base bootstrap causes evidence id lower measurements nbc ncc2 "
        "odds posterior robustness row sentences tipping_point upper",
    }
    for holder, names in released.items():
        assert set(names.split()) <= public(holder)


def test_every_type_that_the_library_returns_is_exported():
    def classes_in(hint):
        if isinstance(hint, type) and hint.__module__.startswith("pyncc2"):
            yield hint
        for argument in typing.get_args(hint):
            yield from classes_in(argument)

    exported = [getattr(pyncc2, name) for name in pyncc2.__all__]
    hints = [typing.get_type_hints(f)["return"] for f in exported if inspect.isfunction(f)]
    for kind in filter(inspect.isclass, exported):
        hints += [hint for name, hint in typing.get_type_hints(kind).items() if name[0] != "_"]
        for name, member in inspect.getmembers(kind, lambda member: isinstance(member, property)):
            hints += [typing.get_type_hints(member.fget)["return"]] * (name[0] != "_")
    assert {kind for hint in hints for kind in classes_in(hint)} - set(exported) == set()


def test_imports_run_one_way():
    level = {name: place for place, layer in enumerate(LAYERS) for name in layer}

    def layer_of(parts):
        return next(name for name in (".".join(parts[:2]), parts[0]) if name in level)

    for path in SOURCE.rglob("*.py"):
        layer = layer_of(path.relative_to(SOURCE).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("pyncc2"):
                for alias in node.names:
                    other = layer_of((*node.module.split("."), alias.name)[1:])
                    assert other == layer or level[other] < level[layer], f"{path} imports {other}"


def test_the_library_raises_and_neither_prints_nor_writes(here, capsys):
    before = set(here.rglob("*"))
    table = pyncc2.read_table("labor-nonmar/labor.arff")
    assert (len(table), table.missing.sum(), table.classes) == (57, 326, ("bad", "good"))
    plain = pyncc2.cross_validate(table, runs=1)
    declared = pyncc2.cross_validate(table, runs=1, non_mar_file="labor-nonmar/NonMar.txt")
    assert (
        declared.indicators["ncc2"]["determinacy"].mean
        < plain.indicators["ncc2"]["determinacy"].mean
    )
    with pytest.raises(pyncc2.OptionError):
        pyncc2.cross_validate(table, s=-1)
    with pytest.raises(pyncc2.DataError, match="Did you mean 'pension'"):
        pyncc2.fit(table, non_mar_training=["pensoin"])
    with pytest.raises(TypeError, match="'epsilom'"):
        pyncc2.predict(table, "noclass.arff", epsilom=0.1)
    assert capsys.readouterr() == ("", "")
    assert set(here.rglob("*")) == before


def test_a_model_in_place_of_rows_is_refused_under_its_public_name(here):
    model = pyncc2.fit("train.arff")
    for call in (pyncc2.fit, pyncc2.cross_validate, model.update, partial(pyncc2.test, model)):
        with pytest.raises(TypeError, match=r"is needed, not Model\."):
            call(model)
