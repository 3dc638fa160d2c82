/* What a pipeline keeps when its chain or its files change, and the ports that have a size. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include "base/words.h"
#include "config/code.h"
#include "cpu/cpu.h"

#include <cmocka.h>

#define SIDE 8
#define MOTION(value) "{ op = \"motion\"; name = \"m\"; rate = 0; value = " #value "; }"
#define LEVELS(gain) "{ op = \"levels\"; gain = " #gain "; }"
#define DILATE(size) "{ op = \"dilate\"; size = " #size "; }"
#define PATCH(x) "{ op = \"fill\"; x = " #x "; width = 1; height = 1; }"
#define OTHER_MOTION "{ op = \"motion\"; }, { op = \"invert\"; from = \"source\"; }"

static const ImageSpec grey = {&format_grey, SIDE, SIDE, .shift = 0};
static Backend *backend;
static Error error;

/* The step named m is the same step in every chain. */
static Config *config_of(const char *steps)
{
    Phrase text = phrase(
        "cameras = ({ name = \"a\"; source = { device = \"none\"; }; chain = (%s); });", steps);
    Config *config;

    assert_int_equal(config_parse("", text.text, strlen(text.text), NULL, &config, &error), 0);
    assert_int_equal(code_find_files(config, &error), 0);
    for (Step *step = config->cameras->chain.steps; step->op; step++)
        if (strcmp(step->name, "m") == 0)
            step->id = MAX_STEPS + 1;
    return config;
}

static Plan *plan_for(const Config *config, Size size)
{
    Ports ports = ports_for_result(&grey, &format_grey);
    Plan *plan;

    ports.outputs->size = size;
    assert_int_equal(plan_build_ports(&config->cameras->chain, &ports, &plan, &error), 0);
    return plan;
}

static Plan *plan_of(const char *steps)
{
    _cleanup_free_ Config *config = config_of(steps);

    return plan_for(config, (Size){0});
}

static Pipeline *pipeline_of(const Plan *plan)
{
    Pipeline *pipeline;

    assert_int_equal(pipeline_new(backend, plan, &pipeline, &error), 0);
    return pipeline;
}

static void run_flat(Pipeline *pipeline, int level, uint8_t *result)
{
    uint8_t pixels[SIDE * SIDE];
    Image input = image_view(&grey, memset(pixels, level, sizeof(pixels)), 0);
    Image output = image_view(pipeline_output(pipeline), result, 0);

    assert_int_equal(pipeline_run(pipeline, &input, &output, &error), 0);
}

static int last_pixel(Pipeline *pipeline, int level)
{
    uint8_t result[SIDE * SIDE];

    run_flat(pipeline, level, result);
    return result[SIDE * SIDE - 1];
}

/* A background that is kept shows the brighter frame as motion. */
static bool keeps_background(const char *before, const char *after, bool retunes)
{
    _cleanup_free_ Plan *first = plan_of(before), *second = plan_of(after);
    _cleanup_(pipeline_freep) Pipeline *old = pipeline_of(first), *next = pipeline_of(second);

    assert_int_equal(last_pixel(old, 10), 0);
    assert_int_equal(pipeline_retune(old, second), retunes);
    if (!retunes)
        pipeline_inherit(next, old);
    return last_pixel(retunes ? old : next, 100) == 255;
}

static void test_a_background_outlasts_what_does_not_feed_it(_unused_ void **state)
{
    assert_true(keeps_background(MOTION(9), MOTION(20), true));
    assert_true(keeps_background(PATCH(1) "," MOTION(9), PATCH(1) "," MOTION(20), true));
    assert_true(keeps_background(MOTION(9) "," DILATE(3), MOTION(9) "," DILATE(9), false));
    assert_true(keeps_background(MOTION(9), "{ op = \"gray\"; }," MOTION(9), true));
    assert_true(
        keeps_background("{ op = \"invert\"; }," MOTION(9), OTHER_MOTION "," MOTION(9), false));
}

static void test_a_background_starts_anew_when_its_input_changes(_unused_ void **state)
{
    assert_false(keeps_background(LEVELS(1) "," MOTION(9), LEVELS(1.1) "," MOTION(9), true));
    assert_false(keeps_background(PATCH(1) "," MOTION(9), PATCH(2) "," MOTION(9), true));
    assert_false(keeps_background(DILATE(3) "," MOTION(9), DILATE(5) "," MOTION(9), false));
    assert_false(keeps_background("{ op = \"motion\"; rate = 0; }", MOTION(9), false));
}

static void test_forgetting_lasts_through_a_change_and_happens_once(_unused_ void **state)
{
    _cleanup_free_ Plan *plan = plan_of(MOTION(9));
    _cleanup_(pipeline_freep) Pipeline *pipeline = pipeline_of(plan);

    last_pixel(pipeline, 10);
    pipeline_forget(pipeline);
    assert_true(pipeline_retune(pipeline, plan));
    assert_int_equal(last_pixel(pipeline, 100), 0);
    assert_int_equal(last_pixel(pipeline, 10), 255);
}

