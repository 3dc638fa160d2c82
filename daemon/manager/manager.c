#include "manager/manager.h"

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
static void apply(Manager *manager)
{
    if (!manager->changing)
        camera_list_apply(&manager->cameras, manager_config(manager), manager->selector.backend);
}

/* Changes that were made over HTTP stay. */
static void on_kernel_saved(void *userdata)
{
    Manager *manager = userdata;

    if (!code_refresh_kernels(manager->saved))
        return;
    if (manager->tuned)
        code_keep_versions(manager->tuned, manager->saved);
    apply(manager);
}

static void watch_kernels(Manager *manager)
{
    code_watch_follow(&manager->kernels, manager->saved);
    /* One may have been saved since the config was read. */
    code_refresh_kernels(manager->saved);
}

static void read_users(Manager *manager)
{
    Access *access = &manager->saved->http.access;
    Error error = {0};

    file_watch_reset(manager->users_watch);
    if (credentials_refresh(manager->users_path, access, &error) < 0 &&
        strcmp(error.message, manager->users_rejected.message) != 0)
        log_error("%s (only users that it still names stay)", error.message);
    manager->users_rejected = error;
    if (manager->tuned)
        memcpy(&manager->tuned->http.access, access, sizeof(*access));
}

/* It works whatever the config file holds, and changes that were made over HTTP stay. */
static void on_users_saved(void *userdata)
{
    Manager *manager = userdata;

    read_users(manager);
    if (!manager->users_rejected.message[0]) {
        log_info("read the users in %s", manager->users_path);
        config_warn_of_users(manager->saved);
    }
    manager->hooks.users_changed(manager->hooks.userdata);
}

static void watch_users(Manager *manager)
{
    const char *path = manager->saved->http.credentials_path;

    if (!manager->users_watch || strcmp(path, manager->users_path) != 0) {
        file_watch_free(TAKE_PTR(manager->users_watch));
        memcpy(manager->users_path, path, sizeof(manager->users_path));

        int r = path[0] ? file_watch_new(manager->event, manager->users_path, on_users_saved,
                                         manager, &manager->users_watch)
                        : 0;
        if (r < 0)
            log_error("cannot watch %s, so only a reload reads it: %s", path, strerror(-r));
    }

    /* It may have been saved since the config was read. */
    if (manager->users_watch)
        read_users(manager);
    else
        manager->users_rejected = (Error){0};
}

static int commit_reload(Manager *manager, Error *error)
{
    int r = backend_selector_reconfigure(&manager->selector, manager->next, error);
    if (r < 0)
        return r;

    if (manager->tuned) {
        log_warning("the file replaces changes that were made over HTTP and not saved");
        manager->superseded = true;
    }
    free(TAKE_PTR(manager->tuned));
    free(manager->saved);
    manager->saved = TAKE_PTR(manager->next);
    manager->rejected = (Error){0};
    watch_kernels(manager);
    watch_users(manager);
    config_warn(manager->path, manager->saved);
    return 0;
}

static void commit_tuning(Manager *manager)
{
    free(TAKE_PTR(manager->tuned));
    manager->superseded = false;
    if (!manager->next || !config_tuning_differs(manager->saved, manager->next))
        return;

    /* Files may have been saved while the cameras tried it. */
    manager->tuned = TAKE_PTR(manager->next);
    code_keep_versions(manager->tuned, manager->saved);
    memcpy(&manager->tuned->http, &manager->saved->http, sizeof(manager->saved->http));
    config_warn_of_texts(manager->path, manager->tuned);
}

static void reject_file(Manager *manager, int code, Error *error)
{
    if (error->line)
        config_locate_error(manager->path, error);
    else
        error_set(error, code, "%s: %s", manager->path, error->message);
    manager->rejected = *error;
}

/* `prepared` says whether camera_list_apply() is due. */
static int end_change(Manager *manager, bool prepared, int result, Error *error)
{
    ChangeKind kind = manager->changing;

    if (result >= 0 && kind == CHANGE_RELOAD)
        result = commit_reload(manager, error);
    else if (result >= 0)
        commit_tuning(manager);
    if (result < 0 && kind == CHANGE_RELOAD)
        reject_file(manager, result, error);

    free(TAKE_PTR(manager->next));
    manager->changing = CHANGE_NONE;
    if (prepared)
        apply(manager);
    manager->hooks.change_ended(manager->hooks.userdata, kind, result, error);
    return result;
}

static void on_prepared(void *userdata, int result, const Error *error)
{
    Error copy = result < 0 ? *error : (Error){0};

    end_change(userdata, true, result, &copy);
}

