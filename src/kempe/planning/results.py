"""The names that api.py used before `calls`."""

from typing import Any

from kempe.planning import calls

frequencies, exact_marginals = calls._frequencies, calls._exact_marginals


def rows(plan: Any, key: Any, runtime: Any) -> Any:
    return calls.rows(plan.request, key, runtime)


def count(plan: Any, key: Any, runtime: Any) -> Any:
    return calls.count(plan.request, key, runtime)
