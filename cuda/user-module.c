#include "cuda/user-module.h"

#include "base/hash.h"
#include "base/registry.h"
#include "cuda/module.h"
#include "cuda/user-source.h"

struct UserModule {
    Registered entry;
    CUmodule module;
    CUfunction function;
};

static Registry loaded = REGISTRY_INIT;

static void user_module_free(UserModule *module)
{
    module_unload(module->module);
    free(module);
}

DEFINE_CLEANUP(UserModule *, user_module_free)

int user_module_get(const Gpu *gpu, const Plan *plan, const Code *code, UserModule **ret,
                    Error *error)
{
    uint64_t identity = hash_text(user_source_identity(plan, code), plan->camera);
    _cleanup_(binary_done) Binary binary = {0};

    Registered *known = registry_ref(&loaded, identity);
    if (known) {
        *ret = CONTAINER_OF(known, UserModule, entry);
        return 0;
    }

    _cleanup_(user_module_freep) UserModule *module = calloc(1, sizeof(*module));
    if (!module)
        return error_oom(error);

    int r = user_source_compile(plan, code, gpu->architecture, &binary, error);
    if (r < 0)
        return r;

    r = CUDA_CALL(error, cuModuleLoadData, &module->module, binary.data);
    if (r >= 0)
        r = CUDA_CALL(error, cuModuleGetFunction, &module->function, module->module, binary.entry);
    if (r < 0)
        return error_set(error, r == -EIO ? -ENOEXEC : r, "cannot load the kernel %s: %s",
                         code->file, error->message);

    registry_add(&loaded, &module->entry, identity);
    *ret = TAKE_PTR(module);
    return 0;
}

void user_module_release(UserModule *module)
{
    if (module && registry_release(&loaded, &module->entry))
        user_module_free(module);
}

CUfunction user_module_function(const UserModule *module)
{
    return module->function;
}
