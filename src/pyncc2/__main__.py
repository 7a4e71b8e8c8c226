"""``python -m pyncc2``."""

from pyncc2._cli.main import run

if __name__ == "__main__":
    run()
