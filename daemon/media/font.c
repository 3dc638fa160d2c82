#include "media/font.h"

#include <stdint.h>
#include <string.h>

#include "base/macro.h"
#include "base/utf8.h"
#include "media/font-dots.h"

#define REPLACEMENT_CHARACTER 0xfffd
#define FIRST_ACCENT 0x0300
#define FIRST_ACCENT_BELOW 0x0316
#define LAST_ACCENT 0x036f

/* The letters that Unicode decomposes into a base and this accent, and their bases. */
typedef struct Accent {
    char32_t code;
    const char32_t *letters;
    const char *bases;
} Accent;

static const Accent accents[] = {
    {0x0300, U"ÀÈÌÒÙàèìòù", "AEIOUaeiou"},
    {0x0301, U"ÁÉÍÓÚÝáéíóúýĆćĹĺŃńŔŕŚśŹź", "AEIOUYaeiouyCcLlNnRrSsZz"},
    {0x0302, U"ÂÊÎÔÛâêîôûĈĉĜĝĤĥĴĵŜŝŴŵŶŷ", "AEIOUaeiouCcGgHhJjSsWwYy"},
    {0x0303, U"ÃÑÕãñõĨĩŨũ", "ANOanoIiUu"},
    {0x0304, U"ĀāĒēĪīŌōŪū", "AaEeIiOoUu"},
    {0x0306, U"ĂăĔĕĞğĬĭŎŏŬŭ", "AaEeGgIiOoUu"},
    {0x0307, U"ĊċĖėĠġİŻż", "CcEeGgIZz"},
    {0x0308, U"ÄËÏÖÜäëïöüÿŸ", "AEIOUaeiouyY"},
    {0x030a, U"ÅåŮů", "AaUu"},
    {0x030b, U"ŐőŰű", "OoUu"},
    {0x030c, U"ČčĎďĚěĽľŇňŘřŠšŤťŽž", "CcDdEeLlNnRrSsTtZz"},
    {0x0326, U"ȘșȚț", "SsTt"},
    {0x0327, U"ÇçĢģĶķĻļŅņŖŗŞşŢţ", "CcGgKkLlNnRrSsTt"},
    {0x0328, U"ĄąĘęĮįŲų", "AaEeIiUu"},
};

/* Characters that have the dots of another. */
static const char32_t twins[][2] = {
    {0x00a0, ' '},  /* no-break space */
    {0x2009, ' '},  /* thin space */
    {0x202f, ' '},  /* narrow no-break space */
    {0x2010, '-'},  /* hyphen */
    {0x2011, '-'},  /* no-break hyphen */
    {0x2012, '-'},  /* figure dash */
    {0x2013, '-'},  /* en dash */
    {0x2014, '-'},  /* em dash */
    {0x2212, '-'},  /* minus */
    {0x0110, U'Ð'}, /* D with stroke */
    {0x02bc, U'’'}, /* apostrophe as a letter */
    {0x03bc, U'µ'}, /* Greek mu */
    {0x2126, U'Ω'}, /* ohm */
};

/* A bit for each dot, from the left. */
typedef struct Glyph {
    uint8_t rows[FONT_HEIGHT];
} Glyph;

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* Takes a byte and the continuation bytes after it, whether or not they make a code point. */
static char32_t take_code(const char **text)
{
    static const char32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const char *start = *text;
    char32_t code = (unsigned char)*(*text)++;

    if (code < 0x80)
        return code;

    int due = code < 0xc0 || code >= 0xf8 ? 0 : code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;
    for (code &= 0x7fU >> due; is_continuation(**text); ++*text)
        code = code << 6 | (**text & 0x3f);
    return *text - start == due && code >= least[due] ? code : REPLACEMENT_CHARACTER;
}

static char32_t compose(char32_t base, char32_t code)
{
    for (const Accent *accent = accents; accent < accents + ELEMENTSOF(accents); accent++)
        for (int i = 0; accent->code == code && accent->bases[i]; i++)
            if ((char32_t)accent->bases[i] == base)
                return accent->letters[i];
    return REPLACEMENT_CHARACTER;
}

/* Takes a code point with the combining accents after it, and returns its composed form. */
static char32_t take_character(const char **text)
{
    char32_t code = take_code(text);

    for (const char *next = *text; *next; *text = next) {
        char32_t accent = take_code(&next);

        if (accent < FIRST_ACCENT || accent > LAST_ACCENT)
            break;
        code = compose(code, accent);
    }
    return code;
}

/* These two return whether there are such dots. */
static bool add_dots(Glyph *glyph, const Sheet *sheets, char32_t code)
{
    for (const Sheet *sheet = sheets; sheet->characters; sheet++)
        for (int i = 0; sheet->characters[i]; i++) {
            if (sheet->characters[i] != code)
                continue;

            for (int y = 0; y < FONT_HEIGHT; y++)
                for (int x = 0; x < FONT_ADVANCE; x++)
                    glyph->rows[y] |= (sheet->rows[y][i * FONT_ADVANCE + x] == '#') << x;
            return true;
        }
    return false;
}

static bool add_accented_letter(Glyph *glyph, char32_t code)
{
    for (const Accent *accent = accents; accent < accents + ELEMENTSOF(accents); accent++)
        for (int i = 0; accent->letters[i]; i++) {
            if (accent->letters[i] != code)
                continue;

            char32_t base = (char32_t)accent->bases[i];
            if (accent->code >= FIRST_ACCENT_BELOW || !add_dots(glyph, short_glyphs, base))
                add_dots(glyph, glyphs, base);
            return add_dots(glyph, accent_glyphs, accent->code);
        }
    return false;
}

static bool find_glyph(char32_t code, Glyph *ret)
{
    for (size_t i = 0; i < ELEMENTSOF(twins); i++)
        if (twins[i][0] == code)
            code = twins[i][1];

    *ret = (Glyph){0};
    return add_dots(ret, glyphs, code) || add_accented_letter(ret, code);
}

void font_trace(const char *text, void (*dot)(void *userdata, int x, int y), void *userdata)
{
    for (int left = 0; *text; left += FONT_ADVANCE) {
        Glyph glyph;

        if (!find_glyph(take_character(&text), &glyph))
            find_glyph('?', &glyph);

        for (int y = 0; y < FONT_HEIGHT; y++)
            for (int x = 0; x < FONT_ADVANCE; x++)
                if (glyph.rows[y] >> x & 1)
                    dot(userdata, left + x, y);
    }
}

bool font_find_missing(const char *text, char ret[static FONT_MISSING_SIZE])
{
    while (*text) {
        const char *start = text;
        Glyph glyph;

        if (find_glyph(take_character(&text), &glyph))
            continue;

        int length = (int)MIN(text - start, FONT_MISSING_SIZE - 1);
        while (length > 1 && start + length < text && is_continuation(start[length]))
            length--;
        snprintf(ret, FONT_MISSING_SIZE, "%.*s", length, start);
        utf8_repair(ret);
        return true;
    }
    return false;
}

void font_cut(char *text, size_t max_length)
{
    const char *next = text;
    size_t length = 0;

    while (*next) {
        take_character(&next);
        if ((size_t)(next - text) > max_length)
            break;
        length = (size_t)(next - text);
    }
    text[length] = '\0';
}
