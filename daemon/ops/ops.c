#include "ops/ops.h"

#include <strings.h>

static const Op *const families[] = {
    tone_ops, mask_ops, filter_ops, geometry_ops, paint_ops, find_ops, user_ops,
};

const Option step_options[] = {
    {FIELD(name, OPTION_NAME), "lets a later step use this one's result as its base",
     .unset = "none"},
    {0},
};

const Option no_options[] = {{0}};

const Op *op_next(const Op *op)
{
    const Op *previous = NULL;

    for (size_t i = 0; i < ELEMENTSOF(families); i++)
        for (const Op *next = families[i]; next->name; previous = next++)
            if (previous == op)
                return next;
    return NULL;
}

const Op *op_find(const char *name)
{
    FOR_EACH_OP (op)
        if (strcasecmp(op->name, name) == 0)
            return op;
    return NULL;
}

void chain_sizes(const Chain *chain, Size source, Size ret[static MAX_STEPS + 1])
{
    ret[0] = source;
    for (int i = 0; i < chain->n_steps; i++) {
        const Geometry *geometry = chain->steps[i].op->geometry;

        ret[i + 1] = geometry && geometry->size ? geometry->size(&chain->steps[i], ret[i]) : ret[i];
    }
}
