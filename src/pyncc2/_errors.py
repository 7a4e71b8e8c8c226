"""The errors that pyncc2 raises on purpose."""


class DataError(ValueError):
    """A file or table can't be used. The message gives the place, the cause and a remedy."""


class OptionError(ValueError):
    """An option is out of range, or two options exclude each other."""
