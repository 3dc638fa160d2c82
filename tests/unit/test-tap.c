/* Which of another camera's frames a step gets, and who waits for whom. Times are milliseconds. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>

#include "base/clock.h"
#include "runtime/tap.h"

#include <cmocka.h>

#define NONE 0

static int subscribe(void **state)
{
    *state = tap_subscribe("mono", &format_grey);
    return *state ? 0 : -1;
}

static int unsubscribe(void **state)
{
    tap_unsubscribe(*state);
    return 0;
}

static void publish(Tap *tap, int time)
{
    TapFrame *frame = tap_claim(tap);

    assert_non_null(frame);
    tap_publish(tap, frame, time * NSEC_PER_MSEC);
}

static TapFrame *hold(Tap *tap, int time, int tolerance, int patience)
{
    return tap_hold_nearest(tap, time * NSEC_PER_MSEC, tolerance * NSEC_PER_MSEC,
                            now_nsec() + patience * NSEC_PER_MSEC);
}

static int64_t nearest(Tap *tap, int time, int tolerance, int patience)
{
    TapFrame *frame = hold(tap, time, tolerance, patience);
    if (!frame)
        return NONE;

    int64_t captured = frame->captured;
    tap_let_go(frame);
    return captured / NSEC_PER_MSEC;
}

static void test_the_nearest_within_the_tolerance(void **state)
{
    assert_int_equal(nearest(*state, 10, 100, 0), NONE);
    for (int time = 100; time <= 800; time += 100)
        publish(*state, time);

    assert_int_equal(nearest(*state, 549, 200, 0), 500);
    assert_int_equal(nearest(*state, 551, 200, 0), 600);
    assert_int_equal(nearest(*state, 620, 20, 0), 600);
    assert_int_equal(nearest(*state, 621, 20, 0), NONE);
    assert_int_equal(nearest(*state, 700, 0, 0), 700);
    assert_int_equal(nearest(*state, 300, 20, 0), NONE);
}

static void test_a_held_frame_stays_and_stops_nobody(void **state)
{
    publish(*state, 100);
    TapFrame *held = hold(*state, 100, 0, 0);

    for (int time = 200; time <= 2000; time += 100)
        publish(*state, time);
    assert_int_equal(held->captured, 100 * NSEC_PER_MSEC);
    assert_int_equal(nearest(*state, 2000, 0, 0), 2000);
    tap_let_go(held);
}

static void *publish_late(void *tap)
{
    usleep(50000);
    publish(tap, 302);
    return NULL;
}

static void test_a_nearer_frame_is_waited_for(void **state)
{
    pthread_t camera;

    publish(*state, 100);
    publish(*state, 200);
    assert_int_equal(nearest(*state, 300, 100, 1), 200);

    assert_int_equal(pthread_create(&camera, NULL, publish_late, *state), 0);
    assert_int_equal(nearest(*state, 300, 100, 60000), 302);
    pthread_join(camera, NULL);
}

/* A wait would outlast the test's own time limit. */
static void test_no_other_frame_is_waited_for(void **state)
{
    publish(*state, 100);
    publish(*state, 200);
    assert_int_equal(nearest(*state, 240, 100, INT_MAX), 200);
    assert_int_equal(nearest(*state, 260, 10, INT_MAX), NONE);
    assert_int_equal(nearest(*state, 1000, 100, INT_MAX), NONE);
}

int main(void)
{
#define TEST(function) cmocka_unit_test_setup_teardown(function, subscribe, unsubscribe)
    const struct CMUnitTest tests[] = {
        TEST(test_the_nearest_within_the_tolerance),
        TEST(test_a_held_frame_stays_and_stops_nobody),
        TEST(test_a_nearer_frame_is_waited_for),
        TEST(test_no_other_frame_is_waited_for),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
