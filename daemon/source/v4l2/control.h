/* The controls of a V4L2 device, under the names that `v4l2-ctl -l` prints. */
#pragma once

#include <linux/videodev2.h>

#include "base/words.h"
#include "source/settings.h"

/* Private to the driver of a Jetson's CSI cameras. */
#define TEGRA_CID_SENSOR_MODE 0x009a2008
#define TEGRA_CID_GAIN 0x009a2009
#define TEGRA_CID_EXPOSURE 0x009a200a
#define TEGRA_CID_FRAME_RATE 0x009a200b
#define TEGRA_CID_BYPASS_MODE 0x009a2064
#define TEGRA_CID_PREFERRED_STRIDE 0x009a206e

typedef struct Control {
    struct v4l2_query_ext_ctrl query; /* with the range that reaches the hardware */
    int64_t advertised_maximum;       /* the driver's own, which may be higher */
    char name[CONTROL_TEXT_SIZE];
} Control;

typedef struct ControlList {
    Control *items;
    size_t count;
} ControlList;

/* The order in which controls are set. */
typedef enum ControlStage {
    STAGE_AUTOMATIC, /* decides whether other controls have an effect */
    STAGE_MODE,      /* may change the format, or the range of other controls */
    STAGE_VALUE,
} ControlStage;

/* Fills a zeroed list. A device without controls is no failure. */
int control_list_read(int fd, ControlList *list);
void control_list_done(ControlList *list);

/* NULL if there is none. */
const Control *control_list_find(const ControlList *list, const char *name);

/* The automatic mode that overrides `control`, or NULL if none is known; and the value at which
 * that mode is off. */
const Control *control_find_master(const ControlList *list, const Control *control);
int64_t control_manual_value(const Control *master);

/* Whether a new value has no effect for now. */
bool control_is_inactive(const Control *control);

/* When such a control has no effect, such as "while gain_automatic is true". */
Phrase control_inactivity(int fd, const ControlList *list, const Control *control);

/* Fails where the device has no control with this id. */
int control_find(int fd, uint32_t id, Control *ret);

/* Reads the range and flags again, since other controls and the format change them. */
int control_refresh(int fd, Control *control);

ControlStage control_stage(const Control *control);

/* Why a config cannot set it, such as "is read-only", or NULL. */
const char *control_unusable_reason(const Control *control);

/* A menu's entries go from `query.minimum` to the last one. The text is empty for a gap. */
bool control_is_menu(const Control *control);
int64_t control_last_entry(const Control *control);
Phrase control_entry(int fd, const Control *control, int64_t index);

/* What it takes, such as "0..255 in steps of 5". */
Phrase control_allowed(int fd, const Control *control);

/* A value as a config spells it. */
Phrase control_show(int fd, const Control *control, int64_t value);

/* The number that `setting` stands for; the advertised maximum stands for `query.maximum`. A
 * refusal carries the setting's line. */
int control_parse(int fd, const Control *control, const ControlSetting *setting, int64_t *ret,
                  Error *error);

int control_get(int fd, const Control *control, int64_t *ret);

/* Leaves in `*value` what the driver has made of it. */
int control_set(int fd, const Control *control, int64_t *value);

/* As control_set(), but reaches the hardware also with the value that the control already has,
 * which the kernel would pass over. */
int control_rewrite(int fd, const Control *control, int64_t *value);
