#include "media/link.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Publisher *publishers;
static Subscription *subscriptions;

LinkName link_name(const char *camera, const char *from, const PixelFormat *format)
{
    LinkName name = {.format = format};

    snprintf(name.camera, sizeof(name.camera), "%s", camera);
    snprintf(name.from, sizeof(name.from), "%s", from);
    return name;
}

bool link_name_equal(const LinkName *a, const LinkName *b)
{
    return a->format == b->format && strcmp(a->camera, b->camera) == 0 &&
           strcmp(a->from, b->from) == 0;
}

void publisher_register(Publisher *publisher, const char *camera, int fd)
{
    pthread_mutex_lock(&lock);
    *publisher = (Publisher){.fd = fd, .away_from = NEVER, .next = publishers};
    snprintf(publisher->camera, sizeof(publisher->camera), "%s", camera);
    publishers = publisher;
    pthread_mutex_unlock(&lock);
}

void publisher_rename(Publisher *publisher, const char *camera)
{
    pthread_mutex_lock(&lock);
    snprintf(publisher->camera, sizeof(publisher->camera), "%s", camera);
    pthread_mutex_unlock(&lock);
}

void publisher_unregister(Publisher *publisher)
{
    pthread_mutex_lock(&lock);
    for (Publisher **link = &publishers; *link; link = &(*link)->next)
        if (*link == publisher) {
            *link = publisher->next;
            break;
        }
    pthread_mutex_unlock(&lock);
}

/* With the lock held. Of two, the newer counts, since the other is being stopped. */
static const Publisher *find_publisher(const char *camera)
{
    const Publisher *publisher = publishers;

    while (publisher && strcmp(publisher->camera, camera) != 0)
        publisher = publisher->next;
    return publisher;
}

static bool receives(const Subscription *subscription, const LinkName *name)
{
    return subscription->active && link_name_equal(&subscription->name, name);
}

bool link_is_wanted(const LinkName *name)
{
    bool wanted = false;

    pthread_mutex_lock(&lock);
    for (const Subscription *each = subscriptions; each && !wanted; each = each->next)
        wanted = receives(each, name);
    pthread_mutex_unlock(&lock);
    return wanted;
}

void link_publish(const LinkName *name, Frame *frame)
{
    pthread_mutex_lock(&lock);
    for (Subscription *each = subscriptions; each; each = each->next)
        if (receives(each, name)) {
            each->spec = frame->image.spec;
            each->n_dropped += frame_queue_push(&each->queue, frame);
        }
    pthread_mutex_unlock(&lock);
}

void link_flush(const LinkName *name)
{
    pthread_mutex_lock(&lock);
    for (Subscription *each = subscriptions; each; each = each->next)
        if (receives(each, name))
            frame_queue_clear(&each->queue);
    pthread_mutex_unlock(&lock);
}

int subscription_new(const LinkName *name, int capacity, bool pollable, Subscription **ret,
                     Error *error)
{
    _cleanup_close_ int fd = pollable ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1;
    if (pollable && fd < 0)
        return error_set_errno(error, -errno, "cannot read camera %s", name->camera);

    Subscription *subscription = calloc(1, sizeof(*subscription));
    if (!subscription)
        return error_oom(error);

    subscription->name = *name;
    frame_queue_init(&subscription->queue, capacity, take_fd(&fd));

    pthread_mutex_lock(&lock);
    subscription->next = subscriptions;
    subscriptions = subscription;
    pthread_mutex_unlock(&lock);
    *ret = subscription;
    return 0;
}

void subscription_free(Subscription *subscription)
{
    if (!subscription)
        return;

    subscription_set_active(subscription, false);
    pthread_mutex_lock(&lock);
    Subscription **link = &subscriptions;
    while (*link != subscription)
        link = &(*link)->next;
    *link = subscription->next;
    pthread_mutex_unlock(&lock);

    frame_queue_done(&subscription->queue);
    closep(&subscription->queue.fd);
    free(subscription);
}

void subscription_set_active(Subscription *subscription, bool active)
{
    if (subscription->active == active)
        return;

    pthread_mutex_lock(&lock);
    const Publisher *publisher = find_publisher(subscription->name.camera);
    subscription->active = active;
    if (publisher)
        eventfd_write(publisher->fd, 1);
    pthread_mutex_unlock(&lock);

    if (!active)
        frame_queue_clear(&subscription->queue);
}

ImageSpec subscription_spec(const Subscription *subscription)
{
    pthread_mutex_lock(&lock);
    ImageSpec spec = subscription->spec;
    pthread_mutex_unlock(&lock);
    return spec;
}

void subscription_forget(Subscription *subscription)
{
    pthread_mutex_lock(&lock);
    subscription->spec = (ImageSpec){0};
    pthread_mutex_unlock(&lock);
    frame_queue_clear(&subscription->queue);
}

/* A config has every camera that it names, so a missing one is only about to be renamed. */
FeederState subscription_feeder(const Subscription *subscription)
{
    FeederState state = {0};

    pthread_mutex_lock(&lock);
    const Publisher *publisher = find_publisher(subscription->name.camera);
    if (publisher)
        state = (FeederState){now_nsec() >= publisher->away_from, publisher->fps};
    pthread_mutex_unlock(&lock);
    return state;
}
