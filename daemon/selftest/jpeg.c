#include "manager/jpeg-choice.h"
#include "selftest/selftest.h"

void selftest_jpeg(Selftest *test)
{
    printf("\n%-12s %-26s %8s %8s  (%dx%d)\n", "JPEG", "jpeg = \"auto\" takes", "GPU ms", "CPU ms",
           JPEG_TRIAL_WIDTH, JPEG_TRIAL_HEIGHT);
    for (JpegWork work = 0; work < N_JPEG_WORKS; work++) {
        JpegTimes times;
        Error error;

        int r = jpeg_trial_run(test->backends.gpu, work, &times, &error);
        printf("%-12s %-26s", jpeg_work_names[work],
               r >= 0 && jpeg_gpu_wins(&times) ? "cuda" : "cpu");
        selftest_print_time(times.gpu_msec);
        selftest_print_time(times.cpu_msec);
        selftest_judge(test, r, &error);
    }
}
