#include "manager/journal.h"

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <systemd/sd-journal.h>

#include "base/log.h"
#include "base/option.h"
#include "base/utf8.h"

static void write_entry(int priority, const char *camera, const char *text)
{
    char message[LOG_TEXT_SIZE + NAME_SIZE + sizeof(": ")];

    /* journalctl shows anything but UTF-8 as "blob data". */
    snprintf(message, sizeof(message), "%s%s%s", camera ? camera : "", camera ? ": " : "", text);
    utf8_repair(message);

    /* Without a camera, the list of fields ends early. */
    int r = sd_journal_send("MESSAGE=%s", message, "PRIORITY=%d", priority,
                            camera ? "CAMERA=%s" : NULL, camera, NULL);
    if (r < 0)
        fprintf(stderr, "<%d>%s\n", priority, message);
}

/* The variable is inherited, so it counts only if it names our own standard error. */
void journal_take_log(void)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    char own[64];

    if (!stream || fstat(STDERR_FILENO, &status) < 0)
        return;

    snprintf(own, sizeof(own), "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    if (strcmp(stream, own) == 0)
        log_set_writer(write_entry);
}
