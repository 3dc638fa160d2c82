/* Named streams of frames from one camera to others. Cameras know each other only by name, so
 * either side may come and go. Any thread may call these. */
#pragma once

#include "base/option.h"
#include "media/queue.h"

#define MAX_EXPORTS 16 /* pictures of one camera that others read */

/* As the config names a camera's picture. Two cameras take a new config at different times, and
 * `version` keeps the one from getting frames that the other has made for another config. */
typedef struct LinkName {
    char camera[NAME_SIZE];
    char from[NAME_SIZE];
    const PixelFormat *format; /* or NULL */
    uint64_t version;
} LinkName;

LinkName link_name(const char *camera, const char *from, const PixelFormat *format,
                   uint64_t version);
bool link_name_equal(const LinkName *a, const LinkName *b);

/* Who might see a frame. */
typedef enum Demand {
    DEMAND_NONE,
    DEMAND_INDIRECT, /* only by way of a `with` */
    DEMAND_DIRECT,
} Demand;

typedef enum LinkState {
    LINK_STARTING, /* or resting: frames will come once they are wanted */
    LINK_LIVE,
    LINK_AWAY,
} LinkState;

/* What a camera says of one of its pictures. */
typedef struct LinkStatus {
    LinkState state;
    ImageSpec spec; /* without a format where unknown */
    double fps;     /* 0 where unknown */
    bool triggered; /* any time may pass between its frames */
} LinkStatus;

/* A camera, as those that read it see it. It must not move while it is registered. */
typedef struct Publisher {
    int fd; /* an eventfd, which is written when the demand for its pictures changes */
    _Atomic int64_t stuck_from; /* from when it counts as away, whatever it has said; or NEVER */

    int n_links;

    /* Private. */
    char camera[NAME_SIZE];
    LinkName names[MAX_EXPORTS];
    LinkStatus statuses[MAX_EXPORTS];
    struct Publisher *next;
} Publisher;

void publisher_register(Publisher *publisher, int fd);
void publisher_unregister(Publisher *publisher);

/* No subscriber finds it until it has a name. */
void publisher_rename(Publisher *publisher, const char *camera);

/* Replaces what it says of its pictures, and wakes the subscribers of those that have changed. */
void publisher_update(Publisher *publisher, const LinkName *names, const LinkStatus *statuses,
                      int count);

Demand link_demand(const LinkName *name);
void link_publish(const LinkName *name, Frame *frame);

/* Takes back the frames that no subscriber has taken yet. */
void link_flush(const LinkName *name);

/* One thread owns it, and takes frames from its queue. */
typedef struct Subscription {
    LinkName name;
    FrameQueue queue; /* its descriptor is the subscription's own */
    atomic_int n_dropped;
    Demand demand;

    /* Private. */
    int wake_fd;
    ImageSpec spec;
    struct Subscription *next;
} Subscription;

/* It starts without demand. Only with `pollable` does the queue have a descriptor. The eventfd
 * `wake_fd` is written when the link's state or spec changes. */
int subscription_new(const LinkName *name, int capacity, bool pollable, int wake_fd,
                     Subscription **ret, Error *error);

/* Takes NULL. */
void subscription_free(Subscription *subscription);

/* Without demand it gets no frames, and lets an on-demand camera rest. */
void subscription_set_demand(Subscription *subscription, Demand demand);

/* Drops the frames of another version. */
void subscription_set_version(Subscription *subscription, uint64_t version);

/* While frames come, the spec is that of the last. */
LinkStatus subscription_status(const Subscription *subscription);
