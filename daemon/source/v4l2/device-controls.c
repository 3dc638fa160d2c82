#include <errno.h>
#include <string.h>

#include "source/v4l2/device.h"

/* With more controls than this, a message points to `camchain probe` instead of listing them. */
#define MAX_LISTED_CONTROLS 16

static int refuse_name(const ControlList *list, const ControlSetting *setting, Error *error)
{
    bool too_many = list->count > MAX_LISTED_CONTROLS;
    Words known = {0};

    if (list->count == 0)
        return error_at(error, setting->line, "this camera has no controls; remove %s",
                        setting->name);

    if (too_many)
        words_add(&known, "one that `camchain probe` lists");
    for (size_t i = 0; i < MIN(list->count, MAX_WORDS); i++)
        (too_many ? words_add_alias : words_add)(&known, list->items[i].name);
    return error_unknown_word(error, setting->line, "control", setting->name, &known);
}

/* Whether a control that may move the ranges of others gets a new value, or loses its own. */
static bool changes_mode(const ControlList *list, const SourceSettings *settings,
                         const SourceSettings *current)
{
    for (const Control *control = list->items; control < list->items + list->count; control++) {
        const ControlSetting *next = source_settings_find_control(settings, control->name);
        bool changes = next ? !source_settings_have_control(current, next)
                            : source_settings_find_control(current, control->name) != NULL;

        if (changes &&
            (control_stage(control) != STAGE_VALUE || control->query.id == TEGRA_CID_FRAME_RATE))
            return true;
    }
    return false;
}

int source_check_controls(const SourceSettings *settings, const SourceSettings *current,
                          Error *error)
{
    _cleanup_(control_list_done) ControlList list = {0};
    int doubt = 0;

    if (settings->n_controls == 0)
        return 0;

    _cleanup_close_ int fd = video_open(settings->device);
    if (fd < 0 || control_list_read(fd, &list) < 0)
        return 0;

    bool new_mode = !current || changes_mode(&list, settings, current);
    for (int i = 0; i < settings->n_controls; i++) {
        const ControlSetting *setting = &settings->controls[i];
        const Control *control = control_list_find(&list, setting->name);
        int64_t value;

        if (!control)
            return refuse_name(&list, setting, error);

        int r = control_parse(fd, control, setting, &value, error);
        if (r < 0 && (!new_mode || control_stage(control) != STAGE_VALUE ||
                      setting->type != CONTROL_NUMBER || control_unusable_reason(control)))
            return r;
        if (r < 0)
            doubt = -ERANGE;
    }
    return doubt;
}

/* `setting` has no line for a control that is not back at its earlier value. */
static void add_fault(Device *device, const ControlSetting *setting, int code, const Error *error)
{
    ControlFault fault = {.setting = *setting, .refused = code != -EACCES && code != -ERANGE};

    snprintf(fault.message, sizeof(fault.message), "%.255s", error->message);
    history_add_fault(device->history, &fault);
    if (setting->line)
        source_warn(&device->source, "line %d: %s", setting->line, error->message);
    else
        source_warn(&device->source, "%s", error->message);
}

static bool read_list(Device *device, ControlList *list)
{
    static const ControlSetting all = {.name = ""};
    Error error;

    history_forget_fault(device->history, all.name);
    int r = control_list_read(device->source.fd, list);
    if (r < 0) {
        error_set_errno(&error, r, "cannot list the camera's controls");
        add_fault(device, &all, -EIO, &error);
    }
    return r >= 0;
}

/* Fails with -EACCES for a control that another overrides, and -ERANGE for a rounded value. */
static int write_value(int fd, const ControlList *list, const Control *control, int64_t wanted,
                       Error *error)
{
    int64_t value = wanted;

    /* Also an inactive control is written, since some drivers keep the value for later. */
    int r = control_set(fd, control, &value);
    if (control_is_inactive(control) || r == -EACCES)
        return error_set(error, -EACCES, "the control %s has no effect %s", control->name,
                         control_inactivity(fd, list, control).text);
    if (r == -EBUSY)
        return error_set(error, r,
                         "the control %s cannot change while the camera streams or another program "
                         "holds it; set it in the config file and restart camchain",
                         control->name);
    if (r < 0) {
        error_set_errno(error, r, "cannot set the control %s", control->name);
        return -EIO;
    }
    if (value != wanted)
        return error_set(error, -ERANGE, "asked for %s = %s, but the driver gives %s",
                         control->name, control_show(fd, control, wanted).text,
                         control_show(fd, control, value).text);
    return 0;
}

/* At camchain's start, a control that has the wanted value already is likely to have it from an
 * earlier run, and removing it would then do nothing. */
static void remember(Device *device, const Control *control, int64_t wanted)
{
    int64_t value;

    if (history_find(device->history, control->query.id))
        return;
    if (control_get(device->source.fd, control, &value) < 0 ||
        (value == wanted && !device->history->has_streamed))
        value = control->query.default_value;
    history_add(device->history, control->query.id, value);
}

static int apply(Device *device, const ControlList *list, Control control,
                 const ControlSetting *setting, Error *error)
{
    int fd = device->source.fd;
    int64_t value;

    int r = control_refresh(fd, &control);
    if (r < 0)
        return error_set_errno(error, r, "cannot query the control %s", control.name);

    r = control_parse(fd, &control, setting, &value, error);
    if (r < 0)
        return r;

    remember(device, &control, value);
    return write_value(fd, list, &control, value, error);
}

