#include "ops/ops.h"

#include <strings.h>

#define LIST_OP(name) &op_##name,
static const Op *const ops[] = {ALL_OPS(LIST_OP) NULL};

/* What FIELD() describes in this file. */
typedef Step Options;

const Option step_options[] = {
    {FIELD(name, OPTION_NAME), "lets a later step use this one's result as its base",
     .unset = "none"},
    {0},
};

const Option no_options[] = {{0}};

const Op *op_next(const Op *op)
{
    size_t next = 0;

    while (op && ops[next++] != op)
        continue;
    return ops[next];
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
