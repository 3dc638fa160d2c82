#include "cuda/shared-module.h"

#include "base/hash.h"
#include "base/registry.h"
#include "cuda/module.h"

struct SharedModule {
    Registered entry;
    CUmodule handle;
};

static Registry loaded = REGISTRY_INIT;

/* Threads that ask for a new module at the same time each get their own. */
int shared_module_acquire(const Gpu *gpu, const char *source, SharedModule **ret, Error *error)
{
    uint64_t identity = hash_text(hash_bytes(HASH_START, &gpu->context, sizeof(CUcontext)), source);

    Registered *known = registry_ref(&loaded, identity);
    if (known) {
        *ret = CONTAINER_OF(known, SharedModule, entry);
        return 0;
    }

    _cleanup_free_ SharedModule *module = calloc(1, sizeof(*module));
    if (!module)
        return error_oom(error);

    int r = module_load(gpu, source, &module->handle, error);
    if (r < 0)
        return r;

    registry_add(&loaded, &module->entry, identity);
    *ret = TAKE_PTR(module);
    return 0;
}

void shared_module_release(SharedModule *module)
{
    if (module && registry_release(&loaded, &module->entry)) {
        module_unload(module->handle);
        free(module);
    }
}

CUmodule shared_module_handle(const SharedModule *module)
{
    return module->handle;
}
