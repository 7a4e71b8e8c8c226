from pyncc2._errors import renaming as naming_arguments

__all__ = ["naming_arguments"]
