"""Whether a table's colors are those that a vertex may take, or those that it may not."""

import re
from itertools import takewhile

from kempe.io.headers import words
from kempe.io.source import shown
from kempe.io.table import Table

_ALLOWING = r"allowed|permitted|fixed"
_FORBIDDING = r"forbidden|prohibited|banned|disallowed|not allowed"
# No list is complete, so the commands also say which way a table was read.
_NEGATIVE = re.compile(
    r"""\b(?: no[nt]? | none | never | cannot | \w+n\ t | cant | dont | without | except\w* | but
    | un\w+(?:able|ible|ility|ed) | unfit | unsafe | impossible | in(?:elig|compat|admiss)\w+
    | invalid | infeasible | dis(?:allow|lik|abl)\w+ | exclu(?:d|sion)\w* | forbid\w* | prohib\w+
    | avoid\w* | ban(?:s|ned)? | barred | block(?:ed|list) | black(?:list|out)\w* | veto\w* | taboo
    | den(?:y|ied) | reject\w* | restrict\w+ | omit\w* | skip\w* | ruled\ out | bad | off | busy
    | closed | taken | booked | occupied | away | absen\w+ | conflict\w* | clash\w*
    | nicht | verbot\w* | gesperrt\w* | interdit\w* | exclus? )\b""",
    re.VERBOSE,
)
# As in `Plot No` and `No. of variety`.
_NUMBER_SIGN = re.compile(r"(?i)\bno\.(?= *\w)|(?<=\w)[ _.-]no\W*$|(?-i:(?<=[a-z])No)\W*$")


def negative_word(text: str) -> str | None:
    """The first word that may turn a table's meaning around.

    >>> negative_word("Busy slots"), negative_word("Variety No."), negative_word("Exclusive")
    ('busy', None, None)
    """
    match = _NEGATIVE.search(" ".join(words(_NUMBER_SIGN.sub(" ", text))))
    return match and match[0].replace(" t", "'t")


def stated_sense(name: str) -> bool | None:
    """True if a column's name unmistakably forbids, False if it allows, and otherwise None.

    >>> stated_sense("Not allowed"), stated_sense("allowed_slots"), stated_sense("Not forbidden")
    (True, False, None)
    """
    match = re.fullmatch(rf"(?:({_FORBIDDING})|{_ALLOWING})( \w+)?", " ".join(words(name)))
    return bool(match[1]) if match and not negative_word(match[2] or "") else None


def forbids(body: Table, names: list[str], colors: list[str], declared: bool) -> bool:
    """Whether the colors below some column names are forbidden. Any doubt is an error.

    `colors` are the colors in a grid's header, and `declared` is the user's word that they are.
    """
    source = body.source
    senses = set(map(stated_sense, names))
    if False in senses and any(map(negative_word, names)):
        raise source.error("it has columns of allowed and of forbidden colors: keep one kind")
    if declared and False in senses:
        raise source.error("its header speaks of allowed colors: give it as --lists or --fixed")
    if declared or senses in ({True}, {False}):
        return declared or True in senses
    above = takewhile(lambda line: line[0] < body.lines[0], source.lines())
    for number, line in above:
        for cell in line.decode().split(body.delimiter):
            if (word := negative_word(cell)) and cell.strip(' "\n') not in colors:
                raise source.error(
                    f"{shown(cell)} may mean that these colors are forbidden. If so, give the "
                    f"file as --forbidden; if not, take out the word {word!r}",
                    number,
                )
    return False
