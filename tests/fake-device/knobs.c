/* The controls of the fake camera. As real drivers do, it clamps and rounds without complaint. */
#include <errno.h>
#include <string.h>

#include "camera.h"

#define NEXT_FLAGS (V4L2_CTRL_FLAG_NEXT_CTRL | V4L2_CTRL_FLAG_NEXT_COMPOUND)

Knob *find_knob(CameraState *state, uint32_t id)
{
    for (Knob *knob = state->knobs; knob < state->knobs + MAX_KNOBS && knob->id; knob++)
        if (id & NEXT_FLAGS ? knob->id > (id & ~NEXT_FLAGS) : knob->id == id)
            return knob;
    return NULL;
}

int64_t knob_value(CameraState *state, uint32_t id)
{
    const Knob *knob = find_knob(state, id);

    return knob ? __atomic_load_n(&knob->value, __ATOMIC_SEQ_CST) : 0;
}

static uint32_t present_flags(CameraState *state, const Knob *knob)
{
    uint32_t flags = knob->flags;

    if (!__atomic_load_n(&state->streaming, __ATOMIC_SEQ_CST))
        flags &= ~(uint32_t)V4L2_CTRL_FLAG_GRABBED;
    if (knob->master && knob_value(state, knob->master) != knob->manual)
        flags |= V4L2_CTRL_FLAG_INACTIVE;
    return flags;
}

static int query_knob(CameraState *state, struct v4l2_query_ext_ctrl *query)
{
    const Knob *knob = find_knob(state, query->id);
    if (!knob)
        return -EINVAL;

    *query = (struct v4l2_query_ext_ctrl){
        .id = knob->id,
        .type = knob->type,
        .minimum = knob->minimum,
        .maximum = tegra_advertised_maximum(state, knob),
        .step = (uint64_t)knob->step,
        .default_value = knob->default_value,
        .flags = present_flags(state, knob),
        .elems = 1,
    };
    memcpy(query->name, knob->title, sizeof(query->name));
    return 0;
}

static bool has_entry(const Knob *knob, int64_t index)
{
    return index >= 0 && index < MAX_ENTRIES && knob->entries[index][0];
}

static int query_entry(CameraState *state, struct v4l2_querymenu *entry)
{
    const Knob *knob = find_knob(state, entry->id);
    if (!knob || !has_entry(knob, entry->index))
        return -EINVAL;

    memcpy(entry->name, knob->entries[entry->index], sizeof(entry->name));
    return 0;
}

static int turn_knob(CameraState *state, Knob *knob, const struct v4l2_ext_control *item)
{
    int64_t value = knob->type == V4L2_CTRL_TYPE_INTEGER64 ? item->value64
                    : knob->type == V4L2_CTRL_TYPE_BITMASK ? (int64_t)(uint32_t)item->value
                                                           : item->value;
    uint32_t flags = present_flags(state, knob);

    if (flags & (V4L2_CTRL_FLAG_READ_ONLY | V4L2_CTRL_FLAG_INACTIVE))
        return -EACCES;
    if (flags & V4L2_CTRL_FLAG_GRABBED)
        return -EBUSY;
    if (knob->type == V4L2_CTRL_TYPE_MENU && !has_entry(knob, value))
        return -EINVAL;
    if (flags & V4L2_CTRL_FLAG_VOLATILE && !(flags & V4L2_CTRL_FLAG_EXECUTE_ON_WRITE))
        return 0;

    value = CLAMP(value, knob->minimum, tegra_advertised_maximum(state, knob));
    value -= (int64_t)(((uint64_t)value - (uint64_t)knob->minimum) % (uint64_t)knob->step);
    value -= knob->grain ? value % knob->grain : 0;
    if (__atomic_exchange_n(&knob->value, value, __ATOMIC_SEQ_CST) != value &&
        !tegra_is_marker(state, knob, value))
        __atomic_store_n(&knob->applied, MIN(value, knob->maximum), __ATOMIC_SEQ_CST);

    state->turns[state->n_turns % MAX_TURNS] = (Turn){knob->id, value};
    __atomic_add_fetch(&state->n_turns, 1, __ATOMIC_SEQ_CST);
    return 0;
}

static int transfer(CameraState *state, struct v4l2_ext_controls *items, bool set)
{
    for (uint32_t i = 0; i < items->count; i++) {
        struct v4l2_ext_control *item = &items->controls[i];
        Knob *knob = find_knob(state, item->id);

        int r = !knob ? -EINVAL : set ? turn_knob(state, knob, item) : 0;
        if (r < 0)
            return r;
        if (!set && knob->flags & V4L2_CTRL_FLAG_WRITE_ONLY)
            return -EACCES;

        if (knob->type == V4L2_CTRL_TYPE_INTEGER64)
            item->value64 = knob_value(state, knob->id);
        else
            item->value = (int32_t)knob_value(state, knob->id);
    }
    return 0;
}

int knobs_ioctl(CameraState *state, uint32_t request, void *argument)
{
    if (!state->knobs[0].id)
        return -ENOTTY;

    switch (request) {
    case VIDIOC_QUERY_EXT_CTRL:
        return query_knob(state, argument);
    case VIDIOC_QUERYMENU:
        return query_entry(state, argument);
    case VIDIOC_G_EXT_CTRLS:
    case VIDIOC_S_EXT_CTRLS:
        return transfer(state, argument, request == VIDIOC_S_EXT_CTRLS);
    default:
        return -ENOTTY;
    }
}
