/* A user's kernel, loaded. The pipelines of one camera share it, so that a new viewer or a change
 * to another step neither compiles it again, nor resets its variables, nor needs its file. */
#pragma once

#include "compiler/plan.h"
#include "cuda/gpu.h"

typedef struct UserModule UserModule;

/* Fails as user_source_compile() does. Any thread that has entered the GPU may call these. */
int user_module_get(const Gpu *gpu, const Plan *plan, const Code *code, UserModule **ret,
                    Error *error);

/* Takes NULL too. */
void user_module_release(UserModule *module);

CUfunction user_module_function(const UserModule *module);
