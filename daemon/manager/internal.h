/* What the parts of the manager share. */
#pragma once

#include "manager/manager.h"

/* Gives these cameras the running config. */
void manager_apply(Manager *manager, uint32_t cameras);

/* Gives a config that differs from the saved one only in values all that its text does not say. */
void manager_complete(const Manager *manager, Config *config);

/* The running config with these edits. */
int manager_edit(const Manager *manager, const Edit *edits, int n_edits, Config **ret,
                 Error *error);

/* Whether the config file holds exactly this text. It may block. */
bool file_has_text(const char *path, const char *text);

/* Moves a reload on, where it has waited for its turn. */
void reload_continue(Manager *manager);

/* Whether the cameras are trying a reloaded config. */
bool reload_is_on_trial(const Manager *manager);

void tuning_cancel(Manager *manager, const void *owner);
void save_detach(Manager *manager, const void *owner);

/* Call them after camera_list_done() and jobs_done(). */
void reload_done(Manager *manager);
void tuning_done(Manager *manager);
