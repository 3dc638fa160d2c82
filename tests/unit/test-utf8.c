#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include "base/macro.h"
#include "base/utf8.h"

static void only_what_is_no_character_is_replaced(_unused_ void **state)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"a\xc2\x80\xe0\xa0\x80\xf4\x8f\xbf\xbd", "a\xc2\x80\xe0\xa0\x80\xf4\x8f\xbf\xbd"},
        {"\xc3\xa9\xc3", "\xc3\xa9?"},
        {"\xe2\x82 \x80\xff", "?? ??"},
        {"\xc1\xbf \xe0\x9f\xbf", "?? ???"},      /* overlong */
        {"\xed\xa0\x80 \xef\xbf\xbf", "??? ???"}, /* a surrogate and a non-character */
        {"\xf4\x90\x80\x80", "????"},
    };
    char text[32];

    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        snprintf(text, sizeof(text), "%s", cases[i][0]);
        assert_string_equal(utf8_repair(text), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_what_is_no_character_is_replaced)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
