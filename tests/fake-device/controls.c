/* The controls of the fake camera. As real drivers do, it clamps and rounds without complaint. */
#include <errno.h>
#include <string.h>

#include "camera.h"

#define NEXT_FLAGS (V4L2_CTRL_FLAG_NEXT_CTRL | V4L2_CTRL_FLAG_NEXT_COMPOUND)

FakeControl *find_control(CameraState *state, uint32_t id)
{
    for (FakeControl *control = state->controls;
         control < state->controls + MAX_CONTROLS && control->id; control++)
        if (id & NEXT_FLAGS ? control->id > (id & ~NEXT_FLAGS) : control->id == id)
            return control;
    return NULL;
}

int64_t control_value(CameraState *state, uint32_t id)
{
    const FakeControl *control = find_control(state, id);

    return control ? __atomic_load_n(&control->value, __ATOMIC_SEQ_CST) : 0;
}

static uint32_t present_flags(CameraState *state, const FakeControl *control)
{
    uint32_t flags = control->flags;

    if (!__atomic_load_n(&state->streaming, __ATOMIC_SEQ_CST))
        flags &= ~(uint32_t)V4L2_CTRL_FLAG_GRABBED;
    if (control->master && control_value(state, control->master) != control->manual)
        flags |= V4L2_CTRL_FLAG_INACTIVE;
    return flags;
}

static int query_control(CameraState *state, struct v4l2_query_ext_ctrl *query)
{
    const FakeControl *control = find_control(state, query->id);
    if (!control)
        return -EINVAL;

    *query = (struct v4l2_query_ext_ctrl){
        .id = control->id,
        .type = control->type,
        .minimum = control->minimum,
        .maximum = tegra_advertised_maximum(state, control),
        .step = (uint64_t)control->step,
        .default_value = control->default_value,
        .flags = present_flags(state, control),
        .elems = 1,
    };
    memcpy(query->name, control->title, sizeof(query->name));
    return 0;
}

static bool has_entry(const FakeControl *control, int64_t index)
{
    return index >= 0 && index < MAX_ENTRIES && control->entries[index][0];
}

static int query_entry(CameraState *state, struct v4l2_querymenu *entry)
{
    const FakeControl *control = find_control(state, entry->id);
    if (!control || !has_entry(control, entry->index))
        return -EINVAL;

    memcpy(entry->name, control->entries[entry->index], sizeof(entry->name));
    return 0;
}

static int set_control(CameraState *state, FakeControl *control,
                       const struct v4l2_ext_control *item)
{
    int64_t value = control->type == V4L2_CTRL_TYPE_INTEGER64 ? item->value64
                    : control->type == V4L2_CTRL_TYPE_BITMASK ? (int64_t)(uint32_t)item->value
                                                              : item->value;
    uint32_t flags = present_flags(state, control);

    if (flags & (V4L2_CTRL_FLAG_READ_ONLY | V4L2_CTRL_FLAG_INACTIVE))
        return -EACCES;
    if (flags & V4L2_CTRL_FLAG_GRABBED)
        return -EBUSY;
    if (control->type == V4L2_CTRL_TYPE_MENU && !has_entry(control, value))
        return -EINVAL;
    if (flags & V4L2_CTRL_FLAG_VOLATILE && !(flags & V4L2_CTRL_FLAG_EXECUTE_ON_WRITE))
        return 0;

    value = CLAMP(value, control->minimum, tegra_advertised_maximum(state, control));
    value -= (int64_t)(((uint64_t)value - (uint64_t)control->minimum) % (uint64_t)control->step);
    value -= control->grain ? value % control->grain : 0;
    if (__atomic_exchange_n(&control->value, value, __ATOMIC_SEQ_CST) != value &&
        !tegra_is_marker(state, control, value))
        __atomic_store_n(&control->applied, MIN(value, control->maximum), __ATOMIC_SEQ_CST);

    state->control_writes[state->n_control_writes % MAX_CONTROL_WRITES] =
        (ControlWrite){control->id, value};
    __atomic_add_fetch(&state->n_control_writes, 1, __ATOMIC_SEQ_CST);
    return 0;
}

static int transfer(CameraState *state, struct v4l2_ext_controls *items, bool set)
{
    for (uint32_t i = 0; i < items->count; i++) {
        struct v4l2_ext_control *item = &items->controls[i];
        FakeControl *control = find_control(state, item->id);

        int r = !control ? -EINVAL : set ? set_control(state, control, item) : 0;
        if (r < 0)
            return r;
        if (!set && control->flags & V4L2_CTRL_FLAG_WRITE_ONLY)
            return -EACCES;

        if (control->type == V4L2_CTRL_TYPE_INTEGER64)
            item->value64 = control_value(state, control->id);
        else
            item->value = (int32_t)control_value(state, control->id);
    }
    return 0;
}

int controls_ioctl(CameraState *state, uint32_t request, void *argument)
{
    if (!state->controls[0].id)
        return -ENOTTY;

    switch (request) {
    case VIDIOC_QUERY_EXT_CTRL:
        return query_control(state, argument);
    case VIDIOC_QUERYMENU:
        return query_entry(state, argument);
    case VIDIOC_G_EXT_CTRLS:
    case VIDIOC_S_EXT_CTRLS:
        return transfer(state, argument, request == VIDIOC_S_EXT_CTRLS);
    default:
        return -ENOTTY;
    }
}
