/* Feeds flat GREY frames, each of another level, into the daemon's FIFO, and counts those that it
 * then reads torn from the loopback device. It streams from before its first frame.
 *
 *   slow-reader DEVICE FIFO hold   keeps each buffer while 0, 1, ... more frames come, in step with
 *                                  the daemon, and prints a count for each number
 *   slow-reader DEVICE FIFO lag N  copies N frames, and sleeps for one to three periods after each;
 *                                  the period is such that the daemon is busy for about half of it
 */
#include <err.h>
#include <signal.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/macro.h"
#include "base/video-node.h"

#define ROUNDS 5

static int device, fifo;
static size_t size;
static uint8_t *scratch, *buffers[VIDEO_MAX_FRAME];
static uint32_t n_buffers;

static void call(unsigned long request, void *argument)
{
    if (video_ioctl(device, request, argument) < 0)
        err(1, "ioctl %lu", _IOC_NR(request));
}

static struct v4l2_buffer buffer_at(uint32_t index)
{
    return (struct v4l2_buffer){
        .index = index, .type = V4L2_BUF_TYPE_VIDEO_CAPTURE, .memory = V4L2_MEMORY_MMAP};
}

static void start(void)
{
    struct v4l2_format format = {.type = V4L2_BUF_TYPE_VIDEO_CAPTURE};
    struct v4l2_requestbuffers request = {
        .count = VIDEO_MAX_FRAME, .type = format.type, .memory = V4L2_MEMORY_MMAP};

    call(VIDIOC_G_FMT, &format);
    size = (size_t)format.fmt.pix.width * format.fmt.pix.height;
    scratch = malloc(size);
    call(VIDIOC_REQBUFS, &request);
    for (; n_buffers < request.count; n_buffers++) {
        struct v4l2_buffer buffer = buffer_at(n_buffers);

        call(VIDIOC_QUERYBUF, &buffer);
        buffers[n_buffers] =
            mmap(NULL, buffer.length, PROT_READ, MAP_SHARED, device, buffer.m.offset);
        if (!scratch || buffers[n_buffers] == MAP_FAILED)
            err(1, "cannot map");
        call(VIDIOC_QBUF, &buffer);
    }
    call(VIDIOC_STREAMON, &format.type);
}

/* Above the levels of the filler's backdrop. */
static uint8_t feed(void)
{
    static unsigned count;
    uint8_t level = (uint8_t)(100 + count++ % 100);

    memset(scratch, level, size);
    if (write(fifo, scratch, size) != (ssize_t)size)
        err(1, "cannot feed a frame");
    return level;
}

static struct v4l2_buffer take(void)
{
    struct v4l2_buffer buffer = buffer_at(0);

    call(VIDIOC_DQBUF, &buffer);
    return buffer;
}

static bool is_flat(const uint8_t *frame, uint8_t level)
{
    return frame[0] == level && memcmp(frame, frame + 1, size - 1) == 0;
}

/* Feeds a frame and takes it, past any older ones. */
static struct v4l2_buffer step(uint8_t *ret_level)
{
    int64_t began = now_nsec() / NSEC_PER_USEC;

    *ret_level = feed();
    for (;;) {
        struct v4l2_buffer buffer = take();
        int64_t time = buffer.timestamp.tv_sec * 1000000 + buffer.timestamp.tv_usec;

        if (time > now_nsec() / NSEC_PER_USEC)
            errx(1, "a frame has a time in the future");
        if (time >= began && is_flat(buffers[buffer.index], *ret_level))
            return buffer;
        call(VIDIOC_QBUF, &buffer);
    }
}

static int count_torn_by_holding(uint32_t n_frames)
{
    int torn = 0;

    for (int round = 0; round < ROUNDS; round++) {
        uint8_t level, other;
        struct v4l2_buffer held = step(&level);

        for (uint32_t i = 0; i < n_frames; i++) {
            struct v4l2_buffer later = step(&other);

            call(VIDIOC_QBUF, &later);
        }
        torn += !is_flat(buffers[held.index], level);
        call(VIDIOC_QBUF, &held);
    }
    return torn;
}

static _Noreturn void feed_forever(int64_t period)
{
    for (int64_t due = now_nsec() + period;; due += period) {
        struct timespec until = to_timespec(due);

        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        feed();
    }
}

static int count_torn_by_lagging(int n_frames)
{
    int64_t period = NEVER;
    unsigned seed = 1;
    uint8_t level;
    int torn = 0;

    for (uint32_t i = 0; i < n_buffers + ROUNDS; i++) {
        int64_t began = now_nsec();
        struct v4l2_buffer buffer = step(&level);
        int64_t took = now_nsec() - began;

        period = MIN(period, 2 * took);
        call(VIDIOC_QBUF, &buffer);
    }

    pid_t feeder = fork();
    if (feeder == 0)
        feed_forever(period);
    if (feeder < 0)
        err(1, "cannot fork");

    for (int i = 0; i < n_frames; i++) {
        struct v4l2_buffer buffer = take();
        struct timespec pause = to_timespec(period + period * (rand_r(&seed) % 1000) / 500);

        memcpy(scratch, buffers[buffer.index], size);
        call(VIDIOC_QBUF, &buffer);
        torn += !is_flat(scratch, scratch[0]);
        nanosleep(&pause, NULL);
    }
    kill(feeder, SIGKILL);
    return torn;
}

int main(int argc, char **argv)
{
    bool holds = argc == 4 && strcmp(argv[3], "hold") == 0;

    if (!holds && (argc != 5 || strcmp(argv[3], "lag") != 0))
        errx(2, "usage: DEVICE FIFO hold, or DEVICE FIFO lag N");
    if ((device = open(argv[1], O_RDWR)) < 0 || (fifo = open(argv[2], O_WRONLY)) < 0)
        err(1, "cannot open the device and the FIFO");

    start();
    for (uint32_t n_frames = 0; holds && n_frames <= n_buffers; n_frames++)
        printf("%d\n", count_torn_by_holding(n_frames));
    if (!holds)
        printf("%d\n", count_torn_by_lagging((int)strtol(argv[4], NULL, 10)));
    return 0;
}
