"""The manual as a site. The two reference pages are completed from the source."""

import inspect
import re
from importlib import import_module

import kempe
from kempe.cli.app import make_app

project = "kempe"
version = release = kempe.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
exclude_patterns = ["_build"]
default_role = "literal"
myst_heading_anchors = 4
autodoc_typehints = "none"
autodoc_member_order = "bysource"
numpydoc_show_class_members = False
html_theme = "furo"
html_title = f"kempe {version}"
html_show_copyright = False


def api_of(name):
    """Directives for every public function and class of a module, but those shown under kempe."""
    module, lines = import_module(name), [f".. currentmodule:: {name}", ""]
    for each in sorted(module.__all__, key=lambda each: (each[0].isupper(), each)):
        value = getattr(module, each)
        if module is not kempe and each in kempe.__all__ and value is getattr(kempe, each):
            continue
        if inspect.isfunction(value):
            lines += [f".. autofunction:: {each}", ""]
        elif inspect.isclass(value):
            lines += [f".. autoclass:: {each}", "   :members:"]
            lines += ["   :inherited-members: BaseException, dict, tuple, Sequence, Mapping", ""]
    return "\n".join(["```{eval-rst}", *lines, "```"])


def plain(text):
    """Help text as Markdown that shows it as it is."""
    text = " ".join((text or "").split())
    text = re.sub(r"([\\*_<>|\[\]`])", r"\\\1", text)
    return re.sub(r"(?<![\w-])--[a-z][a-z-]*", r"`\g<0>`", text)


def command_sections():
    for name, command in make_app().commands.items():
        yield f"## kempe {name}\n"
        for paragraph in inspect.cleandoc(command.help).replace("\b\n", "").split("\n\n"):
            words, *example = re.split(r"(?m)^  (?=\S)", paragraph, maxsplit=1)
            yield f"{plain(words)}\n"
            yield from (f"```text\n{lines}\n```\n" for lines in example)
        yield "| Argument or option | Meaning |\n| --- | --- |"
        for option in command.options.values():
            usage = option.usage.replace("|", r"\|")
            yield f"| `{usage}` | {plain(option.description)} |"
        yield ""


def complete(app, page, source):
    text = re.sub(r"<!-- api (\S+) -->", lambda found: api_of(found[1]), source[0])
    if "<!-- commands -->" in text:
        text = text.replace("<!-- commands -->", "\n".join(command_sections()))
    if page == "index":
        text = re.sub(r"(?ms)^## (.*?)\n(.*?)(?=^## |\Z)", with_navigation, text)
    source[0] = text


def with_navigation(section):
    """A section of the index, and the pages that it links to as a part of the sidebar."""
    pages = "\n".join(re.findall(r"\]\(([\w-]+)\.md\)", section[2]))
    return f"{section[0]}\n```{{toctree}}\n:hidden:\n:caption: {section[1]}\n\n{pages}\n```\n\n"


def escape_bars(app, kind, name, value, options, lines):
    """In a docstring, |S| is a size and not a substitution."""
    for place, line in enumerate(lines):
        if not line.lstrip().startswith((">>>", "...")):
            lines[place] = re.sub(r"(`+[^`]*`+)|\|", lambda found: found[1] or r"\|", line)


def setup(app):
    app.connect("autodoc-process-docstring", escape_bars)
    app.connect("source-read", complete)
