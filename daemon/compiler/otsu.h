/* Otsu's method, between the routine that counts a picture's levels and the threshold after it. */
#pragma once

#include "compiler/plan.h"

/* `pass` is the routine's. Sets the level in the pass that follows. */
void otsu_apply(Plan *plan, int pass, const uint32_t counts[static 256]);
