/* What the `plugin` routines of both back ends share. A `stream` is NULL on the CPU. */
#pragma once

#include "compiler/backend.h"

/* An opened step. A chain is built anew whenever a viewer wants another view, which must not cost a
 * plug-in its state: so all the pipelines of a camera that have the same step share one. */
typedef struct PluginStep PluginStep;

int plugin_step_open(const Plan *plan, int pass, DeviceStream *stream, PluginStep **ret,
                     Error *error);

/* Returns once the plug-in's work is done: 1 if it has written the pass's result, and 0 if that is
 * to be a copy of the input. */
int plugin_step_run(PluginStep *step, Pipeline *pipeline, int pass, DeviceStream *stream,
                    Error *error);

/* Takes NULL. On a GPU, that must be the thread's. */
void plugin_step_release(PluginStep *step);

/* Fails, with the step's line, where the plug-in does not take that back end's memory. */
int plugin_step_check(const Code *code, int line, bool on_gpu, Error *error);
