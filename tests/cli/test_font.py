"""Letters beyond ASCII in the text step. tests/oracle/test_text.py has its layout and colours."""

import hashlib
import unicodedata

import numpy as np
import pytest

WIDTH, HEIGHT, ADVANCE = 780, 11, 6
GROUND = 90
LETTERS = [chr(code) for code in (*range(0xC0, 0x180), *range(0x218, 0x21C))]
SIGNS = "‘’‚“”„«»‹›…•·€£¥¢µΩ±²³¿¡§©"
ASCII = "".join(map(chr, range(32, 127)))


@pytest.fixture
def draw(process):
    def run(text):
        escaped = "".join(f"\\x{byte:02x}" for byte in text.encode(errors="surrogateescape"))
        chain = f'{{ op = "text"; text = "{escaped}"; x = 0; y = 0; scale = 1; }}'
        arguments = "--format", "GREY", "--size", f"{WIDTH}x{HEIGHT}", "-", "-"
        result = process(*arguments, chain=chain, input=bytes([GROUND]) * (WIDTH * HEIGHT))
        return np.frombuffer(result.stdout, np.uint8).reshape(HEIGHT, WIDTH)

    return run


@pytest.fixture
def glyphs(draw):
    """The ink in each character's cell."""

    def run(characters, form="NFC"):
        cells = []
        for start in range(0, len(characters), 40):
            line = characters[start : start + 40]
            ink = draw(unicodedata.normalize(form, "".join(line)).replace("%", "%%")) == 255
            *drawn, rest = np.hsplit(ink[1:-1, 1:], [ADVANCE * (n + 1) for n in range(len(line))])
            assert not rest.any()
            cells += drawn
        return dict(zip(characters, cells))

    return run


def test_ascii_and_the_degree_sign_keep_their_released_pixels(draw):
    picture = draw(ASCII.replace("%", "%%") + "°")
    assert hashlib.sha256(picture.tobytes()).hexdigest()[:16] == "f4e6210f10098f9a"


def test_every_letter_and_sign_has_a_glyph_of_its_own(glyphs):
    owners = {}
    for character, cell in glyphs([*ASCII, *LETTERS, *SIGNS]).items():
        assert not cell[:, -1].any(), f"{character} touches the next"
        owners.setdefault(cell.tobytes(), []).append(character)
    assert [same for same in owners.values() if len(same) > 1] == [["Ð", "Đ"]]


def test_an_accent_is_added_to_its_letter(glyphs):
    drawn = glyphs("eéèuücç")
    added = {
        letter: np.argwhere(drawn[letter] ^ drawn[base]).tolist()
        for letter, base in ("ée", "èe", "üu", "çc")
    }
    assert added["é"] == [[0, 3], [1, 2]] and added["è"] == [[0, 1], [1, 2]]
    assert added["ü"] == [[0, 1], [0, 3]] and {row for row, _ in added["ç"]} == {7, 8}


def test_decomposed_letters_look_the_same(glyphs):
    composed, decomposed = glyphs(LETTERS), glyphs(LETTERS, "NFD")
    assert [each for each in LETTERS if (composed[each] != decomposed[each]).any()] == []


@pytest.mark.parametrize(
    "text, shown",
    [
        ("1–2—3−4\u00a05\u202f6\u03bc", "1-2-3-4 5 6\u00b5"),
        ("a日b😀c", "a?b?c"),
        ("q\u0301e\u0301\u0302.", "??."),
        ("\u0301a", "?a"),
        ("Caf\udce9 \udcc0\udc80 \udcc3", "Caf? ? ?"),
    ],
    ids=["twins", "other scripts", "other accents", "an accent alone", "not UTF-8"],
)
def test_stand_ins(draw, text, shown):
    assert np.array_equal(draw(text), draw(shown))


@pytest.mark.parametrize("last", ["é", "€", "😀", "e\u0301"])
def test_a_long_line_is_cut_between_characters(draw, last):
    """%F grows from 2 bytes to 10. The date's dots are left out, since midnight may pass."""
    size = len(last.encode())
    for room in range(1, size + 1):
        filler = "x" * (127 - 10 - room)
        expected = draw(f"%F{filler}{last if room == size else ''}")[:, 62:]
        assert np.array_equal(draw(f"%F{filler}{last}y")[:, 62:], expected)
        assert (expected[:, ADVANCE * len(filler) :] == 255).any() == (room == size)
