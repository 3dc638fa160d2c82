#include "video/helper.h"

#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/version.h"

#define PROGRAM "camchain-video"
#define TRANSFER_TIMEOUT_SEC 2
#define REAP_INTERVAL_MSEC 20
#define EXIT_NO_LIBRARY 127 /* of the dynamic loader */
#define EXIT_PATIENCE_MSEC 100

typedef struct Leaver {
    pid_t pid;
    int64_t deadline;
} Leaver;

static int find_program(char path[static PATH_MAX], Error *error)
{
    char link[PATH_MAX] = "";

    if (readlink("/proc/self/exe", link, sizeof(link) - 1) < 0)
        return error_set_errno(error, -errno, "cannot find " PROGRAM);

    snprintf(path, PATH_MAX, "%s/" PROGRAM, dirname(link));
    if (access(path, X_OK) < 0)
        return error_set(error, -ENOPKG,
                         "this needs GStreamer, and there is no %s; install "
                         "libgstreamer-plugins-base1.0-dev, and build camchain again",
                         path);
    return 0;
}

int helper_check_installed(Error *error)
{
    char path[PATH_MAX];

    return find_program(path, error);
}

/* In a process group of its own, so that a Ctrl-C ends it through the daemon alone. Plug-ins print
 * what they like, URLs too, so their output is dropped unless somebody is debugging. */
static int spawn(const char *path, const char *name, int socket, pid_t *ret)
{
    char *arguments[] = {PROGRAM, (char *)name, CAMCHAIN_VERSION, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;

    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, HELPER_SOCKET);
    for (int fd = 0; fd < (getenv("GST_DEBUG") ? STDERR_FILENO : HELPER_SOCKET); fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);

    int r = -posix_spawn(ret, path, &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return r;
}

static int explain(Helper *helper, int code, Error *error)
{
    siginfo_t end = {0};

    if (code != -EPIPE)
        return error_set(error, code, PROGRAM ": %s", error->message);

    /* Its socket closes a moment before it can be waited for. */
    for (int waited = 0; !end.si_pid && waited < EXIT_PATIENCE_MSEC; waited++)
        if (waitid(P_PID, (id_t)helper->pid, &end, WEXITED | WNOHANG | WNOWAIT) < 0 || !end.si_pid)
            poll(NULL, 0, 1);

    if (end.si_code == CLD_EXITED && end.si_status == EXIT_NO_LIBRARY)
        return error_set(error, -ENOPKG,
                         PROGRAM " lacks a library; install gstreamer1.0-plugins-base");
    if (end.si_code == CLD_KILLED || end.si_code == CLD_DUMPED)
        return error_set(error, code, PROGRAM " has ended by signal %d", end.si_status);
    return error_set(error, code, PROGRAM " has ended");
}

/* A helper that has gone may have said why, which helper_receive() then finds. */
static int send_message(Helper *helper, const Message *message, const void *payload, int fd,
                        Error *error)
{
    int r = wire_send(helper->socket, message, payload, fd, error);
    return r < 0 && r != -EPIPE ? explain(helper, r, error) : 0;
}

int helper_start(Helper *helper, const char *name, const void *job, size_t size, Error *error)
{
    struct timeval timeout = {.tv_sec = TRANSFER_TIMEOUT_SEC};
    char path[PATH_MAX];
    int ends[2];
    pid_t pid;

    int r = find_program(path, error);
    if (r < 0)
        return r;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set_errno(error, -errno, "cannot start " PROGRAM);

    /* The second of a pair is never HELPER_SOCKET already, which dup2() would leave to close. */
    _cleanup_close_ int ours = ends[0], theirs = ends[1];
    setsockopt(ours, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    setsockopt(ours, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));

    r = spawn(path, name, theirs, &pid);
    if (r < 0)
        return error_set_errno(error, r, "cannot start %s", path);

    *helper = (Helper){.pid = pid, .socket = take_fd(&ours)};
    r = send_message(helper, &(Message){MESSAGE_JOB, .size = (uint32_t)size}, job, -1, error);
    if (r < 0)
        helper_stop(helper, 0);
    return r;
}

/* On a thread of its own, since a process that hangs in a driver outlasts even SIGKILL. */
static void *reap(void *argument)
{
    Leaver leaver = *(Leaver *)argument;

    free(argument);
    for (; now_nsec() < leaver.deadline; poll(NULL, 0, REAP_INTERVAL_MSEC))
        if (waitpid(leaver.pid, NULL, WNOHANG) != 0)
            return NULL;

    kill(leaver.pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(leaver.pid, NULL, 0));
    return NULL;
}

void helper_stop(Helper *helper, int grace_msec)
{
    if (!helper->pid)
        return;

    Leaver *leaver = malloc(sizeof(*leaver));
    pthread_t thread;

    if (grace_msec == 0 || !leaver)
        kill(helper->pid, SIGKILL);
    close(helper->socket);

    if (leaver)
        *leaver = (Leaver){helper->pid, now_nsec() + grace_msec * NSEC_PER_MSEC};
    if (leaver && pthread_create(&thread, NULL, reap, leaver) == 0)
        pthread_detach(thread);
    else
        free(leaver);

    buffer_done(&helper->payload);
    *helper = (Helper){0};
}

bool helper_wait(const Helper *helper, int timeout_msec)
{
    struct pollfd socket = {helper->socket, POLLIN, 0};

    return TEMP_FAILURE_RETRY(poll(&socket, 1, timeout_msec)) > 0;
}

int helper_send(Helper *helper, const Message *message, int fd, Error *error)
{
    return send_message(helper, message, NULL, fd, error);
}

int helper_receive(Helper *helper, Message *ret, int *ret_fd, Error *error)
{
    int r = wire_receive(helper->socket, ret, &helper->payload, ret_fd, error);
    if (r < 0)
        return explain(helper, r, error);
    if (ret->kind == MESSAGE_FAILURE)
        return error_set(error, MIN(ret->code, -1), "%s", (const char *)helper->payload.data);
    return 0;
}
