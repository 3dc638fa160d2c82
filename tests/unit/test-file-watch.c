/* The order of events that a running daemon meets only by chance. tests/daemon has the others. */
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include "manager/file-watch.h"

#include <cmocka.h>

#define QUIET_USEC 200000

static void count_save(void *userdata)
{
    ++*(int *)userdata;
}

static void run_until_quiet(sd_event *event)
{
    while (sd_event_run(event, QUIET_USEC) > 0) {
    }
}

/* inotify merges the two opens into one event, which the reader's close then cancels. */
static void test_a_reader_does_not_hide_a_writer(_unused_ void **state)
{
    char folder[] = "/tmp/camchain-watch-XXXXXX", path[sizeof(folder) + sizeof("/file")];
    _cleanup_(sd_event_unrefp) sd_event *event = NULL;
    _cleanup_(file_watch_freep) FileWatch *watch = NULL;
    Jobs jobs = {0};
    int saves = 0;

    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof(path), "%s/file", folder);
    assert_int_equal(close(open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0600)), 0);
    assert_true(sd_event_new(&event) >= 0);
    jobs.event = event;
    assert_int_equal(file_watch_new(&jobs, path, count_save, &saves, &watch), 0);
    file_watch_begin(watch);

    int reader = open(path, O_RDONLY | O_CLOEXEC), writer = open(path, O_WRONLY | O_CLOEXEC);
    closep(&reader);
    assert_int_equal(write(writer, "half", 4), 4);
    run_until_quiet(event);
    assert_int_equal(saves, 0);

    closep(&writer);
    run_until_quiet(event);
    assert_int_equal(saves, 1);
    unlink(path);
    rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_reader_does_not_hide_a_writer)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
