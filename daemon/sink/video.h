/* One view of a camera as H.264, encoded once for all subscribers and only while there are any. A
 * thread of its own runs the encoder, and starts another where that fails or hangs. Any thread may
 * call these. */
#pragma once

#include "sink/settings.h"
#include "sink/sink.h"
#include "video/packet.h"

/* Of one camera. One is the result's. */
#define MAX_VIDEOS 3

typedef struct Video Video;

/* Everybody who asks for one name and view gets the same. */
int video_acquire(const char *camera, int view, Video **ret, Error *error);

/* Both take NULL. */
Video *video_ref(Video *video);
void video_unref(Video *video);

int video_view(const Video *video);
const char *video_camera(const Video *video);

/* Whether the encoder has failed since it last gave a packet. */
bool video_has_problem(Video *video, Error *ret);

/* Gets packets in order, from a key frame on, and NULL when the video has a new problem. A key
 * frame comes every 2 s, and wherever `format`, `stamp.patches` or `stamp.filler` changes. It is
 * for the subscriber to check the patches. It runs with the video locked, on any thread, and must
 * not wait.
 */
typedef void PacketHandler(void *userdata, Packet *packet);

/* Set the first two, and zero the rest. */
typedef struct Subscriber {
    PacketHandler *handler;
    void *userdata;

    struct Subscriber *next;
    bool has_key;
} Subscriber;

/* It gets the last few packets at once if a key frame is among them, or else the next frame as one.
 */
void video_subscribe(Video *video, Subscriber *subscriber);
void video_unsubscribe(Video *video, Subscriber *subscriber);

/* Counts frames that viewers are sent, and those that they were too slow for. A PacketHandler may
 * call it. video_collect() adds what has been counted since its last call. */
void video_count_frames(Video *video, uint64_t sent, uint64_t unsent);
void video_collect(Video *video, uint64_t *sent, uint64_t *unsent);

/* A sink that feeds it, and holds a reference. NULL when out of memory. */
Sink *video_sink_new(Video *video);
Video *video_of_sink(const Sink *sink);

/* `fps` may be 0 for unknown. */
void video_sink_configure(Sink *sink, const StreamSettings *settings, double fps);
