"""Sphinx's settings. `make site` builds the README and docs/ into build/site.

It fails on a broken link, and on a class or function of the API reference that has no docstring.
"""

import re
import shutil
import sys
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util import logging

import rocke
from docs.site import command_reference, op_reference

project = "pytest-rocke"
release = rocke.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]
root_doc = "README"
include_patterns = ["README.md", "CONTRIBUTING.md", "docs/**.md"]
exclude_patterns = [".*", "build"]  # which would take seconds to walk

smartquotes = False  # it would turn an option's two hyphens into a dash
myst_heading_anchors = 3
default_role = "code"  # docstrings quote as Markdown does
add_module_names = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_default_options = {"members": True, "undoc-members": True}
toc_object_entries = False

html_theme = "furo"
html_show_copyright = False
html_copy_source = False

# A page asks for one of these with the comment <!-- generated: NAME -->. Each gives paragraphs of Markdown.
GENERATORS = {
    "commands": command_reference.commands,
    "options": command_reference.options,
    "ini keys": command_reference.ini_keys,
    "ops": op_reference.ops,
    "beyond the emulator": op_reference.beyond_the_emulator,
}
NEED_DOCSTRINGS = {"class", "exception", "function", "method", "property"}


def _navigation(caption: str, text: str) -> str:
    pages = dict.fromkeys(re.findall(r"\]\(([^)#]+)\.md\)", text))
    return "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```", ""])


def _complete(app: Sphinx, page: str, source: list[str]) -> None:
    """Add what the file lacks so that it reads well as plain Markdown: generated parts, and the site's navigation."""
    text = re.sub("<!-- generated: (.*?) -->", lambda found: "\n\n".join(GENERATORS[found[1]]()), source[0])
    if page == root_doc:
        for caption, links in re.findall(r"^\| (.*?) \|(.*\.md\).*)", text.split("\n## Manual\n")[1], re.MULTILINE):
            text += _navigation(caption, links)
    elif page == "docs/faults":
        text += _navigation("Kinds of fault", "".join(re.findall(r"\]\(faults/.*?\)", text)))
    source[0] = text


def _require_docstring(app: Sphinx, kind: str, name: str, member: object, options: object, lines: list[str]) -> None:
    # Sphinx also reads what a module imports, before it leaves that out.
    is_foreign = getattr(member, "__module__", "").partition(".")[0] in sys.stdlib_module_names
    if kind in NEED_DOCSTRINGS and not any(lines) and not (kind == "class" and is_foreign):
        logging.getLogger(__name__).warning("the %s %s is in the API reference, but has no docstring", kind, name)


def _add_index(app: Sphinx, error: Exception | None) -> None:
    if not error:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.connect("source-read", _complete)
    app.connect("autodoc-process-docstring", _require_docstring)
    app.connect("build-finished", _add_index)
