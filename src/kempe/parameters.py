"""BRIDGE."""

from typing import Any


def with_shared_parameters(function: Any) -> Any:
    """It does nothing."""
    return function
