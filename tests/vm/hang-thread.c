/* usage: hang-thread TID
 * Holds one thread of another process in the middle of its work, as a driver that never returns
 * would, while the other threads run on. It prints "held", and ends when that thread does. */
#include <err.h>
#include <linux/videodev2.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <sys/wait.h>

#ifdef __x86_64__
static bool is_queueing_buffer(pid_t thread)
{
    struct user_regs_struct registers;

    if (ptrace(PTRACE_GETREGS, thread, NULL, &registers) < 0)
        err(EXIT_FAILURE, "cannot read the registers");
    return registers.orig_rax == SYS_ioctl && (unsigned)registers.rsi == VIDIOC_QBUF;
}
#else
static bool is_queueing_buffer(pid_t thread)
{
    errx(EXIT_FAILURE, "thread %d is not held: this is for the x86-64 guest", thread);
}
#endif

static void stop_thread(pid_t thread, int request)
{
    int status;

    if (ptrace(request, thread, NULL, NULL) < 0 || waitpid(thread, &status, __WALL) < 0)
        err(EXIT_FAILURE, "cannot stop thread %d", thread);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(EXIT_FAILURE, "usage: hang-thread TID");

    pid_t thread = (pid_t)strtol(argv[1], NULL, 10);
    if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) < 0)
        err(EXIT_FAILURE, "cannot attach to thread %d", thread);

    /* A thread that is stopped while it waits for a frame has no work to be stuck in. */
    stop_thread(thread, PTRACE_INTERRUPT);
    while (!is_queueing_buffer(thread))
        stop_thread(thread, PTRACE_SYSCALL);

    puts("held");
    fflush(stdout);

    /* Only its tracer can reap the thread, and until then its process does not end. */
    return waitpid(thread, NULL, __WALL) == thread ? EXIT_SUCCESS : EXIT_FAILURE;
}
