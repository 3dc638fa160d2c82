/* Objects that their users find by a hash of what they were made from, and that last as long as any
 * of those. Any thread may call these. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

/* A member of the object. */
typedef struct Registered {
    LIST_ENTRY(Registered) link;
    uint64_t identity;
    int n_users;
} Registered;

typedef struct Registry {
    pthread_mutex_t lock;
    LIST_HEAD(, Registered) entries;
} Registry;

#define REGISTRY_INIT                                                                              \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER                                                          \
    }

/* The caller is its first user. */
void registry_add(Registry *registry, Registered *entry, uint64_t identity);
/* Makes the caller a further user, or returns NULL. */
Registered *registry_ref(Registry *registry, uint64_t identity);
/* Returns true for the last user, who is to free it. */
bool registry_release(Registry *registry, Registered *entry);
