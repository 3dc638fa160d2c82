/* Changes to a config's text. tests/server has the layouts, and tests/fuzz all else. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include "config/edit.h"

#include <cmocka.h>

#define AROUND(step) "cameras = ({ chain = ({ " step " }); });"

static char *edited(const char *original, const Edit *edit)
{
    char *text = strdup(original);
    Error error;

    assert_int_equal(config_edit(&text, edit, &error), 0);
    return text;
}

static void test_parameters_may_differ_in_case_alone(_unused_ void **state)
{
    _cleanup_free_ char *text =
        edited(AROUND("parameters = { k = { value = 1; }; K = { value = 2; }; };"),
               &(Edit){.parameter = "K", .name = "value", .value = "3"});

    assert_string_equal(text, AROUND("parameters = { k = { value = 1; }; K = { value = 3; }; };"));
}

static void test_a_long_value_is_added_whole(_unused_ void **state)
{
    char value[1024], expected[1200];

    snprintf(value, sizeof(value), "[1,%1000d]", 2);
    snprintf(expected, sizeof(expected), AROUND("a = 1; numbers = %s;"), value);

    _cleanup_free_ char *text =
        edited(AROUND("a = 1;"), &(Edit){.name = "numbers", .value = value});
    assert_string_equal(text, expected);
}

static void test_lists_within_a_list_keep_their_layout(_unused_ void **state)
{
    _cleanup_free_ char *text =
        edited(AROUND("points = ( [0x10,2], # top\n [3,  4], [5] );"),
               &(Edit){.name = "points", .value = "([16, 2], [3, 7], [5, 6])"});

    assert_string_equal(text, AROUND("points = ( [0x10,2], # top\n [3,  7], [5, 6] );"));
}

static void test_texts_in_a_list_may_hold_punctuation(_unused_ void **state)
{
    _cleanup_free_ char *text = edited(AROUND("pictures = ( \"a\" , \"b]\" );"),
                                       &(Edit){.name = "pictures", .value = "[\"x, y\", \"#)\"]"});

    assert_string_equal(text, AROUND("pictures = ( \"x, y\" , \"#)\" );"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_parameters_may_differ_in_case_alone),
        cmocka_unit_test(test_a_long_value_is_added_whole),
        cmocka_unit_test(test_lists_within_a_list_keep_their_layout),
        cmocka_unit_test(test_texts_in_a_list_may_hold_punctuation),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
