/* Which frame a queue gives, and who waits for whom. Times are milliseconds. */
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>

#include "base/clock.h"
#include "media/queue.h"

#include <cmocka.h>

#define NONE 0

static FramePool *pool;

static int make_queue(void **state)
{
    static FrameQueue queue;

    frame_queue_init(&queue, MAX_QUEUE_FRAMES, -1);
    *state = &queue;
    pool = frame_pool_new();
    return pool ? 0 : -1;
}

static int free_queue(void **state)
{
    frame_pool_free(pool);
    frame_queue_done(*state);
    return 0;
}

static bool publish(FrameQueue *queue, int time)
{
    _cleanup_(frame_unrefp) Frame *frame = NULL;
    Error error;

    assert_int_equal(frame_pool_get(pool, NULL, NULL, &frame, &error), 0);
    frame->stamp.captured = time * NSEC_PER_MSEC;
    return frame_queue_push(queue, frame);
}

/* Gives up the frame. */
static int64_t time_of(Frame *frame)
{
    int64_t time = frame ? frame->stamp.captured / NSEC_PER_MSEC : NONE;

    frame_unref(frame);
    return time;
}

static int64_t nearest(FrameQueue *queue, int time, int tolerance, int patience)
{
    return time_of(frame_queue_nearest(queue, time * NSEC_PER_MSEC, tolerance * NSEC_PER_MSEC,
                                       now_nsec() + patience * NSEC_PER_MSEC));
}

static void test_frames_come_in_order_and_a_full_queue_drops_its_oldest(void **state)
{
    for (int time = 1; time <= MAX_QUEUE_FRAMES + 2; time++)
        assert_int_equal(publish(*state, time), time > MAX_QUEUE_FRAMES);

    assert_int_equal(time_of(frame_queue_newest(*state)), MAX_QUEUE_FRAMES + 2);
    frame_queue_close(*state);
    for (int time = 3; time <= MAX_QUEUE_FRAMES + 2; time++)
        assert_int_equal(time_of(frame_queue_wait(*state)), time);
    assert_null(frame_queue_wait(*state));
}

static void test_a_frame_is_used_again_once_nobody_holds_it(void **state)
{
    publish(*state, 1);
    Frame *first = frame_queue_pop(*state);
    publish(*state, 2);
    Frame *second = frame_queue_pop(*state);
    assert_ptr_not_equal(first, second);

    frame_unref(first);
    publish(*state, 3);
    assert_ptr_equal(first, frame_queue_pop(*state));
    assert_int_equal(time_of(first), 3);
    assert_int_equal(time_of(second), 2);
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
    Frame *held = frame_queue_newest(*state);

    for (int time = 200; time <= 2000; time += 100)
        publish(*state, time);
    assert_int_equal(nearest(*state, 2000, 0, 0), 2000);
    assert_int_equal(time_of(held), 100);
}

static void *publish_late(void *queue)
{
    usleep(50000);
    publish(queue, 302);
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
#define TEST(function) cmocka_unit_test_setup_teardown(function, make_queue, free_queue)
    const struct CMUnitTest tests[] = {
        TEST(test_frames_come_in_order_and_a_full_queue_drops_its_oldest),
        TEST(test_a_frame_is_used_again_once_nobody_holds_it),
        TEST(test_the_nearest_within_the_tolerance),
        TEST(test_a_held_frame_stays_and_stops_nobody),
        TEST(test_a_nearer_frame_is_waited_for),
        TEST(test_no_other_frame_is_waited_for),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
