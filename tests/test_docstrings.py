"""Public docstrings are in numpydoc form, and the main ones show an example."""

import inspect

import pytest
from numpydoc.validate import validate

import kempe
import kempe.io

CHECKS = {"GL06", "GL07", "GL08", "SS01", "RT01", "RT03", "YD01"}
CHECKS |= {"PR01", "PR02", "PR03", "PR04", "PR07", "PR10"}


def public_names():
    for module in (kempe, kempe.generators, kempe.io, kempe.theory):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isfunction(value) or inspect.isclass(value):
                yield path, value
            if inspect.isclass(value):
                for own, method in inspect.getmembers(value, inspect.isroutine):
                    if own[0] != "_" and str(getattr(method, "__module__", "")).startswith("kempe"):
                        yield f"{path}.{own}", method


PUBLIC = dict(public_names())
# Users make these themselves. The other classes are results, whose fields are no parameters.
CONSTRUCTED = {"kempe.Chain", "kempe.Graph", "kempe.Rule", "kempe.theory.BufferedChain"}


@pytest.mark.parametrize("name", PUBLIC)
def test_a_docstring_is_valid(name):
    is_result = inspect.isclass(PUBLIC[name]) and name not in CONSTRUCTED
    checks = {check for check in CHECKS if not (is_result and check.startswith("PR"))}
    assert [error for error in validate(name)["errors"] if error[0] in checks] == []


@pytest.mark.parametrize("name", [name for name in PUBLIC if name.count(".") == 1])
def test_the_main_names_have_examples(name):
    needs_one = inspect.isfunction(PUBLIC[name]) or name in CONSTRUCTED
    assert ">>>" in inspect.getdoc(PUBLIC[name]) or not needs_one
