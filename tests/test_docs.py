"""The README and the docs are run, and must show what is really printed."""

import doctest
import importlib.util
import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pyncc2

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
needs_a_shell = pytest.mark.skipif(os.name != "posix", reason="the commands are for a Unix shell")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def shell(command):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = subprocess.run(
        command, shell=True, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert run.returncode == 0, f"{command}\n{run.stderr}"
    return run.stdout


@needs_a_shell
@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "console")], ids=lambda p: p.name)
def test_commands_print_what_is_shown(page, here):
    for block in blocks(page, "console"):
        for command, shown in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            printed = shell(command)
            same = doctest.OutputChecker().check_output(shown or "...", printed, doctest.ELLIPSIS)
            assert same, f"{command} printed\n{printed}"


@needs_a_shell
def test_the_readmes_first_command_gives_the_report_shown(here):
    """.ci/run runs it whole. Here pyncc2 is installed already."""
    shutil.copytree(here / "labor", here / "examples/labor")
    printed = shell(blocks(PAGES[0], "sh")[0].rpartition(".venv/bin/")[2])
    shown = blocks(PAGES[0], "text")[0]
    assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "pycon")], ids=lambda p: p.name)
def test_python_examples_give_what_is_shown(page, here):
    has_dask = importlib.util.find_spec("distributed") is not None
    code = "\n".join(block for block in blocks(page, "pycon") if has_dask or "dask" not in block)
    examples = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed


def test_every_option_is_documented_and_no_other(cli):
    commands = re.findall(r"^  (\S+) \[DIR\]", cli("--help").out, re.M)
    helps = "".join(cli(f"{command} --help").out for command in commands)
    pages = "".join((ROOT / f"docs/{name}.md").read_text("utf-8") for name in ("reference", "data"))
    real, documented = (set(re.findall(r"--[a-z][-\w]*", text)) for text in (helps, pages))
    assert real - {"--version"} == documented


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^-\w]", "", h.lower().replace(" ", "-")) for h in headings]


def test_the_readme_lists_every_page():
    linked = set(re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[0].read_text("utf-8")))
    assert linked == {page.name for page in PAGES[1:]}


def test_the_glossary_is_in_alphabetical_order():
    glossary = (ROOT / "docs/glossary.md").read_text("utf-8")
    terms = re.findall(r"^\*\*(.+?)\.\*\*", glossary, re.M)
    assert terms
    assert terms == sorted(terms, key=str.casefold)


@pytest.mark.parametrize(
    "name", [name for name in pyncc2.__all__ if inspect.isfunction(getattr(pyncc2, name))]
)
def test_a_public_function_documents_each_argument_and_its_example_runs(name, here):
    function = getattr(pyncc2, name)
    described = re.findall(r"^ *(\w+) : ", function.__doc__, re.M)
    assert sorted(described) == sorted(inspect.signature(function).parameters)
    assert "Returns\n" in function.__doc__
    examples = doctest.DocTestParser().get_doctest(function.__doc__, {}, name, name, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed


@pytest.mark.parametrize(
    "method", [pyncc2.Model.update, pyncc2.Model.save, pyncc2.Result.to_json, pyncc2.Result.to_html]
)
def test_a_public_methods_example_runs(method, here):
    examples = doctest.DocTestParser().get_doctest(method.__doc__, {}, method.__name__, None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed


def test_the_architecture_names_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    paths = re.findall(r"`((?:_\w+|tests)/[\w/.]+)`", page)
    folders = ROOT, ROOT / "src/pyncc2"
    assert paths
    assert [path for path in paths if not any((each / path).exists() for each in folders)] == []
