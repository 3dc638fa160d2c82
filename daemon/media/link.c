#include "media/link.h"

#include <errno.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Publisher *publishers;
static Subscription *subscriptions;

LinkName link_name(const char *camera, const char *from, const PixelFormat *format,
                   uint64_t version)
{
    LinkName name = {.format = format, .version = version};

    snprintf(name.camera, sizeof(name.camera), "%s", camera);
    snprintf(name.from, sizeof(name.from), "%s", from);
    return name;
}

bool link_name_equal(const LinkName *a, const LinkName *b)
{
    return a->version == b->version && a->format == b->format &&
           strcmp(a->camera, b->camera) == 0 && strcmp(a->from, b->from) == 0;
}

void publisher_register(Publisher *publisher, int fd)
{
    pthread_mutex_lock(&lock);
    *publisher = (Publisher){.fd = fd, .stuck_from = NEVER, .next = publishers};
    publishers = publisher;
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

void publisher_rename(Publisher *publisher, const char *camera)
{
    pthread_mutex_lock(&lock);
    snprintf(publisher->camera, sizeof(publisher->camera), "%s", camera);
    pthread_mutex_unlock(&lock);
}

/* These three need the lock. Of two publishers the newer counts, since the other is being stopped.
 */
static Publisher *find_publisher(const char *camera)
{
    Publisher *publisher = publishers;

    while (publisher && strcmp(publisher->camera, camera) != 0)
        publisher = publisher->next;
    return publisher;
}

static LinkStatus *find_status(Publisher *publisher, const LinkName *name)
{
    for (int i = 0; publisher && i < publisher->n_links; i++)
        if (link_name_equal(&publisher->names[i], name))
            return &publisher->statuses[i];
    return NULL;
}

static void announce(const LinkName *name, LinkState state)
{
    for (Subscription *each = subscriptions; each; each = each->next) {
        if (!link_name_equal(&each->name, name))
            continue;
        if (state != LINK_LIVE)
            each->spec = (ImageSpec){0};
        if (state == LINK_AWAY)
            frame_queue_clear(&each->queue);
        eventfd_write(each->wake_fd, 1);
    }
}

void publisher_update(Publisher *publisher, const LinkName *names, const LinkStatus *statuses,
                      int count)
{
    pthread_mutex_lock(&lock);
    for (int i = 0; i < count; i++) {
        const LinkStatus *old = find_status(publisher, &names[i]);

        if (!old || old->state != statuses[i].state || old->triggered != statuses[i].triggered ||
            !image_spec_equal(&old->spec, &statuses[i].spec))
            announce(&names[i], statuses[i].state);
    }

    publisher->n_links = count;
    memcpy(publisher->names, names, (size_t)count * sizeof(*names));
    memcpy(publisher->statuses, statuses, (size_t)count * sizeof(*statuses));
    pthread_mutex_unlock(&lock);
}

static bool receives(const Subscription *subscription, const LinkName *name)
{
    return subscription->demand != DEMAND_NONE && link_name_equal(&subscription->name, name);
}

Demand link_demand(const LinkName *name)
{
    Demand demand = DEMAND_NONE;

    pthread_mutex_lock(&lock);
    for (const Subscription *each = subscriptions; each; each = each->next)
        if (receives(each, name))
            demand = MAX(demand, each->demand);
    pthread_mutex_unlock(&lock);
    return demand;
}

/* Whoever gets the frame must not find the link still starting. */
void link_publish(const LinkName *name, Frame *frame)
{
    pthread_mutex_lock(&lock);
    LinkStatus *status = find_status(find_publisher(name->camera), name);
    if (status && status->state != LINK_LIVE) {
        status->state = LINK_LIVE;
        announce(name, LINK_LIVE);
    }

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

int subscription_new(const LinkName *name, int capacity, bool pollable, int wake_fd,
                     Subscription **ret, Error *error)
{
    _cleanup_close_ int fd = pollable ? eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK) : -1;
    if (pollable && fd < 0)
        return error_set_errno(error, -errno, "cannot read camera %s", name->camera);

    Subscription *subscription = calloc(1, sizeof(*subscription));
    if (!subscription)
        return error_oom(error);

    subscription->name = *name;
    subscription->wake_fd = wake_fd;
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

    subscription_set_demand(subscription, DEMAND_NONE);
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

static void change_subscription(Subscription *subscription, Demand demand, uint64_t version)
{
    if (subscription->demand == demand && subscription->name.version == version)
        return;

    pthread_mutex_lock(&lock);
    if (demand == DEMAND_NONE || subscription->name.version != version) {
        subscription->spec = (ImageSpec){0};
        frame_queue_clear(&subscription->queue);
    }
    subscription->demand = demand;
    subscription->name.version = version;

    const Publisher *publisher = find_publisher(subscription->name.camera);
    if (publisher)
        eventfd_write(publisher->fd, 1);
    pthread_mutex_unlock(&lock);
}

void subscription_set_demand(Subscription *subscription, Demand demand)
{
    change_subscription(subscription, demand, subscription->name.version);
}

void subscription_set_version(Subscription *subscription, uint64_t version)
{
    change_subscription(subscription, subscription->demand, version);
}

/* A config has every picture that it names, so a missing one only waits for its camera to take that
 * config. */
LinkStatus subscription_status(const Subscription *subscription)
{
    pthread_mutex_lock(&lock);
    Publisher *publisher = find_publisher(subscription->name.camera);
    const LinkStatus *said = find_status(publisher, &subscription->name);
    LinkStatus status = said ? *said : (LinkStatus){.state = LINK_STARTING};

    if (publisher && now_nsec() >= publisher->stuck_from)
        status.state = LINK_AWAY;
    if (subscription->spec.format)
        status.spec = subscription->spec;
    pthread_mutex_unlock(&lock);
    return status;
}
