#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/macro.h"
#include "media/font.h"

static void nothing_is_missing_from_latin_text(_unused_ void **state)
{
    char missing[FONT_MISSING_SIZE];

    assert_false(font_find_missing("", missing));
    assert_false(font_find_missing("Café Mu\xcc\x88ller? Łódź – 21°C, 3 €", missing));
}

static void the_first_missing_character_is_named(_unused_ void **state)
{
    static const char *const cases[][2] = {
        {"éЖ日", "Ж"},        {"a😀b", "😀"},      {"q\xcc\x81.", "q\xcc\x81"},
        {"日\xcc\x81", "日"}, {"Caf\xe9 ", "?"}, {"\x80\x80\x80\x80\x80", "?"},
    };
    char missing[FONT_MISSING_SIZE];

    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        assert_true(font_find_missing(cases[i][0], missing));
        assert_string_equal(missing, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(nothing_is_missing_from_latin_text),
                                       cmocka_unit_test(the_first_missing_character_is_named)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
