"""The errors that pyncc2 raises on purpose."""


class DataError(ValueError):
    """A file or table can't be used. The message gives the place, the cause and a remedy."""


class OptionError(ValueError):
    """An option is out of range, or two options exclude each other."""


def needs_the_rows(option: str, also: str = "") -> OptionError:
    """Return the error for an option that a saved model can't follow."""
    return OptionError(
        f"{option} needs the training rows, which a model doesn't hold. Give the training file "
        f"instead{also}."
    )
