/* A user's .cu file, on its way to code for the GPU. It needs no GPU itself. */
#pragma once

#include "compiler/plan.h"
#include "cuda/compiler.h"

/* Compiles what the file holds now, and sets the result's `entry`. The disk cache has no part in
 * it, since that cannot know what the file includes. -ENOEXEC blames the file or its step, and
 * carries the step's line. */
int user_source_compile(const Plan *plan, const Code *code, int architecture, Binary *ret,
                        Error *error);

/* Equal for two steps that compile to the same. */
uint64_t user_source_identity(const Plan *plan, const Code *code);
