"""Public docstrings name every parameter, and show an example."""

import inspect
import re

import pytest

import kempe

FUNCTIONS = [name for name in kempe.__all__ if inspect.isfunction(getattr(kempe, name))]


@pytest.mark.parametrize("name", [*FUNCTIONS, "Chain", "Graph"])
def test_a_docstring_is_complete(name):
    public = getattr(kempe, name)
    text = (
        inspect.getdoc(public) + "\n" + (inspect.getdoc(public.__init__) if name.istitle() else "")
    )
    mentioned = set(re.findall(r"(?m)(?:`|^)(\w+)(?:`|$|=)", text))
    assert set(inspect.signature(public).parameters) - mentioned == set()
    assert ">>>" in text