static bool is_refused(const Device *device, const ControlSetting *setting)
{
    const ControlFault *fault = history_find_fault(device->history, setting->name);

    return fault && fault->refused;
}

/* Leaves out the controls that are the same in `unchanged`, unless that is NULL or the driver has
 * refused them. Returns whether any was left to set. */
static bool set_stage(Device *device, const ControlList *list, ControlStage stage,
                      const SourceSettings *unchanged)
{
    bool any = false;

    for (int i = 0; i < device->settings->n_controls; i++) {
        const ControlSetting *setting = &device->settings->controls[i];
        const Control *control = control_list_find(list, setting->name);
        Error error;

        if ((control ? control_stage(control) : STAGE_VALUE) != stage ||
            (unchanged && source_settings_have_control(unchanged, setting) &&
             !is_refused(device, setting)))
            continue;

        int r = control ? apply(device, list, *control, setting, &error)
                        : refuse_name(list, setting, &error);
        if (r < 0)
            add_fault(device, setting, r, &error);
        else
            history_forget_fault(device->history, setting->name);
        any = true;
    }
    return any;
}

/* NULL unless the config has set this control, and no longer does. */
static const EarlierValue *find_dropped(const Device *device, const Control *control)
{
    if (source_settings_find_control(device->settings, control->name))
        return NULL;
    return history_find(device->history, control->query.id);
}

/* A driver takes no manual value in an automatic mode, so that is off for a moment. */
static int write_overridden(int fd, const ControlList *list, Control control, int64_t value,
                            Error *error)
{
    const Control *master = control_find_master(list, &control);
    int64_t mode;

    if (!master || control_get(fd, master, &mode) < 0)
        return 0;

    int r = write_value(fd, list, master, control_manual_value(master), error);
    if (r < 0)
        return r;
    if (control_refresh(fd, &control) >= 0 && !control_is_inactive(&control))
        r = write_value(fd, list, &control, value, error);
    return write_value(fd, list, master, mode, error) ?: r;
}

/* Returns whether there was anything to do. */
static bool restore(Device *device, const ControlList *list, Control control, int64_t earlier)
{
    ControlSetting dropped = {.line = 0};
    int fd = device->source.fd;
    int64_t value;
    Error error;

    history_forget_fault(device->history, control.name);
    if (control_refresh(fd, &control) < 0 ||
        (control_get(fd, &control, &value) >= 0 && value == earlier))
        return false;

    int r = control_is_inactive(&control) ? write_overridden(fd, list, control, earlier, &error)
                                          : write_value(fd, list, &control, earlier, &error);
    if (r < 0) {
        memcpy(dropped.name, control.name, sizeof(dropped.name));
        error_set(&error, r, "%s is not back at its earlier value: %s", control.name,
                  error.message);
        add_fault(device, &dropped, r, &error);
    }
    return true;
}

static bool restore_stage(Device *device, const ControlList *list, ControlStage stage)
{
    bool any = false;

    for (size_t i = 0; i < list->count; i++) {
        const Control *control = &list->items[i];
        const EarlierValue *earlier = find_dropped(device, control);

        if (earlier && control_stage(control) == stage)
            any |= restore(device, list, *control, earlier->value);
    }
    return any;
}

static void forget_dropped_faults(Device *device)
{
    ControlHistory *history = device->history;

    for (size_t i = history->n_faults; i-- > 0;)
        if (!source_settings_find_control(device->settings, history->faults[i].setting.name))
            history_forget_fault(history, history->faults[i].setting.name);
}

/* Returns whether a mode has changed, which may revive, override or limit the values. */
static bool change_modes(Device *device, const ControlList *list, const SourceSettings *unchanged)
{
    bool changed = false;

    forget_dropped_faults(device);
    /* A manual value is restored before its automatic mode takes over. */
    restore_stage(device, list, STAGE_VALUE);

    for (ControlStage stage = STAGE_AUTOMATIC; stage < STAGE_VALUE; stage++) {
        changed |= restore_stage(device, list, stage);
        changed |= set_stage(device, list, stage, unchanged);
    }

    /* One that the driver has refused to restore is tried again with the next change. */
    for (const Control *control = list->items; control < list->items + list->count; control++) {
        const ControlFault *fault = history_find_fault(device->history, control->name);

        if (find_dropped(device, control) && !(fault && fault->refused))
            history_forget(device->history, control->query.id);
    }
    return changed;
}

void device_set_modes(Device *device)
{
    _cleanup_(control_list_done) ControlList list = {0};

    if (read_list(device, &list))
        change_modes(device, &list, NULL);
}

void device_set_values(Device *device)
{
    _cleanup_(control_list_done) ControlList list = {0};

    if (device->settings->n_controls > 0 && read_list(device, &list))
        set_stage(device, &list, STAGE_VALUE, NULL);
}

void device_update_controls(Device *device, const SourceSettings *previous)
{
    _cleanup_(control_list_done) ControlList list = {0};

    if ((source_settings_same_controls(device->settings, previous) &&
         !history_has_refusal(device->history)) ||
        !read_list(device, &list))
        return;

    bool mode_changed = change_modes(device, &list, previous);
    set_stage(device, &list, STAGE_VALUE, mode_changed ? NULL : previous);
}
