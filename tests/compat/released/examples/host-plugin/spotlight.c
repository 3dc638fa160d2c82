/* A step for the CPU back end. It publishes how many pixels are brighter than `level` and where
 * their centre is, and dims all the others. */
#include <camchain/plugin.h>

static int spotlight_open(const CamchainStepCall *call, void **state)
{
    *state = NULL;
    if (strcmp(call->input->format, "GREY") != 0 || strcmp(call->output->format, "GREY") != 0)
        return camchain_fail(call->error, "it works on grey pictures; set input = \"GREY\"");
    return CAMCHAIN_OK;
}

static uint8_t *row(const CamchainImage *image, int y)
{
    return (uint8_t *)image->data + (size_t)y * image->pitch;
}

static int spotlight_process(void *state, const CamchainStepCall *call)
{
    double level = camchain_parameter(call->parameters, "level", 200);
    double count = 0, sum_x = 0, sum_y = 0;

    (void)state;
    for (int y = 0; y < call->input->height; y++) {
        const uint8_t *from = row(call->input, y);
        uint8_t *to = row(call->output, y);

        for (int x = 0; x < call->input->width; x++) {
            int is_bright = from[x] > level;

            to[x] = is_bright ? from[x] : from[x] / 4;
            count += is_bright;
            sum_x += is_bright * x;
            sum_y += is_bright * y;
        }
    }

    if (call->publish_number(call, "bright", count) != CAMCHAIN_OK)
        return CAMCHAIN_FAILED;
    if (count == 0)
        return CAMCHAIN_NO_PICTURE;

    double centre[] = {sum_x / count, sum_y / count};
    return call->publish_list(call, "centre", centre, 2);
}

const CamchainStep *camchain_step(void)
{
    static const CamchainStep step = {
        .struct_size = sizeof(step),
        .abi_version = CAMCHAIN_ABI_VERSION,
        .memories = CAMCHAIN_MEMORY_HOST,
        .open = spotlight_open,
        .process = spotlight_process,
    };

    return &step;
}
