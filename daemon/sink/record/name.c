#include "sink/record/name.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define TIME_FORMAT "%Y%m%dT%H%M%S"

RecordName record_name(const char *camera, const Mp4Label *label)
{
    time_t seconds = label->start / 1000;
    struct tm utc = {0};
    char time[32] = "";
    RecordName name;

    gmtime_r(&seconds, &utc);
    strftime(time, sizeof(time), TIME_FORMAT, &utc);
    snprintf(name.text, sizeof(name.text), "%s-%08" PRIu64 "-%s.%03dZ.mp4", camera, label->number,
             time, (int)(label->start % 1000));
    return name;
}

RecordName record_draft_name(const char *camera)
{
    RecordName name;

    snprintf(name.text, sizeof(name.text), ".camchain-%s.draft", camera);
    return name;
}

bool record_name_parse(const char *name, const char *camera, Mp4Label *ret)
{
    size_t length = strlen(camera);
    struct tm utc = {0};
    char *rest;

    if (strncmp(name, camera, length) != 0 || name[length] != '-')
        return false;

    ret->number = strtoull(name + length + 1, &rest, 10);
    rest = strptime(rest, "-" TIME_FORMAT ".", &utc);
    if (!rest)
        return false;

    ret->start = (int64_t)timegm(&utc) * 1000 + (int64_t)(strtoul(rest, NULL, 10) % 1000);
    return ret->start >= 0 && strcmp(name, record_name(camera, ret).text) == 0;
}
