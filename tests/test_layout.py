"""Imports point down the list in docs/architecture.md, and numba code stays in kernels/."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "src" / "kempe"
LAZY_EXCEPTIONS = {("model", "plotting")}


def layers():
    rows = re.findall(r"(?m)^\| (`.*?) \|", (ROOT / "docs" / "architecture.md").read_text("utf-8"))
    return {name: depth for depth, row in enumerate(rows) for name in re.findall(r"`(\w+)", row)}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module == "kempe":
            yield from (alias.name for alias in node.names if alias.name != "__version__")
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("kempe."):
            yield node.module.split(".")[1]


def test_imports_point_down():
    depth, upward = layers(), set()
    for path in PACKAGE.rglob("*.py"):
        home = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if not home.startswith("__"):
            upward |= {(home, other) for other in imported(path) if depth[other] < depth[home]}
    assert upward == LAZY_EXCEPTIONS


def test_compiled_code_stays_in_kernels():
    compiled = re.compile(r"(?m)^@(kernel|inline|intrinsic|njit|cuda\.jit)")
    homes = {
        path.relative_to(PACKAGE).parts[0]
        for path in PACKAGE.rglob("*.py")
        if compiled.search(path.read_text("utf-8"))
    }
    assert homes == {"kernels"}
