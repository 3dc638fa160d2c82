#include "base/utf8.h"

#include <stdbool.h>
#include <stdint.h>

/* systemd refuses the non-characters too. */
static bool is_character(uint32_t code)
{
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    bool non_character = (code >= 0xfdd0 && code <= 0xfdef) || (code & 0xfffe) == 0xfffe;

    return code <= 0x10ffff && !surrogate && !non_character;
}

/* 0 where no character starts here. */
static int character_length(const uint8_t *bytes)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};

    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return bytes[0] < 0x80;

    int length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    return code >= least[length] && is_character(code) ? length : 0;
}

char *utf8_repair(char *text)
{
    for (char *next = text; *next;) {
        int length = character_length((const uint8_t *)next);

        if (length == 0)
            *next++ = '?';
        next += length;
    }
    return text;
}
