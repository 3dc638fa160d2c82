/* "auto" settings glide, also across a change of values or of pipeline. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include "cpu/cpu.h"

#include <cmocka.h>

static const ImageSpec spec = {.format = &format_y16, .width = 2, .height = 1};
static const Chain chain = {.develop = {.white = {.count = COUNT_WORD}}};

static Pipeline *new_pipeline(void)
{
    _cleanup_(backend_unrefp) Backend *backend = NULL;
    Pipeline *pipeline = NULL;
    Error error;

    assert_int_equal(cpu_backend_new(1, &backend, &error), 0);
    assert_int_equal(pipeline_from_chain(backend, &chain, &spec, NULL, &pipeline, &error), 0);
    return pipeline;
}

/* The level that a sample of 1000 gets beside this one. */
static int level_beside(Pipeline *pipeline, uint16_t brightest)
{
    uint16_t samples[] = {1000, brightest};
    uint8_t levels[2];
    Image input = image_view(&spec, samples, 0);
    Image output = image_view(pipeline_output(pipeline), levels, 0);
    Error error;

    assert_int_equal(pipeline_run(pipeline, &input, &output, &error), 0);
    return levels[0];
}

/* White goes a tenth of the way from 1000 to 11000. A jump would give 23. */
#define GLIDED 128

static void test_retuning_keeps_the_reading(_unused_ void **state)
{
    _cleanup_(pipeline_freep) Pipeline *pipeline = new_pipeline();
    _cleanup_(pipeline_freep) Pipeline *fresh = new_pipeline();

    assert_int_equal(level_beside(pipeline, 1000), 255);
    assert_true(pipeline_retune(pipeline, fresh->plan));
    assert_int_equal(level_beside(pipeline, 11000), GLIDED);
}

static void test_an_heir_keeps_the_reading(_unused_ void **state)
{
    _cleanup_(pipeline_freep) Pipeline *pipeline = new_pipeline();
    _cleanup_(pipeline_freep) Pipeline *heir = new_pipeline();

    assert_int_equal(level_beside(pipeline, 1000), 255);
    pipeline_inherit(heir, pipeline);
    assert_int_equal(level_beside(heir, 11000), GLIDED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_retuning_keeps_the_reading),
        cmocka_unit_test(test_an_heir_keeps_the_reading),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
