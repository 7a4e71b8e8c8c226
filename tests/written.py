"""What a command writes, read back as a reader sees it: every figure under its own label."""

import base64
import csv
import io
import re
from functools import cached_property
from html.parser import HTMLParser
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import TreeBuilder

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import LineCollection
from matplotlib.colors import same_color
from matplotlib.figure import Figure

TWO = ("no", "yes")
THREE = ("mild", "none", "severe")
SHARES = {TWO: (0.65, 0.35), THREE: (0.3, 0.5, 0.2)}

# "saved" is the CSV file that a page offers under each of its tables.
PAGES = ("page", "saved")
FILES = ("text", *PAGES)
MEDIA = ("console", *FILES)

# The predictions CSV has six digits, and so have the figures that are worked out from it.
PRECISION = 2e-5


def ward(n_rows, seed, classes=TWO):
    """Return patients whose classes, sites and gaps all differ in number, so that a swap shows."""
    rng = np.random.default_rng(seed)
    y = rng.choice(len(classes), n_rows, p=SHARES[classes])
    frame = pd.DataFrame(
        {
            "marker": rng.normal(5 + 1.4 * y).round(2),
            "echo": rng.normal(3 + 1.1 * y).round(2),
            "sign": np.where(rng.random(n_rows) < 0.2 + 0.45 * y / y.max(), "present", "absent"),
            "site": rng.choice(["east", "north", "west"], n_rows, p=(0.25, 0.42, 0.33)),
            "outcome": np.array(classes)[y],
        }
    )
    frame.loc[rng.random(n_rows) < 0.08 + 0.4 * (frame.site == "west"), "echo"] = np.nan
    frame.loc[rng.random(n_rows) < 0.05 + 0.2 * (y == 1), "sign"] = None
    return frame


# With these seeds, no two risks that a curve ranks differ only beyond the CSV's six digits.
DATA = {
    "two.csv": ward(200, 0),
    "two-new.csv": ward(150, 4),
    "three.csv": ward(200, 2, THREE),
    "three-new.csv": ward(50, 3, THREE),
}


def close_to(expected):
    return pytest.approx(np.asarray(expected, float), abs=PRECISION, nan_ok=True)


def limits_of(estimate):
    """Return the mean of one of the JSON's estimates, and its limits if it has any."""
    return [estimate[key] for key in ("mean", "low", "high") if estimate[key] is not None]


def figures_in(text):
    """Return each number of a text, with the most by which its rounding can have moved it.

    In "25.0% (7.1 to 59.1)" the per cent sign holds for the limits too.
    """
    found, unit = [], 1
    for digits, decimals, sign in re.findall(r"(-?\d[\d,]*(?:\.(\d+))?)(%| rows?)?", text):
        unit = {"%": 0.01, "": unit}.get(sign, 1)
        found.append((float(digits.replace(",", "")) * unit, 0.5 * unit / 10 ** len(decimals)))
    return found


def says(cell, expected):
    """Tell whether a cell is some words, or starts with some numbers, rounded as it rounds them."""
    if isinstance(expected, str):
        return cell == expected
    found = figures_in(cell) if isinstance(cell, str) else [(number, 0) for number in cell]
    expected = np.atleast_1d(expected)
    return len(found) >= len(expected) and all(
        abs(number - wanted) <= rounding + PRECISION
        for (number, rounding), wanted in zip(found, expected, strict=False)
    )


class Table(NamedTuple):
    """A cell is a text, or in a saved table perhaps the numbers of one figure."""

    header: list
    rows: list

    def column(self, heading):
        return [row[self.header.index(heading)] for row in self.rows]

    def row(self, label):
        """Return a row's cells by heading. A label of several cells is a tuple."""
        labels = label if isinstance(label, tuple) else (label,)
        found = [row for row in self.rows if all(map(says, row, labels))]
        assert len(found) == 1, f"{len(found)} rows start with {label} in {self}"
        return dict(zip(self.header, found[0], strict=True))

    def check(self, expected):
        """Assert that the table has these cells, which are given by row and then by column."""
        assert expected
        for label, cells in expected.items():
            row = self.row(label)
            assert cells
            for heading, value in cells.items():
                assert says(row[heading], value), f"{label}, {heading}: {row[heading]} for {value}"

    def check_shown(self, expected):
        """Assert the same of the rows and columns that a short table has room for."""
        self.check(
            {
                label: {heading: cells[heading] for heading in cells if heading in self.header}
                for label, cells in expected.items()
                if any(says(row[0], label) for row in self.rows)
            }
        )


