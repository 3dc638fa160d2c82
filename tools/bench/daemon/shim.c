/* A library that is preloaded in front of the tests' fake devices. It adds what other programs than
 * camchain ask of a driver, and notes when frames come and go. Every program that is measured runs
 * under it. It knows devices by their names: cameraN and loopbackN. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/videodev2.h>
#include <poll.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/macro.h"
#include "tests/fake-device/interpose.h"

#define MAX_FD 1024

typedef enum Kind {
    OTHER,
    CAMERA,
    LOOPBACK,
    DUPLICATE,
} Kind;

typedef struct Device {
    Kind kind;
    int original; /* of a duplicate */
    bool blocks;
    int times; /* the file NODE.times of a loopback device */
} Device;

/* One for each frame that camchain writes, which it does in the thread that took it. */
typedef struct Times {
    int64_t sequence, captured, taken, offered, written;
} Times;

static Device devices[MAX_FD];
static _Thread_local Times last_taken;

static Kind kind_of_path(const char *path)
{
    const char *folder = getenv("FAKE_V4L2_FOLDER");

    if (!folder || strncmp(path, folder, strlen(folder)) != 0)
        return OTHER;

    const char *name = path + strlen(folder);
    if (strchr(name, '.'))
        return OTHER;
    return strstr(name, "/camera") == name     ? CAMERA
           : strstr(name, "/loopback") == name ? LOOPBACK
                                               : OTHER;
}

static Kind kind_of(int fd)
{
    return fd >= 0 && fd < MAX_FD ? devices[fd].kind : OTHER;
}

static int adopt(const char *path, int flags, int fd)
{
    char times[PATH_MAX];

    if (fd < 0 || fd >= MAX_FD || kind_of_path(path) == OTHER)
        return fd;

    devices[fd] = (Device){.kind = kind_of_path(path), .blocks = !(flags & O_NONBLOCK)};
    snprintf(times, sizeof(times), "%s.times", path);
    if (devices[fd].kind == LOOPBACK)
        devices[fd].times = NEXT(open)(times, O_WRONLY | O_APPEND | O_CLOEXEC);
    return fd;
}

static int take_frame(int fd, struct v4l2_buffer *buffer)
{
    while (NEXT(ioctl)(fd, VIDIOC_DQBUF, buffer) < 0) {
        if (errno != EAGAIN || !devices[fd].blocks)
            return -errno;
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1);
    }
    return 0;
}

static void note_taken(const struct v4l2_buffer *buffer)
{
    last_taken.taken = now_nsec();
    last_taken.sequence = buffer->sequence;
    last_taken.captured =
        buffer->timestamp.tv_sec * NSEC_PER_SEC + buffer->timestamp.tv_usec * NSEC_PER_USEC;
}

static int list_input(struct v4l2_input *input)
{
    if (input->index > 0)
        return -EINVAL;
    *input = (struct v4l2_input){.name = "Camera", .type = V4L2_INPUT_TYPE_CAMERA};
    return 0;
}

static int camera_ioctl(int fd, uint32_t request, void *argument)
{
    switch (request) {
    case VIDIOC_ENUMINPUT:
        return list_input(argument);
    case VIDIOC_G_INPUT:
    case VIDIOC_S_INPUT:
        return *(int *)argument = 0;
    case VIDIOC_DQBUF:
        return take_frame(fd, argument);
    default:
        return NEXT(ioctl)(fd, request, argument) < 0 ? -errno : 0;
    }
}

static int list_format(struct v4l2_fmtdesc *entry)
{
    entry->pixelformat = V4L2_PIX_FMT_YUYV;
    return entry->index == 0 ? 0 : -EINVAL;
}

static int try_format(struct v4l2_pix_format *format)
{
    format->pixelformat = V4L2_PIX_FMT_YUYV;
    format->field = V4L2_FIELD_NONE;
    format->bytesperline = 2 * format->width;
    format->sizeimage = format->bytesperline * format->height;
    return 0;
}

/* Readers have the frame once the call that publishes it has returned `result`. */
static long note_written(int fd, int64_t offered, long result)
{
    Times times = last_taken;

    times.offered = offered;
    times.written = now_nsec();
    last_taken.captured = 0;
    if (result >= 0 && times.captured && devices[fd].times >= 0 &&
        write(devices[fd].times, &times, sizeof(times)) < 0)
        return -1;
    return result;
}

static int loopback_ioctl(int fd, uint32_t request, void *argument)
{
    int64_t offered = now_nsec();

    switch (request) {
    case VIDIOC_ENUM_FMT:
        return (int)to_errno(list_format(argument));
    case VIDIOC_TRY_FMT:
        return try_format(&((struct v4l2_format *)argument)->fmt.pix);
    case VIDIOC_QBUF:
        return (int)note_written(fd, offered, NEXT(ioctl)(fd, request, argument));
    default:
        return NEXT(ioctl)(fd, request, argument);
    }
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved

DEFINE_OPEN(open, adopt)
DEFINE_OPEN(open64, adopt)

/* What _FORTIFY_SOURCE may make of a call to open64(). */
EXPORT int checked_open(const char *path, int flags) __asm__("__open64_2");

int checked_open(const char *path, int flags)
{
    return open64(path, flags);
}

EXPORT int close(int fd)
{
    if (kind_of(fd) == LOOPBACK)
        closep(&devices[fd].times);
    if (kind_of(fd) != OTHER)
        devices[fd].kind = OTHER;
    return NEXT(close)(fd);
}

EXPORT int dup(int fd)
{
    int copy = NEXT(dup)(fd);

    if (kind_of(fd) != OTHER && copy >= 0 && copy < MAX_FD)
        devices[copy] = (Device){.kind = DUPLICATE, .original = fd};
    return copy;
}

/* A camera is never ready for writing, unlike the socket that stands for it. */
EXPORT int select(int n_fds, fd_set *reads, fd_set *writes, fd_set *faults, struct timeval *timeout)
{
    for (int fd = 0; writes && fd < n_fds; fd++)
        if (kind_of(fd) == CAMERA)
            FD_CLR(fd, writes);
    return NEXT(select)(n_fds, reads, writes, faults, timeout);
}

EXPORT int stat64(const char *path, struct stat64 *ret)
{
    int r = fstatat64(AT_FDCWD, path, ret, 0);

    if (r >= 0 && kind_of_path(path) != OTHER)
        ret->st_mode = (ret->st_mode & ~S_IFMT) | S_IFCHR;
    return r;
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
    va_list arguments;

    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);

    if (kind_of(fd) == DUPLICATE)
        fd = devices[fd].original;
    if (kind_of(fd) == OTHER)
        return NEXT(ioctl)(fd, request, argument);
    return kind_of(fd) == CAMERA ? (int)to_errno(camera_ioctl(fd, request, argument))
                                 : loopback_ioctl(fd, request, argument);
}

EXPORT ssize_t write(int fd, const void *data, size_t size)
{
    if (kind_of(fd) != LOOPBACK)
        return NEXT(write)(fd, data, size);

    int64_t offered = now_nsec();
    return note_written(fd, offered, NEXT(write)(fd, data, size));
}

/* This is how camchain's ioctls come, through libv4l2. */
EXPORT long syscall(long number, ...)
{
    va_list arguments;
    long a[6];

    va_start(arguments, number);
    for (long *next = a; next < a + ELEMENTSOF(a); next++)
        *next = va_arg(arguments, long);
    va_end(arguments);

    long r = NEXT(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    if (r >= 0 && number == SYS_ioctl && (uint32_t)a[1] == VIDIOC_DQBUF)
        note_taken((const struct v4l2_buffer *)a[2]);
    return r;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
