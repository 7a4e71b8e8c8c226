"""Write clinic.xlsx and new-visits.csv. The rows are invented, and describe no real people.

It needs openpyxl. Patients come to a clinic with a fever, some of them several times, and a few of
the visits end in hospital. Lactate is measured mostly in those who look ill.
"""

import csv
import datetime
import math
import random
from pathlib import Path

from openpyxl import Workbook

HERE = Path(__file__).parent
HEADER = ["visit", "patient", "date", "age", "diabetes", "temperature", "pulse", "crp", "lactate"]
NEW = [
    ["N-1", 34, "no", 38.1, 78, 12, ""],
    ["N-2", 81, "yes", 39.4, 121, 190, 3.8],
    ["N-3", 62, "no", 38.8, 101, "", ""],
]


def visits(rng: random.Random) -> list[list[object]]:
    rows: list[list[object]] = []
    for patient in range(101, 421):
        age, frailty = rng.randint(18, 90), rng.gauss(0, 0.8)
        diabetes = rng.random() < age / 250
        for _ in range(rng.choice([1, 1, 2, 2, 3, 4])):
            illness = frailty + (age - 55) / 35 + 0.5 * diabetes + rng.gauss(0, 0.8)
            admitted = rng.random() < 1 / (1 + math.exp(2.9 - 1.5 * illness))
            is_measured = rng.random() < (0.75 if admitted else 0.25)
            crp = round(math.exp(rng.gauss(3.3 + 0.5 * illness, 0.6)))
            rows.append(
                [
                    f"V-{len(rows) + 1}",
                    patient,
                    datetime.date(2024, 1, 1) + datetime.timedelta(rng.randrange(365)),
                    age,
                    "yes" if diabetes else "no",
                    round(rng.gauss(38.5 + 0.25 * illness, 0.45), 1),
                    round(rng.gauss(90 + 8 * illness, 9)),
                    crp if rng.random() < 0.92 else -99,
                    round(math.exp(rng.gauss(0.4 + 0.25 * illness, 0.3)), 1)
                    if is_measured
                    else None,
                    "admitted" if admitted else "home",
                ]
            )
    return rows


def main() -> None:
    book = Workbook()
    sheet = book.active
    sheet.title = "Visits"
    for row in (["Fever clinic, 2024 (invented data)"], [], [*HEADER, "outcome"]):
        sheet.append(row)
    for row in visits(random.Random(3)):
        sheet.append(row)
    codes = book.create_sheet("Codes")
    for row in (["column", "meaning"], ["crp", "mg/L; -99 if lost"], ["lactate", "mmol/L"]):
        codes.append(row)
    book.save(HERE / "clinic.xlsx")
    with (HERE / "new-visits.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([[HEADER[0], *HEADER[3:]], *NEW])


if __name__ == "__main__":
    main()
