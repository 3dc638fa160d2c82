#include "cli/progress.h"

#include <inttypes.h>

#include "base/clock.h"

#define INTERVAL (NSEC_PER_SEC / 5)
#define ERASE_REST "\033[K"

void progress_update(Progress *progress, uint64_t n_frames, double share)
{
    int64_t now = now_nsec();

    /* One picture needs no line. */
    if (!progress->began) {
        progress->began = now;
        progress->due = isatty(STDERR_FILENO) ? now : NEVER;
        return;
    }
    if (now < progress->due)
        return;

    double seconds = (double)MAX(now - progress->began, 1) / NSEC_PER_SEC;
    fprintf(stderr, "frame %" PRIu64 ", %.0f fps", n_frames, (double)(n_frames - 1) / seconds);
    if (share > 0 && share <= 1)
        fprintf(stderr, ", %.0f%%, %.0f s left", 100 * share, seconds * (1 - share) / share);

    /* A message that comes next writes over it. */
    fputs(ERASE_REST "\r", stderr);
    progress->due = now + INTERVAL;
    progress->is_shown = true;
}

void progress_end(Progress *progress)
{
    if (progress->is_shown)
        fputs(ERASE_REST, stderr);
    progress->is_shown = false;
}
