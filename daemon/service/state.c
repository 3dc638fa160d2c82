#include "service/state.h"

#include <errno.h>
#include <string.h>

#include "base/log.h"
#include "base/replace.h"
#include "config/code.h"
#include "config/compare.h"
#include "config/credentials.h"
#include "config/plugins.h"
#include "config/warn.h"

/* The end of a change applies whatever has happened meanwhile. */
static void apply(State *state)
{
    if (!state->changing)
        fleet_apply(&state->fleet, state_config(state), state->engine.backend);
}

/* Changes that were made over HTTP stay. */
static void on_kernel_saved(void *userdata)
{
    State *state = userdata;

    if (!code_refresh_kernels(state->saved))
        return;
    if (state->tuned)
        code_keep_versions(state->tuned, state->saved);
    apply(state);
}

static void watch_kernels(State *state)
{
    code_watch_follow(&state->kernels, state->saved);
    /* One may have been saved since the config was read. */
    code_refresh_kernels(state->saved);
}

static void read_users(State *state)
{
    Access *access = &state->saved->http.access;
    Error error = {0};

    file_watch_reset(state->users_watch);
    if (credentials_refresh(state->users_path, access, &error) < 0 &&
        strcmp(error.message, state->users_rejected.message) != 0)
        log_error("%s (only users that it still names stay)", error.message);
    state->users_rejected = error;
    if (state->tuned)
        memcpy(&state->tuned->http.access, access, sizeof(*access));
}

/* It works whatever the config file holds, and changes that were made over HTTP stay. */
static void on_users_saved(void *userdata)
{
    State *state = userdata;

    read_users(state);
    if (!state->users_rejected.message[0]) {
        log_info("read the users in %s", state->users_path);
        config_warn_of_users(state->saved);
    }
    state->hooks.users_changed(state->hooks.userdata);
}

static void watch_users(State *state)
{
    const char *path = state->saved->http.credentials_path;

    if (!state->users_watch || strcmp(path, state->users_path) != 0) {
        file_watch_free(TAKE_PTR(state->users_watch));
        memcpy(state->users_path, path, sizeof(state->users_path));

        int r = path[0] ? file_watch_new(state->event, state->users_path, on_users_saved, state,
                                         &state->users_watch)
                        : 0;
        if (r < 0)
            log_error("cannot watch %s, so only a reload reads it: %s", path, strerror(-r));
    }

    /* It may have been saved since the config was read. */
    if (state->users_watch)
        read_users(state);
    else
        state->users_rejected = (Error){0};
}

static int commit_reload(State *state, Error *error)
{
    int r = engine_reconfigure(&state->engine, state->next, error);
    if (r < 0)
        return r;

    if (state->tuned) {
        log_warning("the file replaces changes that were made over HTTP and not saved");
        state->superseded = true;
    }
    free(TAKE_PTR(state->tuned));
    free(state->saved);
    state->saved = TAKE_PTR(state->next);
    state->rejected = (Error){0};
    watch_kernels(state);
    watch_users(state);
    config_warn(state->path, state->saved);
    return 0;
}

static void commit_tuning(State *state)
{
    free(TAKE_PTR(state->tuned));
    state->superseded = false;
    if (!state->next || !config_tuning_differs(state->saved, state->next))
        return;

    /* Files may have been saved while the cameras tried it. */
    state->tuned = TAKE_PTR(state->next);
    code_keep_versions(state->tuned, state->saved);
    memcpy(&state->tuned->http, &state->saved->http, sizeof(state->saved->http));
    config_warn_of_texts(state->path, state->tuned);
}

static void reject_file(State *state, int code, Error *error)
{
    if (error->line)
        config_locate_error(state->path, error);
    else
        error_set(error, code, "%s: %s", state->path, error->message);
    state->rejected = *error;
}

/* `prepared` says whether fleet_apply() is due. */
static int end_change(State *state, bool prepared, int result, Error *error)
{
    ChangeKind kind = state->changing;

    if (result >= 0 && kind == CHANGE_RELOAD)
        result = commit_reload(state, error);
    else if (result >= 0)
        commit_tuning(state);
    if (result < 0 && kind == CHANGE_RELOAD)
        reject_file(state, result, error);

    free(TAKE_PTR(state->next));
    state->changing = CHANGE_NONE;
    if (prepared)
        apply(state);
    state->hooks.change_ended(state->hooks.userdata, kind, result, error);
    return result;
}

static void on_prepared(void *userdata, int result, const Error *error)
{
    Error copy = result < 0 ? *error : (Error){0};

    end_change(userdata, true, result, &copy);
}

