/* Otsu's method, between the routine that counts a picture's levels and the threshold that uses it.
 */
#pragma once

#include "compiler/plan.h"

/* `pass` is the routine's. Sets the level in the stage that names it as its `level`. */
void otsu_apply(Plan *plan, int pass, const uint32_t counts[static 256]);
