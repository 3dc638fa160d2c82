#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/clock.h"
#include "base/log.h"
#include "compiler/in-place-trial.h"

static char logged[LOG_TEXT_SIZE];

static void keep(_unused_ int priority, _unused_ const char *camera, const char *text)
{
    snprintf(logged, sizeof(logged), "%s", text);
}

/* The first frame of each way is slow, and the second of the slowest way is lucky. */
static InPlace verdict(InPlace possible, const int *msec)
{
    InPlaceTrials trials = {0};
    InPlaceTrial *trial = in_place_trial_for(&trials, (FrameKind){1, possible});
    int n_frames[N_IN_PLACE_WAYS] = {0};

    for (int i = 0; i < 100; i++) {
        int n = n_frames[trial->way]++, usual = msec[trial->way];

        assert_int_equal(trial->way & ~possible, 0);
        in_place_trial_record(trial, (n == 0                 ? 500 / usual
                                      : n == 1 && usual == 9 ? 0
                                                             : usual) *
                                         NSEC_PER_MSEC);
    }
    for (InPlace way = IN_PLACE_NONE; way <= IN_PLACE_BOTH; way++)
        if (way != trial->way)
            assert_int_equal(n_frames[way], way & ~possible ? 0 : IN_PLACE_ROUNDS);
    return trial->way;
}

static void test_the_fastest_possible_way_is_kept(_unused_ void **state)
{
    assert_int_equal(verdict(IN_PLACE_BOTH, (int[]){5, 4, 9, 3}), IN_PLACE_BOTH);
    assert_int_equal(verdict(IN_PLACE_BOTH, (int[]){5, 4, 9, 6}), IN_PLACE_INPUT);
    assert_int_equal(verdict(IN_PLACE_OUTPUT, (int[]){5, 1, 4, 1}), IN_PLACE_OUTPUT);
    assert_string_equal(logged,
                        "the GPU writes frames in place (4.00 ms in place, 5.00 ms with copies)");
}

static void test_copies_stay_unless_they_are_slower(_unused_ void **state)
{
    assert_int_equal(verdict(IN_PLACE_INPUT, (int[]){5, 5, 1, 1}), IN_PLACE_NONE);
    assert_int_equal(verdict(IN_PLACE_BOTH, (int[]){5, 7, 6, 9}), IN_PLACE_NONE);
    assert_string_equal(logged, "the GPU copies frames (6.00 ms in place, 5.00 ms with copies)");
}

static void test_each_kind_of_frame_has_its_own_trial(_unused_ void **state)
{
    InPlaceTrials trials = {0};

    assert_null(in_place_trial_for(&trials, (FrameKind){1, IN_PLACE_NONE}));
    for (int round = 0; round < 2; round++)
        for (uint32_t i = 0; i < MAX_IN_PLACE_TRIALS; i++)
            assert_ptr_equal(
                in_place_trial_for(&trials, (FrameKind){i / 2, IN_PLACE_INPUT + i % 2}),
                &trials.at[i]);
    assert_null(in_place_trial_for(&trials, (FrameKind){1, IN_PLACE_BOTH}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_fastest_possible_way_is_kept),
        cmocka_unit_test(test_copies_stay_unless_they_are_slower),
        cmocka_unit_test(test_each_kind_of_frame_has_its_own_trial),
    };

    log_set_writer(keep);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
