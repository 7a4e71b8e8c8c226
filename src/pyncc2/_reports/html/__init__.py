"""The report as one self-contained page. It needs the extra ``html``."""