static uint64_t hash_of(const char *steps)
{
    _cleanup_free_ Config *config = config_of(steps);

    return config->cameras->patches;
}

static void test_the_privacy_hash_follows_the_covered_area(_unused_ void **state)
{
#define FLIPPED(from)                                                                              \
    "{ op = \"flip\"; name = \"f\"; }, { op = \"gray\"; from = \"" from "\"; }," PATCH(1)
#define TRIANGLE(x) "{ op = \"fill\"; points = ([0, 0], [4, 4], [" #x ", 4]); }"
    assert_int_not_equal(hash_of(FLIPPED("f")), hash_of(FLIPPED("source")));
    assert_int_not_equal(hash_of(TRIANGLE(1)), hash_of(TRIANGLE(2)));
    assert_int_equal(hash_of(LEVELS(1) "," PATCH(1)),
                     hash_of(LEVELS(2) "," PATCH(1) "," DILATE(3)));
    assert_int_equal(hash_of(DILATE(3)), 0);
}

static uint64_t instance_of(const char *steps)
{
    _cleanup_free_ Plan *plan = plan_of(steps);

    return plan->codes->instance;
}

static void test_a_plug_in_is_opened_anew_for_another_patch(_unused_ void **state)
{
#define PLUGIN "{ op = \"plugin\"; name = \"m\"; file = \"/proc/self/exe\"; }"
    assert_int_equal(instance_of(PATCH(1) "," PLUGIN),
                     instance_of(DILATE(3) "," PATCH(1) "," PLUGIN));
    assert_int_not_equal(instance_of(PATCH(1) "," PLUGIN), instance_of(PATCH(2) "," PLUGIN));
    assert_int_not_equal(instance_of(PLUGIN), instance_of(PLUGIN "," PATCH(1)));
}

static void test_a_sink_is_letterboxed(_unused_ void **state)
{
    _cleanup_free_ Config *config = config_of("");
    _cleanup_free_ Plan *plan = plan_for(config, (Size){7, 3});
    _cleanup_(pipeline_freep) Pipeline *pipeline = pipeline_of(plan);
    uint8_t result[3][7];

    run_flat(pipeline, 9, *result);
    for (int y = 0; y < 3; y++)
        assert_memory_equal(result[y], ((uint8_t[]){0, 0, 9, 9, 9, 0, 0}), 7);
}

static void save(const char *path, const char *text)
{
    _cleanup_fclose_ FILE *file = fopen(path, "we");

    assert_true(file && fputs(text, file) >= 0);
}

static void test_an_image_outlasts_a_bad_save(_unused_ void **state)
{
    static const char *const bad_saves[] = {"P5 1 1 255 ", "P5 2 1 255 BB"};
    char path[] = "/tmp/camchain-image-XXXXXX";

    close(mkstemp(path));
    save(path, "P5 1 1 255 A");

    _cleanup_free_ Config *config =
        config_of(phrase("{ op = \"image\"; file = \"%s\"; }", path).text);
    _cleanup_free_ Plan *first = plan_for(config, (Size){SIDE, SIDE});
    _cleanup_(pipeline_freep) Pipeline *running = pipeline_of(first);

    for (size_t i = 0; i < ELEMENTSOF(bad_saves); i++) {
        _cleanup_(pipeline_freep) Pipeline *rebuilt = NULL;

        save(path, bad_saves[i]);
        assert_int_equal(code_find_file(config->cameras->chain.steps, &error), 0);

        _cleanup_free_ Plan *plan = plan_for(config, (Size){SIDE, SIDE});
        assert_false(pipeline_retune(running, plan));
        assert_int_equal(pipeline_new(backend, plan, &rebuilt, &error), -ENOEXEC);
        assert_non_null(strstr(error.message, path));

        assert_true(plan_take_code_versions(plan, running->plan));
        rebuilt = pipeline_of(plan);
        assert_int_equal(last_pixel(rebuilt, 0), 'A');
    }

    save(path, "P6 1 1 255 CCC");
    assert_int_equal(code_find_file(config->cameras->chain.steps, &error), 0);

    _cleanup_free_ Plan *last = plan_for(config, (Size){SIDE, SIDE});
    _cleanup_(pipeline_freep) Pipeline *renewed = pipeline_of(last);
    assert_int_equal(last_pixel(renewed, 0), 'C');
    unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_background_outlasts_what_does_not_feed_it),
        cmocka_unit_test(test_a_background_starts_anew_when_its_input_changes),
        cmocka_unit_test(test_forgetting_lasts_through_a_change_and_happens_once),
        cmocka_unit_test(test_the_privacy_hash_follows_the_covered_area),
        cmocka_unit_test(test_a_plug_in_is_opened_anew_for_another_patch),
        cmocka_unit_test(test_a_sink_is_letterboxed),
        cmocka_unit_test(test_an_image_outlasts_a_bad_save),
    };

    if (cpu_backend_new(1, &backend, &error) < 0)
        return EXIT_FAILURE;

    int n_failed = cmocka_run_group_tests(tests, NULL, NULL);
    backend_unref(backend);
    return n_failed;
}
