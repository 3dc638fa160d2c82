/* Which step and which camera of the old config each of a new one is. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include "base/words.h"
#include "manager/identity.h"

#include <cmocka.h>

static Config *parse(const char *text)
{
    Config *config = NULL;
    Error error;

    if (config_parse("test.conf", text, strlen(text), &(HttpSettings){0}, &config, &error) < 0)
        fail_msg("%s in %s", error.message, text);
    return config;
}

/* A digit is a threshold of that value, and `i` an invert. A capital names the step before it. */
static Config *parse_steps(const char *steps)
{
    Phrase list = {""};

    for (const char *step = steps; *step; step++) {
        Phrase op =
            *step == 'i' ? phrase("op=\"invert\";") : phrase("op=\"threshold\";value=%c;", *step);
        Phrase name =
            step[1] >= 'A' && step[1] <= 'Z' ? phrase("name=\"%c\";", *++step) : (Phrase){""};

        list = phrase("%s%s{%s%s}", list.text, list.text[0] ? "," : "", op.text, name.text);
    }
    return parse(
        phrase("cameras=({name=\"a\";source={pattern=\"bars\";};chain=(%s);});", list.text).text);
}

static Phrase ids_of(const Chain *chain)
{
    Phrase ids = {""};

    for (int i = 0; i < chain->n_steps; i++)
        ids = phrase("%s%d", ids.text, chain->steps[i].id);
    return ids;
}

static void test_steps_keep_their_ids(_unused_ void **state)
{
    static const char *const cases[][3] = {
        {"1i2", "1i2", "123"},                         /* nothing changes */
        {"11", "11", "12"},     {"1", "21", "21"},     /* the same op is inserted above */
        {"12", "2", "2"},       {"1i2", "3i4", "123"}, /* values change */
        {"1i2", "i3", "23"},                       /* the unchanged step tells which one has gone */
        {"1i2", "2i1", "321"},                     /* steps move */
        {"1A2B", "1B2A", "21"},                    /* a name outweighs options and order */
        {"1A", "1iA", "21"},    {"1A", "1B", "1"}, /* a step is renamed */
        {"1", "i", "2"},        {"1i", "i2", "23"},    {"", "1", "1"},
    };

    for (size_t i = 0; i < ELEMENTSOF(cases); i++) {
        _cleanup_free_ Config *old = parse_steps(cases[i][0]), *next = parse_steps(cases[i][1]);

        identity_inherit(old, next, 1);
        Phrase ids = ids_of(&next->cameras[0].chain);
        if (strcmp(ids.text, cases[i][2]) != 0)
            fail_msg("from %s to %s gives %s, not %s", cases[i][0], cases[i][1], ids.text,
                     cases[i][2]);
    }
}

static void test_an_id_is_not_used_again(_unused_ void **state)
{
    _cleanup_free_ Config *first = parse_steps("1i"), *second = parse_steps("1"),
                          *third = parse_steps("1i");

    identity_inherit(first, second, 1);
    identity_inherit(second, third, 1);
    assert_string_equal(ids_of(&third->cameras[0].chain).text, "13");
}

static void test_a_renamed_camera_is_known_by_its_source(_unused_ void **state)
{
    _cleanup_free_ Config *old = parse("cameras=({name=\"a\";source={device=\"/x\";};},"
                                       "{name=\"b\";source={pattern=\"bars\";fps=5;};},"
                                       "{name=\"c\";source={pattern=\"bars\";};},"
                                       "{name=\"d\";source={device=\"/y\";};});");
    _cleanup_free_ Config *next = parse("cameras=({name=\"e\";source={pattern=\"bars\";};},"
                                        "{name=\"f\";source={device=\"/x\";fps=5;};},"
                                        "{name=\"g\";source={device=\"/y\";};},"
                                        "{name=\"d\";source={device=\"/z\";};});");
    const CameraConfig *before[MAX_CAMERAS];

    identity_match_cameras(old, next, before);
    assert_ptr_equal(before[0], &old->cameras[2]);
    assert_ptr_equal(before[1], &old->cameras[0]);
    assert_null(before[2]);
    assert_ptr_equal(before[3], &old->cameras[3]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_steps_keep_their_ids),
        cmocka_unit_test(test_an_id_is_not_used_again),
        cmocka_unit_test(test_a_renamed_camera_is_known_by_its_source),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
