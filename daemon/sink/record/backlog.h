/* The packets that a recorder holds in memory: the last `before` seconds, and those that wait for
 * the disk. Both are bounded. The caller locks. */
#pragma once

#include "sink/settings.h"
#include "video/packet.h"

#define MAX_KEPT_BYTES ((size_t)32 << 20)
#define MAX_WAITING_BYTES ((size_t)48 << 20)
#define MAX_BATCH 256

typedef struct PacketList {
    Packet **at;
    size_t count, capacity;
    size_t bytes; /* of memory */
} PacketList;

/* Starts zeroed. Times are as now_nsec(). */
typedef struct Backlog {
    bool continuous;
    int64_t before, after;

    PacketList kept;    /* from a key frame up to the newest packet, or none */
    PacketList waiting; /* runs that each start with a key frame, and that a NULL ends */
    bool in_run;
    int n_clips;
    int64_t clips_end;

    uint64_t n_lost;    /* packets that should have been recorded */
    bool overflows;     /* until half of what waits has been taken */
    bool keeps_too_few; /* `before` seconds have at some time not fitted */
} Backlog;

/* Packets in a row, of which only the first may be a key frame. */
typedef struct Batch {
    Packet *packets[MAX_BATCH];
    int count;
    size_t size;   /* of their samples */
    int64_t end;   /* of the last one's time on screen */
    bool ends_run; /* then it may be empty */
} Batch;

void backlog_configure(Backlog *backlog, const RecordSettings *settings);
void backlog_done(Backlog *backlog);

/* NULL stands for a gap. */
void backlog_put(Backlog *backlog, Packet *packet);

/* Drops every packet, which leaves a gap. */
void backlog_clear(Backlog *backlog);

void backlog_begin_clip(Backlog *backlog, int64_t time);
void backlog_end_clip(Backlog *backlog, int64_t time);

/* Takes what waits next, unless that was captured after `now`. A packet that has just come is left
 * until the next one tells its duration. */
bool backlog_take(Backlog *backlog, int64_t now, Batch *ret);
void batch_done(Batch *batch);
