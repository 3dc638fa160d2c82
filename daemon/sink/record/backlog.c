#include "sink/record/backlog.h"

#include <string.h>

#include "base/clock.h"

#define MAX_BATCH_SIZE ((size_t)1 << 20)
/* How long the newest packet waits for the next. */
#define MAX_HOLD (500 * NSEC_PER_MSEC)

static size_t bytes_of(const Packet *packet)
{
    return packet ? sizeof(*packet) + h264_sample_capacity(packet->size) : 0;
}

/* Leaves room for a NULL after it. */
static bool list_append(PacketList *list, Packet *packet)
{
    if (list->count + 2 > list->capacity) {
        size_t capacity = 2 * (list->count + 2);
        Packet **at = realloc(list->at, capacity * sizeof(Packet *));
        if (!at)
            return false;

        list->at = at;
        list->capacity = capacity;
    }
    list->at[list->count++] = packet_ref(packet);
    list->bytes += bytes_of(packet);
    return true;
}

static void list_drop_first(PacketList *list, size_t count)
{
    if (count == 0)
        return;

    for (size_t i = 0; i < count; i++) {
        list->bytes -= bytes_of(list->at[i]);
        packet_unref(list->at[i]);
    }
    list->count -= count;
    memmove(list->at, list->at + count, list->count * sizeof(Packet *));
}

static void list_clear(PacketList *list)
{
    list_drop_first(list, list->count);
}

static void end_run(Backlog *backlog)
{
    if (backlog->in_run)
        backlog->waiting.at[backlog->waiting.count++] = NULL;
    backlog->in_run = false;
}

static void queue(Backlog *backlog, Packet *packet)
{
    bool fits = backlog->waiting.bytes + bytes_of(packet) <= MAX_WAITING_BYTES;

    backlog->overflows |= !fits;
    if (fits && (backlog->in_run || packet->is_key) && list_append(&backlog->waiting, packet)) {
        backlog->in_run = true;
        return;
    }
    backlog->n_lost++;
    end_run(backlog);
}

/* Drops all before the last key frame that is no later than `from`, and what else does not fit. */
static void trim_kept(Backlog *backlog, int64_t from)
{
    PacketList *kept = &backlog->kept;
    size_t first = 0;

    for (size_t i = 1; i < kept->count && kept->at[i]->time <= from; i++)
        if (kept->at[i]->is_key)
            first = i;
    list_drop_first(kept, first);

    while (kept->bytes > MAX_KEPT_BYTES) {
        size_t next_key = 1;

        while (next_key < kept->count && !kept->at[next_key]->is_key)
            next_key++;
        list_drop_first(kept, next_key);
        backlog->keeps_too_few = true;
    }
}

static void keep(Backlog *backlog, Packet *packet)
{
    if ((packet->is_key || backlog->kept.count > 0) && !list_append(&backlog->kept, packet))
        list_clear(&backlog->kept);
    trim_kept(backlog, packet->time - backlog->before);
}

static void queue_kept(Backlog *backlog)
{
    if (backlog->in_run)
        return;

    for (size_t i = 0; i < backlog->kept.count; i++)
        queue(backlog, backlog->kept.at[i]);
}

void backlog_configure(Backlog *backlog, const RecordSettings *settings)
{
    backlog->continuous = settings->continuous;
    backlog->before = (int64_t)(settings->before * (double)NSEC_PER_SEC);
    backlog->after = (int64_t)(settings->after * (double)NSEC_PER_SEC);
    if (backlog->continuous) {
        queue_kept(backlog);
        list_clear(&backlog->kept);
    }
}

void backlog_done(Backlog *backlog)
{
    list_clear(&backlog->kept);
    list_clear(&backlog->waiting);
    free(backlog->kept.at);
    free(backlog->waiting.at);
}

void backlog_put(Backlog *backlog, Packet *packet)
{
    if (!packet)
        list_clear(&backlog->kept);
    else if (!backlog->continuous)
        keep(backlog, packet);

    if (packet &&
        (backlog->continuous || backlog->n_clips > 0 || packet->time <= backlog->clips_end))
        queue(backlog, packet);
    else
        end_run(backlog);
}

void backlog_clear(Backlog *backlog)
{
    PacketList *waiting = &backlog->waiting;

    backlog_put(backlog, NULL);
    for (size_t i = 0; i < waiting->count; i++)
        backlog->n_lost += waiting->at[i] != NULL;

    /* The last is a NULL, which ends the run that the disk has begun. */
    if (waiting->count > 0)
        list_drop_first(waiting, waiting->count - 1);
}

void backlog_begin_clip(Backlog *backlog, int64_t time)
{
    if (!backlog->continuous && backlog->n_clips == 0 &&
        time - backlog->before > backlog->clips_end)
        end_run(backlog);

    backlog->n_clips++;
    trim_kept(backlog, time - backlog->before);
    queue_kept(backlog);
}

void backlog_end_clip(Backlog *backlog, int64_t time)
{
    backlog->n_clips--;
    backlog->clips_end = MAX(backlog->clips_end, time + backlog->after);
}

bool backlog_take(Backlog *backlog, int64_t now, Batch *ret)
{
    PacketList *waiting = &backlog->waiting;
    size_t n = 0;

    *ret = (Batch){0};
    for (; n < MIN(waiting->count, MAX_BATCH) && ret->size < MAX_BATCH_SIZE; n++) {
        Packet *packet = waiting->at[n];
        bool is_newest = n + 1 == waiting->count;

        if (!packet || (packet->is_key && n > 0) || packet->time > now - (is_newest ? MAX_HOLD : 0))
            break;
        ret->packets[ret->count++] = packet_ref(packet);
        ret->size += packet->size;
        ret->end = MIN(packet->time + packet->interval, now);
    }

    if (n < waiting->count && waiting->at[n])
        ret->end = waiting->at[n]->time;
    ret->ends_run = n < waiting->count && !waiting->at[n];
    list_drop_first(waiting, n + ret->ends_run);
    if (waiting->bytes < MAX_WAITING_BYTES / 2)
        backlog->overflows = false;
    return n > 0 || ret->ends_run;
}

void batch_done(Batch *batch)
{
    while (batch->count > 0)
        packet_unref(batch->packets[--batch->count]);
}
