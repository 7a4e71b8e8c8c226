"""The calculator as a nurse uses it: key by key, in Chromium and in Firefox."""

import base64
import datetime
import io
import os
import shutil

import numpy as np
import pandas as pd
import pytest

import pyncc2

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys

CODEBOOK = """name,role,label,unit,values,low,high
age,feature,Age,years,,18,110
bili,feature,Bilirubin,mg/dL,,0,
count,feature,Cell count,/µL,,,
ratio,feature,Ratio,,,,
sign,feature,Swelling,,0=absent; 1=present,,
outcome,class,Death within a year,,,,
"""
FULL = {"Age": "60", "Bilirubin": "1.1", "Cell count": "300", "Ratio": "2", "Swelling": "absent"}


def installed(*names):
    if (found := next(filter(None, map(shutil.which, names)), None)) is None:
        pytest.skip(f"needs {names[0]}")
    return found


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def driver(request):
    if request.param == "firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location = installed("firefox", "firefox-esr")
        options.add_argument("-headless")
        options.set_preference("network.dns.disabled", True)
        found = webdriver.Firefox(options, webdriver.FirefoxService(installed("geckodriver")))
    else:
        options = webdriver.ChromeOptions()
        options.binary_location = installed("chromium", "chromium-browser")
        flags = ["--headless", "--disable-background-networking", "--disable-component-update"]
        for flag in flags + ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
            options.add_argument(flag)
        found = webdriver.Chrome(options, webdriver.ChromeService(installed("chromedriver")))
    found.set_window_size(500, 900)
    yield found
    found.quit()


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    y = rng.random(600) < 0.35
    rows = {
        "age": rng.normal(50 + 9 * y, 9).round().clip(25, 80),
        "bili": rng.lognormal(1.2 * y, 0.9).round(1).clip(0.3, 28),
        "count": rng.lognormal(5 + y, 1.5).round(1).clip(1, 9000),
        "ratio": rng.normal(2 + 0.5 * y, 0.5).round(3),
        "sign": (rng.random(600) < 0.2 + 0.4 * y).astype(int),
        "outcome": np.where(y, "yes", "no"),
    }
    table = pyncc2.read_table(pd.DataFrame(rows), codebook=pd.read_csv(io.StringIO(CODEBOOK)))
    return pyncc2.fit(table, threshold=0.2, title="Liver risk", about="For adults.", folds=3)


class Nurse:
    def __init__(self, driver):
        self.driver = driver

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def field(self, label):
        heading = self.driver.find_element("xpath", f"//label[starts-with(., '{label}')]")
        return self.find("#" + heading.get_attribute("for"))

    def type(self, label, *keys):
        field = self.field(label)
        if field.tag_name == "input":
            field.send_keys(Keys.END, Keys.BACKSPACE * 12)
        field.send_keys(*keys)

    def fill(self):
        for label, text in FULL.items():
            self.type(label, text, Keys.TAB)

    def press(self, text):
        buttons = self.driver.find_elements("xpath", f"//button[. = '{text}']")
        (button,) = [button for button in buttons if button.is_displayed()]
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", button)
        button.click()

    def remark(self, label):
        return self.find(
            "#" + self.field(label).get_attribute("id").replace("field", "remark")
        ).text

    @property
    def risk(self):
        found = self.driver.find_elements("css selector", "#risk data")
        return float(found[0].get_attribute("value")) if found else None

    @property
    def values(self):
        return {self.field(label).get_attribute("value") for label in FULL}


@pytest.fixture
def nurse(driver, model, tmp_path):
    page = tmp_path / "risk.html"
    page.write_text(pyncc2.calculator(model).to_html(), "utf-8")
    driver.get(page.as_uri())
    return Nurse(driver)


def risk_of(model, **changes):
    row = {"age": 60, "bili": 1.1, "count": 300, "ratio": 2, "sign": 0} | changes
    found = pyncc2.predict(model, pd.DataFrame([row])).predictions["evidence"]
    return pytest.approx(found.scores[0, 1], abs=1e-9)


def test_the_page_says_what_it_is_and_gives_the_risk_of_predict(nurse, model):
    opening = nurse.find("header").text
    for words in (
        "Liver risk",
        "For adults.",
        "Death within a year = yes",
        "Cross-validated AUC: 0.",
    ):
        assert words in opening
    nurse.type("Bilirubin", "1,1")
    assert nurse.find("#decision b").text == "none yet"
    nurse.fill()
    assert nurse.risk == risk_of(model)
    assert nurse.find("#decision b").text in ("yes", "no")


