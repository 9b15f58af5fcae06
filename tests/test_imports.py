"""Imports point down the list in docs/architecture.md, and numba code stays in kernels/."""

import ast
import re
from graphlib import TopologicalSorter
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


def module_of(path):
    return ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    )


def modules_imported(path, modules):
    """Wherever the import stands: at the top, in a function, or in a stub of lazy exports."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            above = module_of(path.parents[node.level - 1] / "__init__") if node.level else None
            base = ".".join(filter(None, [above, node.module]))
            for name in (f"{base}.{alias.name}" for alias in node.names):
                if name != "kempe.__version__":
                    yield name if name in modules else base


def test_no_import_circles():
    paths = [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.pyi")]
    modules, sorter = set(map(module_of, paths)), TopologicalSorter()
    for path in paths:
        sorter.add(module_of(path), *modules.intersection(modules_imported(path, modules)))
    # This raises CycleError, with the circle.
    order = list(sorter.static_order())
    assert order.index("kempe.plotting") < order.index("kempe.model.results")


def test_compiled_code_stays_in_kernels():
    compiled = re.compile(r"(?m)^@(kernel|interpretable|inline|intrinsic|njit|cuda\.jit)")
    homes = {
        path.relative_to(PACKAGE).parts[0]
        for path in PACKAGE.rglob("*.py")
        if compiled.search(path.read_text("utf-8"))
    }
    assert homes == {"kernels"}
