/* The settings of the sources that GStreamer gives. */
#pragma once

#include "config/group.h"
#include "source/settings.h"

/* Takes them as the option tables have read them, and adds `label` and `line`. No message quotes a
 * URL or a pipeline. */
int video_source_settings_check(const config_setting_t *group, SourceSettings *source,
                                Error *error);
