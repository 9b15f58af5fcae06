"""A feature that a method or a reduction does not list by name never reaches it."""

import ast
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import kempe
from kempe import generators
from kempe.errors import NotApplicableError
from kempe.methods import registry
from kempe.methods.base import Job
from kempe.model.problem import Problem
from kempe.planning import calls
from kempe.planning.tree import Request
from kempe.runtime import SECOND, Runtime


@dataclass(frozen=True, eq=False)
class WithTrialFeature(Problem):
    trial: bool = True

    @property
    def features(self):
        return super().features | ({"trial"} if self.trial else set())


@pytest.mark.parametrize("method", registry.NAMES)
@pytest.mark.parametrize("task", ["sample", "count", "marginals"])
def test_an_unknown_feature_is_refused(task, method, monkeypatch):
    monkeypatch.setattr("kempe.planning.advice._remedies", lambda *arguments: [])
    call = calls.rows if task == "sample" else getattr(calls, task)
    for graph in generators.path(4), generators.rook(4), kempe.Graph(3, []), kempe.Graph(0, []):
        plain = WithTrialFeature(graph, range(4))
        for problem in plain, plain.with_quotas(np.zeros(4, int), np.full(4, (graph.n + 3) // 4)):
            request = Request(problem, task, Job(SECOND), "unchecked", method)
            with pytest.raises(NotApplicableError):
                call(request, np.uint64(1), Runtime())


def test_derived_problems_keep_an_unknown_field():
    problem = WithTrialFeature(generators.cycle(5), range(3), beta=1.0)
    problem = problem.with_quotas(np.zeros(3, int), np.full(3, 2))
    part, one = problem.without_rules, np.arange(1)
    derived = problem.hard, problem.at(2.0), part, part.restricted(one), part.pinned(one, one)
    assert all("trial" in each.features for each in derived)


def test_no_declaration_claims_all_features_present_and_future():
    claims = []
    for path in Path(kempe.__file__).parent.rglob("*.py"):
        text = path.read_text()
        for node in ast.walk(ast.parse(text)) if "Feature" in text else ():
            values = getattr(node, "args", None) if isinstance(node, ast.Call) else None
            values = [node.value] if isinstance(node, ast.Starred) else values or []
            claims += [path.name for value in values if getattr(value, "id", "") == "Feature"]
    assert not claims