def test_a_value_is_not_flagged_while_it_is_typed(nurse):
    nurse.fill()
    nurse.type("Age", "6")
    assert (nurse.risk, nurse.remark("Age"), nurse.find("#caution").text) == (None, "", "")
    assert nurse.field("Age").get_attribute("aria-invalid") == "false"
    nurse.field("Age").send_keys("0")
    assert nurse.risk


@pytest.mark.parametrize("key", [Keys.TAB, Keys.ENTER], ids=["Tab", "Enter"])
def test_an_impossible_value_gets_no_answer_and_cannot_be_confirmed(key, nurse):
    nurse.fill()
    nurse.type("Age", "6", key)
    assert nurse.risk is None
    assert nurse.remark("Age") == "Not possible: it must be from 18 to 110 years."


def test_a_far_value_gets_an_answer_only_while_it_stands_confirmed(nurse, model):
    nurse.fill()
    nurse.type("Bilirubin", "170", Keys.TAB)
    assert nurse.risk is None
    assert "Check that it is in mg/dL" in nurse.remark("Bilirubin")
    nurse.press("It is right")
    assert nurse.risk == risk_of(model, bili=170)
    assert "Bilirubin" in nurse.find("#caution").text
    nurse.type("Bilirubin", "171", Keys.TAB)
    assert nurse.risk is None


def test_a_normal_value_in_another_unit_and_a_fraction_of_a_count_are_marked(nurse):
    nurse.fill()
    assert nurse.find("#caution").text == ""
    nurse.type("Bilirubin", "10")
    assert nurse.risk is None  # it would show without its warning
    nurse.type("Age", "60.5", Keys.ENTER)
    assert "Unusually high" in nurse.remark("Bilirubin")
    assert "whole numbers" in nurse.remark("Age")
    assert "Age and Bilirubin" in nurse.find("#caution").text
    assert nurse.find("#caution").rect["y"] < nurse.find("#risk").rect["y"]
    assert nurse.find("#strongest").text.endswith("Bilirubin: 10 mg/dL")


@pytest.mark.parametrize("typed", ["1,200", "1.200"])
def test_thousands_are_asked_about_only_where_they_are_possible(typed, nurse, model):
    nurse.fill()
    for choice in 1200, 1.2:
        nurse.type("Cell count", typed, Keys.TAB)
        assert nurse.risk is None
        nurse.press(choice)
        assert nurse.risk == risk_of(model, count=choice)
    nurse.type("Ratio", typed, Keys.TAB)
    assert nurse.risk == risk_of(model, count=1.2, ratio=1.2)
    nurse.type("Age", typed.replace("1", "60"), Keys.TAB)  # neither reading is an ordinary age
    assert nurse.remark("Age").startswith("Which do you mean?")


def test_a_limit_needs_no_key_that_a_keypad_lacks(nurse, model):
    nurse.fill()
    assert nurse.field("Bilirubin").get_attribute("inputmode") == "decimal"
    nurse.type("Bilirubin", "2")
    for key, text in ("<", "<2"), (">", ">2"), (">", "2"), ("<", "<2"):
        nurse.press(key)
        assert nurse.field("Bilirubin").get_attribute("value") == text
    assert nurse.driver.switch_to.active_element == nurse.field("Bilirubin")
    assert nurse.risk == risk_of(model, bili=1.999998)


def test_clear_empties_the_form_and_returns_to_the_first_field(nurse):
    nurse.fill()
    nurse.type("Bilirubin", "170")  # leaving the field would add a remark, and move the button
    nurse.press("Clear")
    assert (nurse.values, nurse.risk, nurse.remark("Bilirubin")) == ({""}, None, "")
    assert nurse.driver.switch_to.active_element == nurse.field("Age")


@pytest.mark.parametrize("how", ["reload", "back"])
def test_no_old_value_returns(how, nurse, tmp_path):
    nurse.fill()
    if how == "reload":
        nurse.driver.refresh()
    else:
        (tmp_path / "other.html").write_text("<p>Another page</p>")
        nurse.driver.get((tmp_path / "other.html").as_uri())
        nurse.driver.back()
    assert (nurse.values, nurse.risk) == ({""}, None)
    assert nurse.find("#prompt").text == "Fill in at least one field."


def test_the_first_printed_page_has_the_title_the_model_the_date_and_the_answer(nurse):
    from pypdf import PdfReader

    nurse.fill()
    days = {datetime.date.today()}
    printed = PdfReader(io.BytesIO(base64.b64decode(nurse.driver.print_page())))
    days.add(datetime.date.today())
    text = "".join(printed.pages[0].extract_text().split())
    for words in "Liver risk", "Evidence", "learnt from 600 rows", f"{nurse.risk:.1%}":
        assert words.replace(" ", "") in text
    assert any(f"{day.day}{day:%B%Y}" in text for day in days)
