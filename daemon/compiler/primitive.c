#include "compiler/primitive.h"

#define INFO(id, name, shape) [PRIMITIVE_##id] = {#name, SHAPE_##shape},

const PrimitiveInfo primitives[N_PRIMITIVES] = {ALL_PRIMITIVES(INFO)};
