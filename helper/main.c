#include <poll.h>
#include <string.h>
#include <sysexits.h>

#include "base/version.h"
#include "helper/helper.h"

/* For a job to close its devices. */
#define END_GRACE_SEC 2

static const struct Job {
    const char *name;
    size_t size;
    int (*run)(const void *job, Error *error);
} jobs[] = {
    {JOB_ENCODE, sizeof(EncodeJob), run_encode},
};

void daemon_send(const Message *message, const void *payload, int fd)
{
    static GMutex lock;
    Error gone;

    g_mutex_lock(&lock);
    wire_send(HELPER_SOCKET, message, payload, fd, &gone);
    g_mutex_unlock(&lock);
}

void daemon_send_text(MessageKind kind, int code, const char *text)
{
    daemon_send(&(Message){kind, (uint32_t)strlen(text), .code = code}, text, -1);
}

void fail(int code, const Error *error)
{
    daemon_send_text(MESSAGE_FAILURE, code, error->message);
    _exit(EXIT_FAILURE);
}

/* A job that hangs must not outlive a daemon that was killed. */
static void *end_with_daemon(_unused_ void *argument)
{
    struct pollfd socket = {.fd = HELPER_SOCKET};

    TEMP_FAILURE_RETRY(poll(&socket, 1, -1));
    sleep(END_GRACE_SEC);
    _exit(EXIT_FAILURE);
}

static int run(const struct Job *job, const char *version, Error *error)
{
    _cleanup_(buffer_done) Buffer settings = {0};
    _cleanup_close_ int fd = -1;
    Message message;

    int r = wire_receive(HELPER_SOCKET, &message, &settings, &fd, error);
    if (r < 0)
        return r;
    if (strcmp(version, CAMCHAIN_VERSION) != 0 || settings.size != job->size)
        return error_set(error, -EPROTO, "camchain-video is of another build; restart camchain");

    g_thread_unref(g_thread_new("end", end_with_daemon, NULL));
    gst_init(NULL, NULL);
    return job->run(settings.data, error);
}

/* camchain-encode has checked the rest. */
static int publish(const char *device, const char *bitrate, const char *encoder)
{
    static const char *const names[] = {ENCODER_NAMES NULL};
    EncodeJob job = {.bitrate = (int)strtol(bitrate, NULL, 10)};
    Error error;

    while (names[job.kind] && strcmp(names[job.kind], encoder) != 0)
        job.kind++;
    if (!names[job.kind]) {
        g_autofree char *known = g_strjoinv(", ", (char **)names);

        fprintf(stderr, "camchain-encode: the encoder must be one of %s\n", known);
        return EX_USAGE;
    }

    gst_init(NULL, NULL);
    if (run_publish(device, job, &error) >= 0)
        return EXIT_SUCCESS;

    fprintf(stderr, "camchain-encode: %s: %s\n", device, error.message);
    return EX_UNAVAILABLE;
}

int main(int argc, char **argv)
{
    Error error;

    if (argc == 5 && strcmp(argv[1], "publish") == 0)
        return publish(argv[2], argv[3], argv[4]);

    for (const struct Job *job = jobs; argc == 3 && job < jobs + ELEMENTSOF(jobs); job++)
        if (strcmp(argv[1], job->name) == 0) {
            int r = run(job, argv[2], &error);

            fail(r, &error);
        }

    fputs("camchain-video does GStreamer's work for camchain, which starts it.\n", stderr);
    return EX_USAGE;
}
