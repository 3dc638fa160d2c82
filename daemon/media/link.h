/* Named streams of frames from one camera to others. Cameras know each other only by name, so
 * either side may come and go. Any thread may call these. */
#pragma once

#include "base/option.h"
#include "media/queue.h"

/* As the config names a camera's picture. */
typedef struct LinkName {
    char camera[NAME_SIZE];
    char from[NAME_SIZE];
    const PixelFormat *format; /* or NULL */
} LinkName;

LinkName link_name(const char *camera, const char *from, const PixelFormat *format);
bool link_name_equal(const LinkName *a, const LinkName *b);

/* A camera, as those that read it see it. It must not move while it is registered. */
typedef struct Publisher {
    char camera[NAME_SIZE];
    int fd; /* an eventfd, which is written when the demand for its pictures changes */
    _Atomic int64_t away_from; /* from when it counts as having no signal, or NEVER */
    _Atomic double fps;
    struct Publisher *next;
} Publisher;

void publisher_register(Publisher *publisher, const char *camera, int fd);
void publisher_rename(Publisher *publisher, const char *camera);
void publisher_unregister(Publisher *publisher);

bool link_is_wanted(const LinkName *name);
void link_publish(const LinkName *name, Frame *frame);

/* Takes back the frames that no subscriber has taken yet. */
void link_flush(const LinkName *name);

/* One thread owns it, and takes frames from its queue. */
typedef struct Subscription {
    LinkName name;
    FrameQueue queue; /* its descriptor is the subscription's own */
    atomic_int n_dropped;
    bool active; /* see subscription_set_active() */

    /* Private. */
    ImageSpec spec;
    struct Subscription *next;
} Subscription;

/* It starts inactive. Only with `pollable` does the queue have a descriptor. */
int subscription_new(const LinkName *name, int capacity, bool pollable, Subscription **ret,
                     Error *error);

/* Takes NULL. */
void subscription_free(Subscription *subscription);

/* Only an active one gets frames, and keeps an on-demand camera running. */
void subscription_set_active(Subscription *subscription, bool active);

/* Of the last frame that it got; without a format before the first. */
ImageSpec subscription_spec(const Subscription *subscription);

/* Drops its frames, and that spec. */
void subscription_forget(Subscription *subscription);

typedef struct FeederState {
    bool away;
    double fps; /* 0 where unknown */
} FeederState;

FeederState subscription_feeder(const Subscription *subscription);
