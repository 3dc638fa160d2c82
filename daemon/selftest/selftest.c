#include "selftest/selftest.h"

#include "source/test-frames.h"

void selftest_judge(Selftest *test, int r, const Error *error)
{
    if (r < 0) {
        printf("  FAILED: %s\n", error->message);
        test->n_failed++;
    } else {
        puts("  same bytes");
        test->n_passed++;
    }
}

int selftest_compare_frames(Trial *trial, const Image *input, Error *error)
{
    int r = 0;

    for (int i = 0; r >= 0 && i < TRIAL_FRAMES; i++) {
        r = test_frame_draw(input, i, error);
        if (r >= 0)
            r = trial_compare(trial, input, error);
    }
    return r;
}

void selftest_print_time(double msec)
{
    if (msec > 0)
        printf(" %8.3f", msec);
    else
        printf(" %8s", "-");
}

bool selftest_can_compare(const CameraConfig *camera)
{
    FOR_EACH_CODE_STEP (step, &camera->chain)
        if (step->op->code != CODE_PICTURE)
            return false;
    return camera->chain.n_links == 0;
}
