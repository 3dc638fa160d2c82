#include "helper/losses.h"

#include <inttypes.h>

/* The sound often goes on for a moment. */
#define SOUND_TAIL (3 * (int64_t)GST_SECOND / 2)
/* An encoder's delay may shift the times at either end by so many. */
#define EDGE_FRAMES 4
/* With fewer regular intervals, the rate is taken to vary. */
#define REGULAR_PERCENT 90

/* A file that was trimmed without encoding starts with frames that are only decoded. */
static bool is_shown(GstPad *pad, const GstBuffer *packet)
{
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
    const GstSegment *segment;

    if (GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_DECODE_ONLY))
        return false;
    if (!event || !GST_BUFFER_PTS_IS_VALID(packet))
        return true;

    gst_event_parse_segment(event, &segment);
    return segment->format != GST_FORMAT_TIME ||
           (packet->pts >= segment->start && packet->pts < segment->stop);
}

/* Each field may be a packet. */
static bool is_interlaced(GstPad *pad)
{
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    const GstStructure *fields = caps ? gst_caps_get_structure(caps, 0) : NULL;

    return fields &&
           (g_strcmp0(gst_structure_get_string(fields, "coded-picture-structure"), "field") == 0 ||
            !g_str_equal(gst_structure_get_string(fields, "interlace-mode") ?: "progressive",
                         "progressive"));
}

static GstPadProbeReturn count_packet(GstPad *pad, GstPadProbeInfo *info, void *userdata)
{
    const GstBuffer *packet = info->data;
    Losses *losses = userdata;

    losses->n_packets += is_shown(pad, packet) && !is_interlaced(pad);
    return GST_PAD_PROBE_OK;
}

void losses_watch(Losses *losses, GstElement *decoder)
{
    gst_pad_add_probe(decoder->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, count_packet, losses,
                      NULL);
}

void losses_add_frame(Losses *losses, int64_t time, int64_t period)
{
    int64_t interval = losses->n_frames++ ? time - losses->last : period;

    losses->n_regular += llabs(interval - period) <= period / 10;
    /* Muxers stretch the first frames to bring the sound into step. */
    if (losses->n_frames > EDGE_FRAMES)
        losses->n_missing += (uint64_t)MAX((interval - period / 2) / period, 0);
    losses->longest = MAX(losses->longest, interval);
    losses->last = time;
}

int losses_check(const Losses *losses, int64_t duration, bool has_sound, Error *error)
{
    if (losses->n_packets > losses->n_frames)
        return error_set(error, -EBADMSG, "%" PRIu64 " of its frames could not be decoded",
                         losses->n_packets - losses->n_frames);
    if (duration - losses->last > EDGE_FRAMES * losses->longest + (has_sound ? SOUND_TAIL : 0))
        return error_set(error, -EBADMSG, "its video ends after %.1f of its %.1f s",
                         (double)losses->last / GST_SECOND, (double)duration / GST_SECOND);
    if (losses->n_missing && 100 * losses->n_regular >= REGULAR_PERCENT * losses->n_frames)
        return error_set(error, -EBADMSG, "its times skip %" PRIu64 " of its frames",
                         losses->n_missing);
    return 0;
}
