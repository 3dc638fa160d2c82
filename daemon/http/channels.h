/* A channel is a view of a camera in one encoding, which its viewers share. Each costs the camera
 * an output, and opening or closing one may cost a new pipeline, so both are limited. */
#pragma once

#include "http/viewers.h"

struct Channel {
    Viewers *owner;
    Channel *next;
    char camera[NAME_SIZE];
    ChannelSpec spec;
    Stream *stream; /* it has one of these two */
    Video *video;
    int video_wake;   /* an eventfd for its viewers' feeds, or -1 */
    uint64_t patches; /* of the camera's config */
    sd_event_source *new_part;
    Viewer *viewers;
    int64_t empty_since;
    bool orphaned; /* it only waits for its viewers to end; the same view gets a new channel */
};

bool channel_shows(const Channel *channel, const char *camera);

/* Finds or opens it. `on_new_part` gets the channel. Fails with -EUSERS past a limit. */
int channel_open(Viewers *viewers, const CameraConfig *camera, ChannelSpec spec,
                 sd_event_io_handler_t on_new_part, Channel **ret, Error *error);

/* Whether it has been without viewers for long enough to be closed. */
bool channel_has_expired(const Channel *channel, int64_t now);
void channel_close(Channel **link);

/* Tells a camera what is watched. */
void channels_tell_camera(const Viewers *viewers, const char *name);
