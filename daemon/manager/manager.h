/* What the daemon runs: the config, the back end and the cameras, and every way to change them. A
 * change takes effect whole, or fails and leaves all as it was. Only the main thread uses it. */
#pragma once

#include "config/edit.h"
#include "manager/backend-selector.h"
#include "manager/camera-list.h"
#include "manager/code-watch.h"
#include "manager/file-watch.h"

typedef enum ChangeKind {
    CHANGE_NONE,
    CHANGE_RELOAD,
    CHANGE_TUNE, /* or Revert */
} ChangeKind;

typedef struct ManagerHooks {
    /* Takes what a reloaded config needs outside the state, or refuses it. */
    int (*reserve)(void *userdata, const Config *next, Error *error);
    /* After every reload, and every other change that has got as far as the cameras.
     * `error` is set where `result` is negative. */
    void (*change_ended)(void *userdata, ChangeKind kind, int result, const Error *error);
    /* After the credentials file alone has been read again. */
    void (*users_changed)(void *userdata);
    void *userdata;
} ManagerHooks;

/* Set the first block, and zero the rest. */
typedef struct Manager {
    const char *path;
    Config *saved;     /* what the file held when it was last accepted */
    bool keep_backend; /* whatever later files say */
    sd_event *event;
    FileWatch *watch;
    ManagerHooks hooks;

    Config *tuned;        /* `saved` with changes that are not in the file, or NULL */
    bool superseded;      /* a reload has dropped such changes */
    Error rejected;       /* why the file is not `saved`; may be empty */
    Error users_rejected; /* the same for the credentials file */
    Error failure;        /* why this has ended the loop; may be empty */

    /* The change that the cameras are trying. No other may begin meanwhile. */
    ChangeKind changing;
    Config *next; /* NULL for the saved config */

    BackendSelector selector;
    CameraList cameras;
    CodeWatch kernels;
    FileWatch *users_watch;
    char users_path[PATH_MAX];
} Manager;

static inline const Config *manager_config(const Manager *manager)
{
    return manager->tuned ? manager->tuned : manager->saved;
}

/* Why the config or the credentials file is not in force; may be empty. */
static inline const char *manager_rejection(const Manager *manager)
{
    return manager->rejected.message[0] ? manager->rejected.message
                                        : manager->users_rejected.message;
}

int manager_start(Manager *manager, Error *error);
void manager_done(Manager *manager);

/* Call it about once a second. */
void manager_tick(Manager *manager);

/* Returns true, and keeps the unsaved changes, if there are some and the file still has the text
 * that they were made to. Otherwise the file is worth a reload. */
bool manager_skip_reload(Manager *manager);

/* These three return 1 where the change ends later; the hook then tells of its end. */

/* Runs what the file holds now. A failure leaves its message in `rejected`. */
int manager_reload(Manager *manager);

/* Makes these changes as if the file had them. -EINVAL blames the changes. */
int manager_tune(Manager *manager, const Edit *edits, int n_edits, Error *error);

int manager_revert(Manager *manager, Error *error);

/* Fails with -ESTALE where the file has changed since the changes were made. */
int manager_save(Manager *manager, Error *error);
