#include "config/links.h"

#include <string.h>

#include "base/words.h"
#include "config/link-hash.h"
#include "config/sizes.h"

/* Any link, or NULL. */
static const Link *input_link(const CameraConfig *camera, int input)
{
    if (input == 0)
        return camera->source.kind == SOURCE_CAMERA ? &camera->source.link : NULL;
    return input <= camera->chain.n_links ? &camera->chain.links[input - 1] : NULL;
}

const Link *camera_feeding_link(const CameraConfig *camera, int input)
{
    const Link *link = input_link(camera, input);

    return link && !link->format ? link : NULL;
}

static int index_of(const Config *config, const Link *link)
{
    return (int)(config_find_camera(config, link->camera) - config->cameras);
}

static int find_view(const Chain *chain, const char *from, const PixelFormat *format)
{
    Error refused_earlier;

    if (format || !from[0])
        return format ? VIEW_SOURCE : VIEW_RESULT;

    int position = chain_find_picture(chain, chain->n_steps, "from", from, 0, &refused_earlier);
    return position > 0 ? chain->steps[position - 1].id : VIEW_SOURCE;
}

int link_view(const Link *link, const CameraConfig *feeder)
{
    return find_view(&feeder->chain, link->from, link->format);
}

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
    return 0;
}

static int check_camera_name(const Config *config, const CameraConfig *camera, const Link *link,
                             Error *error)
{
    const char *setting = link->format ? "with" : "camera";
    Words others = {0};

    if (strcmp(link->camera, camera->name) == 0)
        return error_at(error, link->line,
                        "%s is \"%s\", which is this %s's own camera; name another one", setting,
                        link->camera, link == &camera->source.link ? "source" : "step");
    if (config_find_camera(config, link->camera))
        return 0;
    if (config->n_cameras == 1)
        return error_at(error, link->line, "%s is \"%s\", but there is no other camera", setting,
                        link->camera);

    for (int i = 0; i < config->n_cameras; i++)
        if (&config->cameras[i] != camera)
            words_add(&others, config->cameras[i].name);
    return error_unknown_word(error, link->line, "camera", link->camera, &others);
}

static int connect_link(Config *config, int consumer, const Link *link, Error *error)
{
    int r = check_camera_name(config, &config->cameras[consumer], link, error);
    if (r < 0)
        return r;

    CameraConfig *feeder = &config->cameras[index_of(config, link)];
    if (link->from[0] && chain_find_picture(&feeder->chain, feeder->chain.n_steps, "from",
                                            link->from, link->line, error) < 0)
        return error_at(error, link->line, "in camera %s, %s", feeder->name, error->message);

    feeder->feeds |= 1U << consumer;
    return add_export(feeder, link, error);
}

/* `path` has the cameras whose feeders are being visited, each of which reads the next. */
static int refuse_cycles(const Config *config, int *path, int length, uint32_t *visited,
                         Error *error)
{
    const CameraConfig *camera = &config->cameras[path[length - 1]];

    *visited |= 1U << path[length - 1];
    for (int input = 0; input < MAX_INPUTS; input++) {
        const Link *link = camera_feeding_link(camera, input);
        if (!link)
            continue;

        int first = 0;
        path[length] = index_of(config, link);
        while (path[first] != path[length])
            first++;

        if (first < length) {
            Phrase cycle = phrase("%s", link->camera);

            while (first++ < length)
                cycle = phrase("%s reads %s", cycle.text, config->cameras[path[first]].name);
            return error_at(error, link->line,
                            "the cameras form a cycle: %s; remove one of these links", cycle.text);
        }

        int r = *visited & 1U << path[length]
                    ? 0
                    : refuse_cycles(config, path, length + 1, visited, error);
        if (r < 0)
            return r;
    }
    return 0;
}

static void close_feeds(Config *config)
{
    for (int via = 0; via < config->n_cameras; via++)
        for (int i = 0; i < config->n_cameras; i++)
            if (config->cameras[i].feeds & 1U << via)
                config->cameras[i].feeds |= config->cameras[via].feeds;
}

/* Where in the scene each of the camera's inputs lies, as far as the chains of its feeders say. */
static uint64_t hash_feeder_geometry(const Config *config, int index)
{
    uint64_t sum = 0;

    for (int i = 0; i < config->n_cameras; i++)
        for (int input = 0;
             (i == index || config->cameras[i].feeds & 1U << index) && input < MAX_INPUTS;
             input++) {
            const Link *link = camera_feeding_link(&config->cameras[i], input);

            if (link)
                sum += privacy_hash_geometry(&config->cameras[index_of(config, link)].chain,
                                             link->from);
        }
    return sum;
}

/* Sums, so that the order of the cameras does not count. */
static void hash_patches(Config *config)
{
    for (int i = 0; i < config->n_cameras; i++)
        config->cameras[i].patches = config->cameras[i].chain.feeder_patches = 0;

    for (int i = 0; i < config->n_cameras; i++) {
        CameraConfig *camera = &config->cameras[i];

        if (!privacy_first_public(&camera->chain))
            continue;

        uint64_t geometry = hash_feeder_geometry(config, i);
        uint64_t all = privacy_hash(&camera->chain) + geometry,
                 areas = privacy_hash_areas(&camera->chain) + geometry;

        camera->patches += all;
        camera->chain.feeder_patches += geometry;
        for (int j = 0; j < config->n_cameras; j++)
            if (j != i && camera->feeds & 1U << j) {
                config->cameras[j].patches += all;
                config->cameras[j].chain.feeder_patches += areas;
            }
    }
}

int links_update(Config *config, Error *error)
{
    for (CameraConfig *camera = config->cameras; camera < config->cameras + config->n_cameras;
         camera++)
        for (Export *known = camera->exports; known < camera->exports + camera->n_exports; known++)
            known->view = find_view(&camera->chain, known->from, known->format);

    hash_patches(config);
    links_hash(config);
    return sizes_assume(config, error);
}

int links_resolve(Config *config, Error *error)
{
    int path[MAX_CAMERAS + 1], r = 0;
    uint32_t visited = 0;

    for (int i = 0; i < config->n_cameras; i++)
        for (int input = 0; r >= 0 && input < MAX_INPUTS; input++) {
            const Link *link = input_link(&config->cameras[i], input);

            r = link ? connect_link(config, i, link, error) : 0;
        }
    for (path[0] = 0; r >= 0 && path[0] < config->n_cameras; path[0]++)
        r = refuse_cycles(config, path, 1, &visited, error);
    if (r < 0)
        return r;

    close_feeds(config);
    return links_update(config, error);
}
