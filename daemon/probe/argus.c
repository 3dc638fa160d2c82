#include "base/path.h"
#include "probe/node.h"
#include "source/v4l2/device-tegra.h"
#include "video/decoder.h"

/* Argus serves only sensors that give Bayer frames. */
static bool is_raw_sensor(const Node *node)
{
    return node->kind == NODE_CAMERA && tegra_drives(&node->identity) && node->best.spec.format &&
           node->best.spec.format->model == MODEL_BAYER;
}

static int count_sensors(NodeList *list)
{
    int count = 0;

    for (Node *node = list->items; node < list->items + list->count; node++)
        if (is_raw_sensor(node))
            node->sensor = count++;
    return count;
}

/* The list may have only some of the machine's cameras. */
static int find_sensor_number(const Node *camera, const NodeList *all)
{
    for (const Node *node = NULL; (node = node_list_next(all, NODE_CAMERA, node));)
        if (path_same_file(node->path, camera->path))
            return node->sensor;
    return camera->sensor;
}

void node_list_find_argus(NodeList *list)
{
    _cleanup_(node_list_done) NodeList all = {0};
    Error absent;

    if (count_sensors(list) == 0 ||
        video_decoder_check(&(DecodeJob){.kind = INPUT_CSI}, &absent) < 0 ||
        node_list_add_all(&all) < 0)
        return;

    count_sensors(&all);
    for (Node *node = list->items; node < list->items + list->count; node++) {
        node->has_isp = is_raw_sensor(node);
        node->sensor = find_sensor_number(node, &all);
    }
}
