#include "compiler/privacy.h"

#include "base/hash.h"

int privacy_first_public(const Chain *chain)
{
    int position = chain->n_steps;

    while (position > 0 && !step_is_private(&chain->steps[position - 1]))
        position--;
    return position;
}

uint64_t privacy_hash(const Chain *chain)
{
    int end = privacy_first_public(chain);
    uint64_t hash = HASH_START;

    for (int i = 0; i < end; i++) {
        const Step *step = &chain->steps[i];
        if (!step_is_private(step) && !step->op->geometry)
            continue;
        hash = hash_bytes(hash_text(hash, step->op->name), &i, sizeof(i));
        hash = hash_bytes(hash, step->values, step->op->values_size);
    }
    return end ? hash | 1 : 0;
}

static Rect covered_area(const Step *fill, Size picture)
{
    Cover cover;

    fill->op->cover(fill, &cover);
    return (Rect){cover.area.left, cover.area.top, MIN(cover.area.right, picture.width),
                  MIN(cover.area.bottom, picture.height)};
}

static bool is_empty(Rect area)
{
    return area.left >= area.right || area.top >= area.bottom;
}

static int place_patch(const Chain *chain, const Size *sizes, int fill, int position, Rect *ret,
                       Error *error)
{
    Rect area = covered_area(&chain->steps[fill], sizes[fill]);

    for (int i = fill - 1; i >= position; i--) {
        const Step *step = &chain->steps[i];
        const Geometry *geometry = step->op->geometry;

        if (geometry && !geometry->source_area)
            return error_set(error, -EINVAL,
                             "from before the %s on line %d, where the privacy patch of line %d is "
                             "no rectangle; move that fill before the %s, or give it private = "
                             "false if it hides nothing private",
                             step->op->name, step->line, chain->steps[fill].line, step->op->name);
        if (geometry && !is_empty(area))
            area = geometry->source_area(step, sizes[i], area);
    }
    *ret = is_empty(area) ? (Rect){0} : area;
    return 0;
}

int privacy_find_patches(const Chain *chain, Size source, int position, int end, Patches *ret,
                         Error *error)
{
    Size sizes[MAX_STEPS + 1];

    chain_sizes(chain, source, sizes);
    ret->count = 0;
    for (int i = position; i < end; i++) {
        if (!step_is_private(&chain->steps[i]))
            continue;

        Patch *patch = &ret->list[ret->count++];
        Cover cover;

        patch->fill = &chain->steps[i];
        patch->fill->op->cover(patch->fill, &cover);
        patch->color = cover.color;
        int r = place_patch(chain, sizes, i, position, &patch->area, error);
        if (r < 0)
            return r;
    }
    return 0;
}

int privacy_check_base(const Chain *chain, int position, const Step *step, const char *name,
                       Error *error)
{
    const Step *after_patches = &chain->steps[privacy_first_public(chain)];

    /* Resizes that end at the size they began with leave every pixel in its place. */
    for (const Step *move = &chain->steps[position]; move < step && step < after_patches; move++)
        if (move->op->geometry && !move->op->geometry->only_scales)
            return error_at(error, step->line,
                            "base \"%s\" is from before the %s on line %d, so the privacy patch of "
                            "line %d would cover different parts of the base and the mask; name a "
                            "base after the %s, or move that fill before this step",
                            name, move->op->name, move->line, after_patches[-1].line,
                            move->op->name);
    return 0;
}

int privacy_check_areas(const Chain *chain, Size source, Error *error)
{
    Size sizes[MAX_STEPS + 1];

    chain_sizes(chain, source, sizes);
    for (int i = 0; i < chain->n_steps; i++) {
        const Step *step = &chain->steps[i];

        if (step_is_private(step) && is_empty(covered_area(step, sizes[i])))
            return error_at(error, step->line,
                            "the privacy patch at x = %d, y = %d hides nothing, since the picture "
                            "is %dx%d here",
                            covered_area(step, sizes[i]).left, covered_area(step, sizes[i]).top,
                            sizes[i].width, sizes[i].height);
    }
    return 0;
}

int privacy_source_chain(const Chain *chain, Size source, Chain *ret, Error *error)
{
    Patches patches;

    int r = privacy_find_patches(chain, source, 0, chain->n_steps, &patches, error);
    if (r < 0)
        return r;

    *ret = (Chain){.develop = chain->develop, .n_steps = patches.count};
    for (int i = 0; i < patches.count; i++) {
        Rect area = patches.list[i].area;
        Step *fill = &ret->steps[i];

        *fill = *patches.list[i].fill;
        memcpy(fill->values,
               (int[]){area.left, area.top, area.right - area.left, area.bottom - area.top},
               4 * sizeof(int));
    }
    return 0;
}
