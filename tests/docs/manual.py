"""The manual's pages, as code blocks and the prose between them."""

import dataclasses
import re

from tree import ROOT


FENCE = re.compile(
    r"^[ >]*(?P<mark>```+|~~~+) *(?P<tag>\w*).*\n(?P<text>(?:.*\n)*?)[ >]*(?P=mark) *$", re.M
)
SPAN = re.compile(r"`(?P<text>[^`]+)`")


@dataclasses.dataclass
class Code:
    page: "Page"
    line: int
    text: str
    tag: str = ""

    def __str__(self):
        return f"{self.page}:{self.line}"


def blank(pattern, text):
    """Takes the matches out, and leaves every line its number."""
    return pattern.sub(lambda match: "\n" * match[0].count("\n"), text)


class Page:
    def __init__(self, path):
        self.path = path
        self.text = path.read_text(encoding="utf-8")
        self.outside_blocks = blank(FENCE, self.text)
        self.prose = blank(SPAN, self.outside_blocks)
        self.blocks = self.find(FENCE, self.text)
        self.spans = self.find(SPAN, self.outside_blocks)

    def __str__(self):
        return self.path.name

    def find(self, pattern, text):
        return [
            Code(self, text.count("\n", 0, m.start()) + 1, m["text"], m.groupdict().get("tag", ""))
            for m in pattern.finditer(text)
        ]

    def section(self, heading):
        return self.text.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def page(name):
    return Page(ROOT / "docs" / name)


README = Page(ROOT / "README.md")
PAGES = [README, Page(ROOT / "CHANGELOG.md"), *map(Page, sorted((ROOT / "docs").rglob("*.md")))]
