#include "base/registry.h"

void registry_add(Registry *registry, Registered *entry, uint64_t identity)
{
    *entry = (Registered){.identity = identity, .n_users = 1};
    pthread_mutex_lock(&registry->lock);
    LIST_INSERT_HEAD(&registry->entries, entry, link);
    pthread_mutex_unlock(&registry->lock);
}

Registered *registry_ref(Registry *registry, uint64_t identity)
{
    Registered *entry;

    pthread_mutex_lock(&registry->lock);
    LIST_FOREACH (entry, &registry->entries, link)
        if (entry->identity == identity) {
            entry->n_users++;
            break;
        }
    pthread_mutex_unlock(&registry->lock);
    return entry;
}

bool registry_release(Registry *registry, Registered *entry)
{
    pthread_mutex_lock(&registry->lock);
    bool was_last = --entry->n_users == 0;
    if (was_last)
        LIST_REMOVE(entry, link);
    pthread_mutex_unlock(&registry->lock);
    return was_last;
}
