#include "cli/output-files.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "base/log.h"

static const int stop_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

/* The writer changes these, and the drafts' names, only while it blocks the signals. */
static OutputFiles *current;
static pthread_t writer;

static bool has_draft(const OutputFile *output)
{
    return output->replacement.draft[0] != '\0';
}

static void say_in_handler(const char *text)
{
    _unused_ ssize_t n = write(STDERR_FILENO, text, strlen(text));
}

static void on_stop_signal(int number)
{
    if (!pthread_equal(pthread_self(), writer)) {
        pthread_kill(writer, number);
        return;
    }

    for (int i = 0; current && i < N_OUTPUT_FILES; i++)
        if (has_draft(&current->files[i])) {
            unlink(current->files[i].replacement.draft);
            say_in_handler(current->files[i].named.name);
            say_in_handler(" is left as it was\n");
        }
    signal(number, SIG_DFL);
    raise(number);
}

/* Returns the mask to restore. */
static sigset_t block_stop_signals(void)
{
    sigset_t signals, previous;

    sigemptyset(&signals);
    for (size_t i = 0; i < ELEMENTSOF(stop_signals); i++)
        sigaddset(&signals, stop_signals[i]);
    pthread_sigmask(SIG_BLOCK, &signals, &previous);
    return previous;
}

static void restore_signals(const sigset_t *mask)
{
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static int begin_draft(OutputFiles *outputs, OutputFile *output, Error *error)
{
    _cleanup_(restore_signals) _unused_ sigset_t mask = block_stop_signals();
    struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART}, previous;

    current = outputs;
    writer = pthread_self();
    /* What nohup or a shell ignores stays ignored. */
    for (size_t i = 0; i < ELEMENTSOF(stop_signals); i++)
        if (sigaction(stop_signals[i], NULL, &previous) == 0 && previous.sa_handler == SIG_DFL)
            sigaction(stop_signals[i], &action, NULL);

    int r = replacement_begin(&output->replacement, output->named.name, REPLACE_FOLLOW, error);
    output->named.file = output->replacement.file;
    return r;
}

/* Whoever holds the descriptor would not see a new file of the same name. */
static bool names_descriptor(const char *path)
{
    static const char *const prefixes[] = {"/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/"};

    for (size_t i = 0; i < ELEMENTSOF(prefixes); i++)
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static int open_output(OutputFiles *outputs, OutputFile *output, const char *path, Error *error)
{
    struct stat status;

    output->named.name = path;
    output->is_new = lstat(path, &status) < 0;

    _cleanup_close_ int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY, DEFFILEMODE);
    if (fd < 0 || fstat(fd, &status) < 0)
        return named_file_failure(&output->named, "create", error);
    if (S_ISREG(status.st_mode) && status.st_size > 0 && !names_descriptor(path))
        return begin_draft(outputs, output, error);

    output->is_in_place = S_ISREG(status.st_mode);
    if ((output->is_in_place && ftruncate(fd, 0) < 0) || !(output->named.file = fdopen(fd, "w")))
        return named_file_failure(&output->named, "write", error);
    take_fd(&fd);
    return 0;
}

int output_files_open(OutputFiles *outputs, const char *const paths[static N_OUTPUT_FILES],
                      FILE *standard, Error *error)
{
    int r = 0;

    for (int i = 0; r >= 0 && i < N_OUTPUT_FILES; i++)
        if (paths[i] && strcmp(paths[i], "-") == 0)
            outputs->files[i].named = (NamedFile){"standard output", standard, true};
        else if (paths[i])
            r = open_output(outputs, &outputs->files[i], paths[i], error);
    return r;
}

int output_files_end_frame(OutputFiles *outputs, Error *error)
{
    for (OutputFile *output = outputs->files; output < outputs->files + N_OUTPUT_FILES; output++) {
        int r = output->named.file ? named_file_flush(&output->named, error) : 0;
        if (r < 0)
            return r;
    }

    for (OutputFile *output = outputs->files; output < outputs->files + N_OUTPUT_FILES; output++)
        if (output->is_in_place && !output->is_indivisible)
            output->whole_size = ftello(output->named.file);
    return 0;
}

int output_files_commit(OutputFiles *outputs, Error *error)
{
    int r = 0;

    /* A disk may turn out to be full only now, and then none is replaced. */
    for (OutputFile *output = outputs->files; output < outputs->files + N_OUTPUT_FILES; output++) {
        if (!has_draft(output))
            r = named_file_close(&output->named, error);
        else if (fsync(fileno(output->named.file)) < 0)
            r = named_file_failure(&output->named, "write", error);
        if (r < 0)
            return r;
        output->is_in_place = false;
    }

    _cleanup_(restore_signals) _unused_ sigset_t mask = block_stop_signals();
    for (OutputFile *output = outputs->files; output < outputs->files + N_OUTPUT_FILES; output++)
        if (r >= 0 && has_draft(output)) {
            output->named.file = NULL;
            r = replacement_commit(&output->replacement, error);
        }
    return r;
}

static void drop_part_of_frame(const OutputFile *output)
{
    const char *path = output->named.name;

    if ((output->is_new && output->whole_size == 0 ? unlink(path)
                                                   : truncate(path, output->whole_size)) < 0)
        log_warning("%s may end in part of a frame: %s", path, strerror(errno));
}

void output_files_done(OutputFiles *outputs)
{
    Error ignored;

    for (OutputFile *output = outputs->files; output < outputs->files + N_OUTPUT_FILES; output++) {
        if (!has_draft(output))
            named_file_close(&output->named, &ignored);
        if (output->is_in_place)
            drop_part_of_frame(output);
    }

    _cleanup_(restore_signals) _unused_ sigset_t mask = block_stop_signals();
    for (OutputFile *output = outputs->files; output < outputs->files + N_OUTPUT_FILES; output++) {
        if (has_draft(output))
            log_info("%s is left as it was", output->named.name);
        replacement_abort(&output->replacement);
    }
    current = NULL;
}
