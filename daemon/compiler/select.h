/* What the stage of PRIMITIVE_SELECT asks for, in both back ends. */
#pragma once

#include "compiler/plan.h"

typedef struct Selection {
    int low, high;
    int max_count; /* is structure, since it sizes the list */
} Selection;

static inline Selection pass_selection(const Pass *pass)
{
    const Stage *stage = pass_routine(pass);

    return (Selection){stage->values[0], stage->values[1], stage->form[0]};
}
