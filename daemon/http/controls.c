#include "http/controls.h"

#include "base/video-node.h"
#include "http/request.h"
#include "source/v4l2/control.h"

static json_t *menu_json(int fd, const Control *control)
{
    json_t *menu = json_array();

    for (int64_t i = control->query.minimum;
         control_is_menu(control) && i <= control_last_entry(control); i++) {
        Phrase text = control_entry(fd, control, i);

        if (text.text[0])
            json_array_append_new(
                menu, json_pack("{sI so}", "value", (json_int_t)i, "text", json_text(text.text)));
    }
    return menu;
}

static json_t *control_json(int fd, const Control *control, int64_t value)
{
    const struct v4l2_query_ext_ctrl *query = &control->query;
    const char *type = query->type == V4L2_CTRL_TYPE_BOOLEAN ? "boolean" : "integer";

    // clang-format off
    return json_pack("{ss ss sI sI sI sI sI so sb sb}",
        "name", control->name,
        "type", control_is_menu(control) ? "menu" : type,
        "min", (json_int_t)query->minimum,
        "max", (json_int_t)query->maximum,
        "step", (json_int_t)MAX(query->step, 1),
        "default", (json_int_t)query->default_value,
        "value", (json_int_t)value,
        "menu", menu_json(fd, control),
        "read_only", control_unusable_reason(control) != NULL,
        "inactive", control_is_inactive(control));
    // clang-format on
}

static bool has_number(const Control *control)
{
    return control->query.type != V4L2_CTRL_TYPE_BUTTON &&
           !(control->query.flags & V4L2_CTRL_FLAG_HAS_PAYLOAD);
}

json_t *controls_json(const char *device)
{
    _cleanup_(control_list_done) ControlList list = {0};
    _cleanup_close_ int fd = video_open(device);
    json_t *controls = json_array();

    if (fd >= 0 && control_list_read(fd, &list) >= 0)
        for (size_t i = 0; i < list.count; i++) {
            const Control *control = &list.items[i];
            int64_t value;

            if (has_number(control) && control_get(fd, control, &value) >= 0)
                json_array_append_new(controls, control_json(fd, control, value));
        }
    return controls;
}
