"""The command line: argument parsing and printing.

`kempe --help` imports every module here, so they import NumPy and the library inside functions.
"""

from kempe.cli.app import main

__all__ = ["main"]
