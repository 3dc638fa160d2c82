#include "runtime/check.h"

#include "compiler/privacy.h"
#include "config/links.h"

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

static int check_placed_size(const CameraConfig *config, int input, const ImageSpec *spec,
                             Size placed_for, int line, Error *error)
{
    const Link *link = camera_feeding_link(config, input);
    const ImageSpec *assumed = input ? &config->assumed.links[input - 1] : &config->assumed.source;
    bool is_configured = link ? !(config->guessed & 1U << input) : config->source.spec.width;

    if (is_configured)
        placed_for = link ? (Size){assumed->width, assumed->height} : (Size){0};
    if (!spec->format || !placed_for.width ||
        size_equal((Size){spec->width, spec->height}, placed_for))
        return 0;
    return error_at(error, line,
                    "the privacy patch is placed for %dx%d, but %s%s now gives %dx%d; if it suits "
                    "that size too, set width and height, or restart camchain",
                    placed_for.width, placed_for.height, link ? "camera " : "",
                    link ? link->camera : source_settings_name(&config->source), spec->width,
                    spec->height);
}

int camera_check_patches(const CameraConfig *config, const Ports *inputs,
                         const Size placed_for[static MAX_INPUTS], Error *error)
{
    const ImageSpec *source = &inputs->source, *wanted = &config->source.spec;
    const Step *patch = config->chain.steps + config->chain.n_steps;
    bool links_are_known = true;

    if (privacy_first_public(&config->chain) == 0)
        return 0;
    while (!step_is_private(--patch))
        ;

    int r = check_placed_size(config, 0, source, placed_for[0], patch->line, error);
    for (int i = 0; r >= 0 && i < config->chain.n_links; i++) {
        links_are_known &= inputs->links[i].format || config->chain.links[i].format;
        r = check_placed_size(config, 1 + i, &inputs->links[i], placed_for[1 + i], patch->line,
                              error);
    }
    if (r < 0)
        return r;

    if (wanted->width && (source->width != wanted->width || source->height != wanted->height))
        r = error_at(error, patch->line,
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
    return r < 0 ? r : camera_check_patches(config, &ports, (Size[MAX_INPUTS]){placed_for}, error);
}
