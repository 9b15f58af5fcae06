import io
import shlex
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from kempe.kernels import interpreter

# Seeded, and with no deadline, since a first example may compile a kernel.
settings.register_profile(
    "kempe",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("kempe")
# The tests' inputs are small, but it is the compiled code that they must reach.
interpreter.ENABLED = False


@pytest.fixture
def kempe_cli(capfd, monkeypatch):
    """Run a command line in this process, for its exit `code`, `out` and `err`."""
    from kempe.cli import main

    def run(line, stdin=""):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        out, err = capfd.readouterr()
        return SimpleNamespace(code=stop.value.code, out=out, err=err)

    return run
