"""The messages that the troubleshooting page quotes are the program's own.

They are the code spans in the first column of its tables, where ... stands for what varies.
"""

import functools
import re

import pytest

from docs.manual import SPAN, page
from tree import ROOT

FIRST_CELLS = re.findall(r"^\| (.*?) \|", page("troubleshooting.md").text, re.MULTILINE)
MESSAGES = [message for cell in FIRST_CELLS for message in SPAN.findall(cell)]


@functools.lru_cache()
def texts_of_the_program():
    """The string literals, with those that follow one another joined as the compiler does."""
    files = [*ROOT.glob("daemon/**/*.c"), *ROOT.glob("cuda/*.c"), *ROOT.glob("helper/*.c")]
    code = "".join(path.read_text(encoding="utf-8") for path in files)
    literal = r'"((?:[^"\\\n]|\\.)*)"'
    runs = re.finditer(rf"/\*(?s:.*?)\*/|'(?:[^'\\]|\\.)'|(?P<run>(?:{literal}\s*)+)", code)
    return ["".join(re.findall(literal, m["run"])).replace('\\"', '"') for m in runs if m["run"]]


def is_said(message):
    pattern = re.compile(".*".join(map(re.escape, message.split("..."))))
    return any(map(pattern.search, texts_of_the_program()))


@pytest.mark.parametrize("message", MESSAGES)
def test_a_quoted_message(message):
    assert is_said(message)


def test_the_page_quotes_messages_and_an_invented_one_is_noticed():
    assert MESSAGES and not is_said("cannot open ... by moonlight")
