"""Print the synthetic table of docs/missing-data.md as CSV. No row is a real person."""

import random

ROWS = 2000
CHANCES = {
    "ill": {
        "scan": {"clear": 0.01, "unclear": 0.45, "lesion": 0.54},
        "drinking": {"light": 0.25, "heavy": 0.75},
    },
    "well": {
        "scan": {"clear": 0.54, "unclear": 0.45, "lesion": 0.01},
        "drinking": {"light": 0.75, "heavy": 0.25},
    },
}

if __name__ == "__main__":
    generator = random.Random(1)
    print("scan,drinking,liver")
    for row in range(ROWS):
        liver = "ill" if row % 2 else "well"
        features = CHANCES[liver].values()
        cells = (generator.choices([*chances], [*chances.values()])[0] for chances in features)
        print(*cells, liver, sep=",")
