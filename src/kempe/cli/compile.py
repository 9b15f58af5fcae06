"""`kempe compile`: fill the cache of compiled kernels."""

from kempe.cli.declaring import Call
from kempe.cli.options import THREADS
from kempe.cli.terminal import progress_bar, say

OPTIONS = (THREADS,)


def run(call: Call) -> None:
    """Compile kempe for this machine now, so that no later run has to.

    Run it when you build a container, or before jobs start on a cluster. NUMBA_CACHE_DIR chooses
    the folder for the compiled code.
    """
    from kempe.precompiling import compile_kernels

    with progress_bar("compiling") as bar:
        folder = compile_kernels(call.threads, bar)
    say(f"the compiled code is in {folder}")
