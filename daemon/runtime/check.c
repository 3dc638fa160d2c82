#include "runtime/check.h"

#include "compiler/privacy.h"

Ports camera_ports(const CameraConfig *config, const ImageSpec *source, const ImageSpec *links)
{
    Ports ports = ports_for_result(source, config->loopback.format);

    for (int i = 0; i < config->chain.n_links; i++)
        ports.links[i] = links && links[i].format ? links[i] : config->assumed.links[i];
    return ports;
}

static int blame_source(const CameraConfig *config, const ImageSpec *source, Error *error)
{
    return error_at(error, error->line ?: config->line, "%s; %s gives %s %dx%d", error->message,
                    source_settings_name(&config->source), source->format->name, source->width,
                    source->height);
}

int camera_plan(const CameraConfig *config, const Ports *ports, Plan **ret, Error *error)
{
    int r = plan_build_ports(&config->chain, ports, ret, error);

    return r < 0 ? blame_source(config, &ports->source, error) : 0;
}

int camera_check_patches(const CameraConfig *config, const Ports *inputs, Size placed_for,
                         Error *error)
{
    const ImageSpec *source = &inputs->source, *wanted = &config->source.spec;
    Size size = {source->width, source->height};
    bool links_are_known = true;
    int r = 0;

    if (!config->patch_areas)
        return 0;

    /* Where the source is a camera, the one that has the device does this. */
    if (config->source.kind != SOURCE_CAMERA && !wanted->width && placed_for.width &&
        !size_equal(size, placed_for))
        return error_at(error, config->patch_line,
                        "the privacy patch is placed for %dx%d, but %s now gives %dx%d; if it "
                        "suits that size too, set width and height, or restart camchain",
                        placed_for.width, placed_for.height, source_settings_name(&config->source),
                        size.width, size.height);

    for (int i = 0; i < config->chain.n_links; i++)
        links_are_known &= inputs->links[i].format || config->chain.links[i].format;

    if (wanted->width && !size_equal(size, (Size){wanted->width, wanted->height}))
        r = error_at(error, config->patch_line,
                     "the privacy patch is placed for the configured size, %dx%d", wanted->width,
                     wanted->height);
    else if (links_are_known)
        r = privacy_check_areas(&config->chain, inputs, error);
    return r < 0 ? blame_source(config, source, error) : 0;
}

int camera_check(const CameraConfig *config, const ImageSpec *source, Size placed_for, Error *error)
{
    _cleanup_free_ Plan *plan = NULL;
    Ports ports = ports_for_result(source, config->loopback.format);

    /* Its links may change their sizes along with it, which config_check_sizes() knows. */
    int r = config->chain.n_links ? 0 : camera_plan(config, &ports, &plan, error);
    return r < 0 ? r : camera_check_patches(config, &ports, placed_for, error);
}
