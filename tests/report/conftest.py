import os
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from pytest_rocke.cli import main
from pytest_rocke.results.format import render

OFFLINE = "--disable-background-networking --disable-component-update --disable-sync --disable-quic --no-first-run"


class Document(HTMLParser):
    """The DOM that a browser has printed, which is well formed but for its void elements."""

    def __init__(self, html):
        super().__init__()
        self.builder = ElementTree.TreeBuilder()
        self.feed(html[html.index("<html") :].strip())
        self.root = self.builder.close()

    def handle_starttag(self, tag, attributes):
        self.builder.start(tag, dict(attributes))
        if tag in ("meta", "input", "img", "wbr"):
            self.builder.end(tag)

    def handle_endtag(self, tag):
        self.builder.end(tag)

    def handle_data(self, data):
        self.builder.data(data)

    def all(self, identifier, path="."):
        section = self.root.find(f".//*[@id='{identifier}']")
        return [] if section is None else section.findall(path)

    def texts(self, identifier, path="."):
        return [" ".join(" ".join(each.itertext()).split()) for each in self.all(identifier, path)]


class Report:
    def __init__(self, folder):
        self.folder = folder
        self.page = folder / "page.html"

    def write(self, *receipts, status=0):
        """Of these, and of the receipts that are in the folder already."""
        for number, receipt in enumerate(receipts):
            (self.folder / f"made-{number}.json").write_bytes(render(receipt))
        assert main(["report", str(self.folder), "-o", str(self.page)]) == status
        return self

    def read(self):
        """As it is written, before any script has run."""
        return Document(self.page.read_text(encoding="utf-8"))

    def browse(self, address=""):
        command = ["chromium", "--headless", "--disable-gpu", *OFFLINE.split(), *["--no-sandbox"] * (os.geteuid() == 0)]
        command += [f"--user-data-dir={self.folder.parent / 'profile'}", "--dump-dom", self.page.as_uri() + address]
        return Document(subprocess.run(command, capture_output=True, check=True, timeout=300).stdout.decode())


@pytest.fixture
def report(tmp_path):
    (tmp_path / "receipts").mkdir()
    return Report(tmp_path / "receipts")
