#include "config/links.h"

#include <string.h>

#include "base/hash.h"
#include "compiler/privacy.h"
#include "config/source.h"

static int add_export(CameraConfig *feeder, const Link *link, Error *error)
{
    for (const Export *known = feeder->exports; known < feeder->exports + feeder->n_exports;
         known++)
        if (known->format == link->format && strcmp(known->from, link->from) == 0)
            return 0;
    if (feeder->n_exports == MAX_EXPORTS)
        return error_at(error, link->line,
                        "other cameras read too many pictures of camera %s; at most %d differ",
                        feeder->name, MAX_EXPORTS);

    Export *added = &feeder->exports[feeder->n_exports++];
    memcpy(added->from, link->from, NAME_SIZE);
    added->format = link->format;
    added->view = link->format ? VIEW_SOURCE : VIEW_RESULT;
    return 0;
}

static int connect_link(Config *config, int consumer, const Link *link, Error *error)
{
    const CameraConfig *feeder = config_find_camera(config, link->camera);
    if (!feeder)
        return error_at(error, link->line, "there is no camera \"%s\"", link->camera);

    config->cameras[feeder - config->cameras].feeds |= 1U << consumer;
    return add_export(&config->cameras[feeder - config->cameras], link, error);
}

static void close_feeds(Config *config)
{
    for (int via = 0; via < config->n_cameras; via++)
        for (int i = 0; i < config->n_cameras; i++)
            if (config->cameras[i].feeds & 1U << via)
                config->cameras[i].feeds |= config->cameras[via].feeds;
}

/* A sum, so that the order of the cameras does not count. */
static uint64_t hash_patches(const Config *config, int index)
{
    uint64_t sum = 0;

    for (int i = 0; i < config->n_cameras; i++)
        if (i == index || config->cameras[i].feeds & 1U << index)
            sum += privacy_hash(&config->cameras[i].chain);
    return sum;
}

int links_resolve(Config *config, Error *error)
{
    for (int i = 0; i < config->n_cameras; i++) {
        CameraConfig *camera = &config->cameras[i];
        int r = 0;

        camera->assumed.source = source_assumed_spec(&camera->source);
        if (camera->source.kind == SOURCE_CAMERA)
            r = connect_link(config, i, &camera->source.link, error);
        for (int j = 0; r >= 0 && j < camera->chain.n_links; j++)
            r = connect_link(config, i, &camera->chain.links[j], error);
        if (r < 0)
            return r;
    }

    close_feeds(config);
    for (int i = 0; i < config->n_cameras; i++)
        config->cameras[i].patches = hash_patches(config, i);
    return 0;
}

int config_check_sizes(const Config *config, const ImageSpec *sources, Error *error)
{
    for (int i = 0; i < config->n_cameras; i++) {
        const CameraConfig *camera = &config->cameras[i];
        _cleanup_free_ Plan *plan = NULL;
        Ports ports = camera->assumed;

        if (!sources[i].format)
            continue;

        ports.source = sources[i];
        ports_add_output(
            &ports,
            (OutputPort){.use = PORT_SINK, .view = VIEW_RESULT, .format = camera->loopback.format});
        int r = plan_build_ports(&camera->chain, &ports, &plan, error);
        if (r < 0)
            return r;
    }
    return 0;
}
