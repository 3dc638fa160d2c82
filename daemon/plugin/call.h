/* What surrounds every call into a plug-in, so that its failures and crashes bear its name. */
#pragma once

#include "compiler/device-stream.h"
#include "plugin/library.h"

/* From now on, a fatal signal within a plug-in writes a line before it takes its course. */
void plugin_name_crashes(void);

/* Marks the thread as running this file's code, until plugin_leave() gets the result. */
const char *plugin_enter(const char *path);
void plugin_leave(const char *const *running);

/* Gives the value of `call`. */
#define PLUGIN_CALL(library, call)                                                                 \
    __extension__({                                                                                \
        _cleanup_(plugin_leave) _unused_ const char *running_ = plugin_enter((library)->path);     \
        call;                                                                                      \
    })

/* For a `function` that has returned `result`, and may have written `cause`. Returns -EIO. */
int plugin_failed(const PluginLibrary *library, const char *function, int result,
                  const char cause[static CAMCHAIN_ERROR_SIZE], Error *error);

/* Waits for what a plug-in has queued, if there is a `stream`, and names it where that fails. The
 * `result` of the call stands, unless the GPU's context is lost. */
int plugin_finish(const PluginLibrary *library, DeviceStream *stream, int result, Error *error);
