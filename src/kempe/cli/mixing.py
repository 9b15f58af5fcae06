"""`kempe mixing`: measure how fast a Markov chain mixes."""

from dataclasses import replace

import kempe
from kempe import io
from kempe.cli import model, options, source
from kempe.cli.declaring import METHOD, Call, Option
from kempe.cli.files import check_format, save_picture
from kempe.cli.parsing import number, whole_number
from kempe.cli.terminal import json_text
from kempe.errors import InputError

_DYNAMICS = "heat-bath (the default), metropolis, cluster, kempe, wsk or block."

MEASUREMENT = (
    Option(METHOD, "--dynamics NAME", _DYNAMICS),
    Option(METHOD, "--scan NAME", "systematic (the default) or random."),
    Option(METHOD, "--sweeps N", "The length of the run. Default: 100.", whole_number),
    Option(METHOD, "--chains N", "The number of chains. Default: 8 to 256.", whole_number),
    Option(METHOD, "--eps X", "The total variation that counts as mixed. Default: 0.25.", number),
    Option(METHOD, "--exact/--measured", "Default: exact on small graphs."),
    Option(METHOD, "--coupling/--no-coupling", "Whether to measure coupling times. Default: yes."),
)
_OUTPUTS = (replace(options.FILE, help="Write the curve as a table."), options.PLOT, options.JSON)
OPTIONS = (
    *source.OPTIONS,
    *model.OPTIONS,
    *MEASUREMENT,
    *_OUTPUTS,
    options.THREADS,
    options.DEVICE,
)


def run(call: Call) -> None:
    """Show how fast a Markov chain on the colorings mixes.

    A small graph gets the exact distance from uniform of the worst start. A large one gets the
    measured overlap with the start, autocorrelation times and coupling times.
    """
    if call.json and call.output == "-":
        raise InputError("--json and -o - both write to standard output: choose one")
    check_format(call.output or "-", None, io.TABLE_FORMATS)
    graph = source.load(call)
    keywords = model.keywords(call, graph) | call.given(*MEASUREMENT)
    with options.runtime(call) as runtime:
        report = kempe.theory.measure_mixing(graph, seed=call.silent_seed, **keywords, **runtime)
    seed = None if report.exact and not source.is_random(call) else call.announce_seed()
    if call.output is not None:
        io.write_table(report.table(), call.output)
    if call.plot is not None:
        save_picture(report.plot(), call.plot)
    if call.output != "-":
        print(json_text(report.to_dict() | {"seed": seed}) if call.json else report)