/* Takes over `next`. */
static int begin_change(State *state, ChangeKind kind, Config *next, Error *error)
{
    const StateHooks *hooks = &state->hooks;

    state->changing = kind;
    state->next = next;

    int r = kind == CHANGE_RELOAD ? hooks->reserve(hooks->userdata, next, error) : 0;
    if (r >= 0)
        r = fleet_prepare(&state->fleet, state_config(state), next ?: state->saved,
                          state->engine.backend, error);
    return r > 0 ? r : end_change(state, r == 0, r, error);
}

int state_start(State *state, Error *error)
{
    int r = engine_start(&state->engine, state->saved, error);
    if (r < 0)
        return r;

    state->kernels = (CodeWatch){state->event, on_kernel_saved, .userdata = state};
    watch_kernels(state);
    watch_users(state);

    state->fleet = (Fleet){state->event, state->path, on_prepared, .userdata = state};
    return fleet_start(&state->fleet, state->saved, state->engine.backend, error);
}

void state_done(State *state)
{
    fleet_done(&state->fleet);
    engine_done(&state->engine);
    file_watch_free(state->watch);
    file_watch_free(state->users_watch);
    code_watch_done(&state->kernels);
    free(state->next);
    free(state->tuned);
    free(state->saved);
}

void state_tick(State *state)
{
    if (state->users_watch)
        file_watch_tick(state->users_watch);
    file_watch_tick(state->watch);
    code_watch_tick(&state->kernels);

    int r = engine_tick(&state->engine, &state->failure);
    if (r < 0)
        sd_event_exit(state->event, EXIT_FAILURE);
    if (r > 0)
        apply(state);
}

static bool file_is_as_saved(const State *state)
{
    _cleanup_(bytes_done) Bytes bytes = {0};
    Error unreadable;

    return config_read_text(state->path, &bytes, &unreadable) >= 0 &&
           bytes.size == strlen(state->saved->text) &&
           memcmp(bytes.data, state->saved->text, bytes.size) == 0;
}

bool state_skip_reload(State *state)
{
    file_watch_reset(state->watch);
    if (!state->tuned || !file_is_as_saved(state))
        return false;

    state->rejected = (Error){0};
    return true;
}

int state_reload(State *state)
{
    Config *config = NULL;
    Error error;

    file_watch_reset(state->watch);
    int r = config_load(state->path, &config, &error);
    if (r < 0) {
        state->rejected = error;
        state->hooks.change_ended(state->hooks.userdata, CHANGE_RELOAD, r, &state->rejected);
        return r;
    }

    if (state->keep_backend)
        config->backend = state->saved->backend;
    return begin_change(state, CHANGE_RELOAD, config, &error);
}

static int parse_edited(const State *state, const Edit *edits, int n_edits, Config **ret,
                        Error *error)
{
    _cleanup_free_ char *text = strdup(state_config(state)->text);
    if (!text)
        return error_oom(error);

    for (int i = 0; i < n_edits; i++) {
        int r = config_edit(&text, &edits[i], error);
        if (r < 0)
            return r;
    }
    return config_parse(state->path, text, strlen(text), &state->saved->http, ret, error);
}

int state_tune(State *state, const Edit *edits, int n_edits, Error *error)
{
    _cleanup_free_ Config *config = NULL;

    int r = parse_edited(state, edits, n_edits, &config, error);
    if (r < 0)
        return r;

    /* A flag may have overridden the text. */
    config->backend = state->saved->backend;
    /* No request makes the daemon look at a file of code. */
    code_keep_versions(config, state->saved);
    plugins_keep(config, state->saved);
    return begin_change(state, CHANGE_TUNE, TAKE_PTR(config), error);
}

int state_revert(State *state, Error *error)
{
    return begin_change(state, CHANGE_TUNE, NULL, error);
}

int state_save(State *state, Error *error)
{
    if (state->superseded)
        return error_set(error, -ESTALE,
                         "the config file has changed, and has replaced the unsaved changes");
    if (!state->tuned)
        return 0;
    if (!file_is_as_saved(state))
        return error_set(error, -ESTALE,
                         "the config file has changed since it was read, so it is not overwritten");

    int r = file_replace(state->path, state->tuned->text, error);
    if (r < 0)
        return r;

    file_watch_reset(state->watch);
    free(state->saved);
    state->saved = TAKE_PTR(state->tuned);
    log_info("saved the changes made over HTTP in %s", state->path);
    return 0;
}