def check_table_one(table, cohorts, nominal):
    """Assert that each cohort's column has the counts, quartiles and gaps of its own rows."""
    for cohort, rows in cohorts.items():
        expected = {"rows": len(rows)}
        for name in nominal:
            for label, count in rows[name].value_counts().items():
                expected[name, label] = count, count / rows[name].count()
        for name in ("marker", "echo"):
            expected[name, "median (quartiles)"] = rows[name].quantile([0.5, 0.25, 0.75])
        for name in ("echo", "sign"):
            expected[name, "gaps"] = rows[name].isna().sum(), rows[name].isna().mean()
        table.check({label: {cohort: value} for label, value in expected.items()})


def text_tables(text, first):
    """Yield the tables with this first heading. A cell is aligned with one end of its heading."""

    def cells_of(line):
        return list(re.finditer(r"\S+(?: \S+)*", line))

    def is_under(cell, heading):
        return cell.start() == heading.start() or cell.end() == heading.end()

    for start in re.finditer(rf"^ *{re.escape(first)}  ", text, re.MULTILINE):
        top, *lines = text[start.start() :].partition("\n\n")[0].splitlines()
        headings, rows = cells_of(top), []
        for cells in map(cells_of, lines):
            under = [[cell[0] for cell in cells[1:] if is_under(cell, h)] for h in headings[1:]]
            if not any(under):  # a note below the table
                break
            rows.append([cells[0][0], *map("".join, under)])
        yield Table([heading[0] for heading in headings], rows)


def words_of(element):
    """Return an element's text, less the glosses that only a phone shows."""
    parts = [element.text or ""]
    for child in element:
        parts += ["" if child.tag == "small" else words_of(child), child.tail or ""]
    return "".join(parts)


def page_table(element):
    header, *rows = ([words_of(cell).strip() for cell in row] for row in element.iter("tr"))
    return Table(header, rows)


def saved_table(link):
    """Return the CSV file of a link, with each figure's share and limits back in its cell."""
    text = base64.b64decode(link.get("href").partition(",")[2]).decode("utf-8-sig")
    header, *lines = csv.reader(io.StringIO(text))
    parts = {name: [f"{name} {part}" for part in ("share", "low", "high")] for name in header}
    kept = [name for name in header if not any(name in names for names in parts.values())]

    def cell(line, name):
        texts = [line[name], *(line.get(part, "") for part in parts[name])]
        try:
            return [float(text) for text in texts if text] or ""
        except ValueError:
            return line[name]

    named = [dict(zip(header, line, strict=True)) for line in lines]
    return Table(kept, [[cell(line, name) for name in kept] for line in named])


class PageParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.tree = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.tree.start(tag, dict(attrs))
        if tag in ("meta", "img"):
            self.tree.end(tag)

    def handle_endtag(self, tag):
        self.tree.end(tag)

    def handle_data(self, data):
        self.tree.data(data)


