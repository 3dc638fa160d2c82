/* Changes that are made over HTTP, and Revert. */
#include <string.h>

#include "config/compare.h"
#include "config/warn.h"
#include "manager/internal.h"

typedef struct EditTexts {
    Phrase name, value, parameter;
} EditTexts;

struct Tuning {
    Manager *manager;
    Tuning *next;
    void *owner;
    Trial trial;
    uint32_t cameras; /* that it concerns */

    bool reverts;
    int n_edits;
    Edit edits[MAX_CONTROLS];
    EditTexts texts[];
};

static const char *keep_text(Phrase *storage, const char *text)
{
    *storage = phrase("%s", text ?: "");
    return text ? storage->text : NULL;
}

/* Returns NULL for lack of memory. */
static Tuning *tuning_new(Manager *manager, const Edit *edits, int n_edits, void *owner)
{
    Tuning *tuning = malloc(sizeof(*tuning) + (size_t)n_edits * sizeof(EditTexts));
    if (!tuning)
        return NULL;

    *tuning = (Tuning){manager, .owner = owner, .n_edits = n_edits};
    for (int i = 0; i < n_edits; i++) {
        EditTexts *texts = &tuning->texts[i];

        tuning->edits[i] =
            (Edit){edits[i].camera, edits[i].step, keep_text(&texts->name, edits[i].name),
                   keep_text(&texts->value, edits[i].value),
                   keep_text(&texts->parameter, edits[i].parameter)};
    }
    return tuning;
}

static void remove_tuning(Tuning *tuning)
{
    Tuning **link = &tuning->manager->tunings;

    while (*link != tuning)
        link = &(*link)->next;
    *link = tuning->next;
    free(tuning);
}

/* Takes over `next`, which is NULL for the saved config. */
static void commit(Manager *manager, Config *next)
{
    free(TAKE_PTR(manager->tuned));
    manager->superseded = false;
    if (next && config_tuning_differs(manager->saved, next)) {
        manager->tuned = next;
        config_warn_of_texts(manager->path, next);
    } else {
        free(next);
    }
}

/* Other cameras may have been changed during the trial, so the edits are made again. */
static int commit_edits(const Tuning *tuning, Error *error)
{
    Manager *manager = tuning->manager;
    _cleanup_free_ Config *next = NULL;

    int r = manager_edit(manager, tuning->edits, tuning->n_edits, &next, error);
    if (r >= 0)
        r = camera_list_check(&manager->cameras, manager_config(manager), next, error);
    if (r >= 0)
        commit(manager, TAKE_PTR(next));
    return r;
}

static void on_tried(void *userdata, int result, Error *error)
{
    Tuning *tuning = userdata;
    Manager *manager = tuning->manager;
    void *owner = tuning->owner;

    if (result >= 0 && tuning->reverts)
        commit(manager, NULL);
    else if (result >= 0)
        result = commit_edits(tuning, error);
    manager_apply(manager, tuning->cameras);
    remove_tuning(tuning);

    manager->hooks.change_ended(manager->hooks.userdata, owner, result, error);
    reload_continue(manager);
}

/* Takes over both. `next` is NULL for the saved config. */
static int start(Tuning *tuning, Config *next, Error *error)
{
    Manager *manager = tuning->manager;

    tuning->trial = (Trial){on_tried, .userdata = tuning};
    int r = camera_list_try(&manager->cameras, &tuning->trial, manager_config(manager),
                            next ?: manager->saved, manager->selector.backend, error);
    if (r == 0) {
        commit(manager, TAKE_PTR(next));
        manager_apply(manager, tuning->cameras);
        manager->hooks.change_ended(manager->hooks.userdata, NULL, 0, error);
    }
    free(next);
    if (r <= 0) {
        free(tuning);
        return r;
    }

    tuning->next = manager->tunings;
    manager->tunings = tuning;
    return CHANGE_RUNNING;
}

int manager_tune(Manager *manager, const Edit *edits, int n_edits, void *owner, Error *error)
{
    _cleanup_free_ Config *next = NULL;

    if (reload_is_on_trial(manager) || (manager->tunings && manager->tunings->reverts))
        return CHANGE_BLOCKED;
    if (n_edits == 0)
        return CHANGE_DONE;

    int camera = edits[0].camera, r = manager_edit(manager, edits, n_edits, &next, error);
    if (r < 0)
        return r;
    if (camera_list_is_busy(&manager->cameras, manager_config(manager), next, camera))
        return CHANGE_BLOCKED;

    Tuning *tuning = tuning_new(manager, edits, n_edits, owner);
    if (!tuning)
        return error_oom(error);

    tuning->cameras = 1U << camera | next->cameras[camera].feeds;
    for (int i = 0; i < next->n_cameras; i++)
        if (next->cameras[i].patch_areas != manager_config(manager)->cameras[i].patch_areas)
            tuning->cameras |= 1U << i;
    return start(tuning, TAKE_PTR(next), error);
}

int manager_revert(Manager *manager, void *owner, Error *error)
{
    if (reload_is_on_trial(manager) || manager->tunings || manager->save)
        return CHANGE_BLOCKED;

    Tuning *tuning = tuning_new(manager, NULL, 0, owner);
    if (!tuning)
        return error_oom(error);

    tuning->reverts = true;
    tuning->cameras = ALL_CAMERAS;
    return start(tuning, NULL, error);
}

void tuning_cancel(Manager *manager, const void *owner)
{
    for (Tuning *tuning = manager->tunings; tuning; tuning = tuning->next)
        if (tuning->owner == owner) {
            camera_list_cancel(&tuning->trial);
            manager_apply(manager, tuning->cameras);
            remove_tuning(tuning);
            return;
        }
}

void tuning_done(Manager *manager)
{
    while (manager->tunings)
        remove_tuning(manager->tunings);
}