/* Takes over `next`. */
static int begin_change(Manager *manager, ChangeKind kind, Config *next, Error *error)
{
    const ManagerHooks *hooks = &manager->hooks;

    manager->changing = kind;
    manager->next = next;

    int r = kind == CHANGE_RELOAD ? hooks->reserve(hooks->userdata, next, error) : 0;
    if (r >= 0)
        r = camera_list_prepare(&manager->cameras, manager_config(manager), next ?: manager->saved,
                                manager->selector.backend, error);
    return r > 0 ? r : end_change(manager, r == 0, r, error);
}

int manager_start(Manager *manager, Error *error)
{
    int r = backend_selector_start(&manager->selector, manager->saved, error);
    if (r < 0)
        return r;

    manager->kernels = (CodeWatch){manager->event, on_kernel_saved, .userdata = manager};
    watch_kernels(manager);
    watch_users(manager);

    manager->cameras =
        (CameraList){manager->event, manager->path, on_prepared, .userdata = manager};
    return camera_list_start(&manager->cameras, manager->saved, manager->selector.backend, error);
}

void manager_done(Manager *manager)
{
    camera_list_done(&manager->cameras);
    backend_selector_done(&manager->selector);
    file_watch_free(manager->watch);
    file_watch_free(manager->users_watch);
    code_watch_done(&manager->kernels);
    free(manager->next);
    free(manager->tuned);
    free(manager->saved);
}

void manager_tick(Manager *manager)
{
    if (manager->users_watch)
        file_watch_tick(manager->users_watch);
    file_watch_tick(manager->watch);
    code_watch_tick(&manager->kernels);

    int r = backend_selector_tick(&manager->selector, &manager->failure);
    if (r < 0)
        sd_event_exit(manager->event, EXIT_FAILURE);
    if (r > 0)
        apply(manager);
}

static bool file_is_as_saved(const Manager *manager)
{
    _cleanup_(bytes_done) Bytes bytes = {0};
    Error unreadable;

    return config_read_text(manager->path, &bytes, &unreadable) >= 0 &&
           bytes.size == strlen(manager->saved->text) &&
           memcmp(bytes.data, manager->saved->text, bytes.size) == 0;
}

bool manager_skip_reload(Manager *manager)
{
    file_watch_reset(manager->watch);
    if (!manager->tuned || !file_is_as_saved(manager))
        return false;

    manager->rejected = (Error){0};
    return true;
}

int manager_reload(Manager *manager)
{
    Config *config = NULL;
    Error error;

    file_watch_reset(manager->watch);
    int r = config_load(manager->path, &config, &error);
    if (r < 0) {
        manager->rejected = error;
        manager->hooks.change_ended(manager->hooks.userdata, CHANGE_RELOAD, r, &manager->rejected);
        return r;
    }

    if (manager->keep_backend)
        config->backend = manager->saved->backend;
    return begin_change(manager, CHANGE_RELOAD, config, &error);
}

static int parse_edited(const Manager *manager, const Edit *edits, int n_edits, Config **ret,
                        Error *error)
{
    _cleanup_free_ char *text = strdup(manager_config(manager)->text);
    if (!text)
        return error_oom(error);

    for (int i = 0; i < n_edits; i++) {
        int r = config_edit(&text, &edits[i], error);
        if (r < 0)
            return r;
    }
    return config_parse(manager->path, text, strlen(text), &manager->saved->http, ret, error);
}

int manager_tune(Manager *manager, const Edit *edits, int n_edits, Error *error)
{
    _cleanup_free_ Config *config = NULL;

    int r = parse_edited(manager, edits, n_edits, &config, error);
    if (r < 0)
        return r;

    /* A flag may have overridden the text. */
    config->backend = manager->saved->backend;
    /* No request makes the daemon look at a file of code. */
    code_keep_versions(config, manager->saved);
    plugins_keep(config, manager->saved);
    return begin_change(manager, CHANGE_TUNE, TAKE_PTR(config), error);
}

int manager_revert(Manager *manager, Error *error)
{
    return begin_change(manager, CHANGE_TUNE, NULL, error);
}

int manager_save(Manager *manager, Error *error)
{
    if (manager->superseded)
        return error_set(error, -ESTALE,
                         "the config file has changed, and has replaced the unsaved changes");
    if (!manager->tuned)
        return 0;
    if (!file_is_as_saved(manager))
        return error_set(error, -ESTALE,
                         "the config file has changed since it was read, so it is not overwritten");

    int r = file_replace(manager->path, manager->tuned->text, error);
    if (r < 0)
        return r;

    file_watch_reset(manager->watch);
    free(manager->saved);
    manager->saved = TAKE_PTR(manager->tuned);
    log_info("saved the changes made over HTTP in %s", manager->path);
    return 0;
}