class Chart(NamedTuple):
    """A figure of a page. Its title is its caption, or else its section's heading."""

    title: str
    figure: Figure

    @property
    def axes(self):
        return self.figure.axes[0]

    @property
    def labels(self):
        """Those of the x axis and the y axis."""
        return self.axes.get_xlabel(), self.axes.get_ylabel()

    @property
    def legend(self):
        (legend,) = self.figure.legends
        names = [text.get_text().strip() for text in legend.get_texts()]
        return dict(zip(names, legend.legend_handles, strict=True))

    def curve(self, name, style=None):
        """Return x and y of the one line that looks as the legend says, or has another style."""
        key = self.legend[name]
        (line,) = [
            line
            for line in self.axes.lines
            if same_color(line.get_color(), key.get_color())
            and line.get_marker() == key.get_marker()
            and line.get_linestyle() == (style or key.get_linestyle())
        ]
        return line.get_xydata().T

    def whiskers(self, name):
        """Return x and both ends of the upright lines in the colour that the legend gives."""
        colour = self.legend[name].get_color()
        (lines,) = [
            lines
            for lines in self.axes.collections
            if isinstance(lines, LineCollection) and same_color(lines.get_color()[0][:3], colour)
        ]
        return np.array([(x, low, high) for (x, low), (_, high) in lines.get_segments()]).T

    def upright_lines(self):
        """Return where lines stand that cross the whole chart."""
        lines = (line.get_xydata().T.tolist() for line in self.axes.lines)
        return [x[0] for x, y in lines if y == [0, 1] and x[0] == x[1]]

    def rows(self):
        """Return each row of a bar chart or a forest plot, by the label that stands above it."""
        axes = self.axes
        marks = [(bar.get_width(), bar.get_center()[1]) for bar in axes.patches]
        marks += [line.get_xydata()[0] for line in axes.lines if len(line.get_xydata()) == 1]
        whiskers = [segment for lines in axes.collections for segment in lines.get_segments()]
        rows = {}
        for value, y in marks:
            near = [text for text in axes.texts if abs(text.get_position()[1] - y) < 0.5]
            label, text = sorted(near, key=lambda text: text.get_position()[0])
            ends = [x for whisker in whiskers for x, at in whisker if abs(at - y) < 0.5]
            rows[label.get_text()] = [value, *ends], text.get_text()
        return rows

    def check_rows(self, expected):
        """Assert that these are the rows, each with a value and any limits, drawn and written."""
        rows = self.rows()
        assert rows.keys() == expected.keys()
        for label, (drawn, text) in rows.items():
            assert drawn == close_to(np.atleast_1d(expected[label])), label
            assert says(text, expected[label]), label


class Report:
    """Everything that one command wrote."""

    def __init__(self, console, figures):
        self.console = console
        self.files = {
            name: Path(name).read_text("utf-8")
            for name in re.findall("^(?:Wrote|Replaced|Added to) (.*)", console, re.MULTILINE)
        }
        self.text = self.file(r"Results_.*\.txt")
        parser = PageParser()
        parser.feed(self.file(r".*\.html").partition("\n")[2].strip())
        self.page = parser.tree.close()

        titles, heading = [], ""
        for element in self.page.iter():
            if element.tag == "h2":
                heading = element.text
            elif element.tag == "figure" and element.find(".//img") is not None:
                titles.append(element.findtext("figcaption", heading))
        self.charts = [Chart(*pair) for pair in zip(titles, figures, strict=True)]

    def file(self, pattern):
        (text,) = [text for name, text in self.files.items() if re.fullmatch(pattern, name)]
        return text

    @cached_property
    def predictions(self):
        return pd.read_csv(io.StringIO(self.file(r"Predictions_.*\.csv")))

    def chart(self, title):
        """Return the one chart whose title starts so."""
        (chart,) = [chart for chart in self.charts if chart.title.startswith(title)]
        return chart

    def tables(self, medium, first):
        """Return the tables with this first heading."""
        if medium in ("console", "text"):
            return list(text_tables(getattr(self, medium), first))
        if medium == "page":
            tables = map(page_table, self.page.iter("table"))
        else:
            links = (a for a in self.page.iter("a") if a.get("download").endswith(".csv"))
            tables = map(saved_table, links)
        return [table for table in tables if table.header[0] == first]

    def table(self, medium, first, *others):
        """Return the one table with this first heading that has the other headings too."""
        (table,) = [t for t in self.tables(medium, first) if set(others) <= set(t.header)]
        return table


_REPORTS = {}


def report_of(cli, line, data=DATA):
    """Run a command with --html, once for all the tests. "doubt.txt" declares echo non-MAR."""
    if line not in _REPORTS:
        write_data(data)
        figures, savefig = [], Figure.savefig

        def keep(figure, *arguments, **options):
            figures.append(figure)
            return savefig(figure, *arguments, **options)

        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Figure, "savefig", keep)
            _REPORTS[line] = Report(cli(line, "--html").out, figures)
    return _REPORTS[line]


def json_of(cli, line, data=DATA):
    """Return the JSON of the same command."""
    if (line, "json") not in _REPORTS:
        write_data(data)
        _REPORTS[line, "json"] = cli.json(line)
    return _REPORTS[line, "json"]


def write_data(data):
    Path("doubt.txt").write_text("echo\n")
    for name, frame in data.items():
        frame.to_csv(name, index=False)
