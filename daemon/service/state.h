/* What the daemon runs: the config, the back end and the cameras, and every way to change them. A
 * change takes effect whole, or fails and leaves all as it was. Only the main thread uses it. */
#pragma once

#include "config/edit.h"
#include "service/code-watch.h"
#include "service/engine.h"
#include "service/file-watch.h"
#include "service/fleet.h"

typedef enum ChangeKind {
    CHANGE_NONE,
    CHANGE_RELOAD,
    CHANGE_TUNE, /* or Revert */
} ChangeKind;

typedef struct StateHooks {
    /* Takes what a reloaded config needs outside the state, or refuses it. */
    int (*reserve)(void *userdata, const Config *next, Error *error);
    /* After every reload, and every other change that has got as far as the cameras.
     * `error` is set where `result` is negative. */
    void (*change_ended)(void *userdata, ChangeKind kind, int result, const Error *error);
    /* After the credentials file alone has been read again. */
    void (*users_changed)(void *userdata);
    void *userdata;
} StateHooks;

/* Set the first block, and zero the rest. */
typedef struct State {
    const char *path;
    Config *saved;     /* what the file held when it was last accepted */
    bool keep_backend; /* whatever later files say */
    sd_event *event;
    FileWatch *watch;
    StateHooks hooks;

    Config *tuned;        /* `saved` with changes that are not in the file, or NULL */
    bool superseded;      /* a reload has dropped such changes */
    Error rejected;       /* why the file is not `saved`; may be empty */
    Error users_rejected; /* the same for the credentials file */
    Error failure;        /* why this has ended the loop; may be empty */

    /* The change that the cameras are trying. No other may begin meanwhile. */
    ChangeKind changing;
    Config *next; /* NULL for the saved config */

    Engine engine;
    Fleet fleet;
    CodeWatch kernels;
    FileWatch *users_watch;
    char users_path[PATH_MAX];
} State;

static inline const Config *state_config(const State *state)
{
    return state->tuned ? state->tuned : state->saved;
}

/* Why the config or the credentials file is not in force; may be empty. */
static inline const char *state_rejection(const State *state)
{
    return state->rejected.message[0] ? state->rejected.message : state->users_rejected.message;
}

int state_start(State *state, Error *error);
void state_done(State *state);

/* Call it about once a second. */
void state_tick(State *state);

/* Returns true, and keeps the unsaved changes, if there are some and the file still has the text
 * that they were made to. Otherwise the file is worth a reload. */
bool state_skip_reload(State *state);

/* These three return 1 where the change ends later; the hook then tells of its end. */

/* Runs what the file holds now. A failure leaves its message in `rejected`. */
int state_reload(State *state);

/* Makes these changes as if the file had them. -EINVAL blames the changes. */
int state_tune(State *state, const Edit *edits, int n_edits, Error *error);

int state_revert(State *state, Error *error);

/* Fails with -ESTALE where the file has changed since the changes were made. */
int state_save(State *state, Error *error);
