"""The former home of two groups of options."""

from kempe.cli.model import Colors
from kempe.cli.source import Source

__all__ = ["Colors", "Source"]
