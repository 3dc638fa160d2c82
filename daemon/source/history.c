#include "source/history.h"

#include "base/hash.h"

void history_attach(ControlHistory *history, const char *camera)
{
    uint64_t hash = hash_text(HASH_START, camera);

    if (hash != history->camera)
        *history = (ControlHistory){.camera = hash};
}

const EarlierValue *history_find(const ControlHistory *history, uint32_t id)
{
    for (size_t i = 0; i < history->count; i++)
        if (history->items[i].id == id)
            return &history->items[i];
    return NULL;
}

void history_add(ControlHistory *history, uint32_t id, int64_t value)
{
    if (history->count < ELEMENTSOF(history->items))
        history->items[history->count++] = (EarlierValue){id, value};
}

void history_forget(ControlHistory *history, uint32_t id)
{
    const EarlierValue *item = history_find(history, id);

    if (item)
        history->items[item - history->items] = history->items[--history->count];
}

const ControlFault *history_find_fault(const ControlHistory *history, const char *name)
{
    for (size_t i = 0; i < history->n_faults; i++)
        if (strcmp(history->faults[i].setting.name, name) == 0)
            return &history->faults[i];
    return NULL;
}

void history_add_fault(ControlHistory *history, const ControlFault *fault)
{
    history_forget_fault(history, fault->setting.name);
    if (history->n_faults < ELEMENTSOF(history->faults))
        history->faults[history->n_faults++] = *fault;
}

void history_forget_fault(ControlHistory *history, const char *name)
{
    const ControlFault *fault = history_find_fault(history, name);

    if (fault)
        history->faults[fault - history->faults] = history->faults[--history->n_faults];
}

bool history_has_refusal(const ControlHistory *history)
{
    for (size_t i = 0; i < history->n_faults; i++)
        if (history->faults[i].refused)
            return true;
    return false;
}

const ControlFault *history_new_refusal(const ControlHistory *history, const ControlHistory *before)
{
    for (const ControlFault *fault = history->faults; fault < history->faults + history->n_faults;
         fault++) {
        const ControlFault *known = history_find_fault(before, fault->setting.name);

        if (fault->refused &&
            !(known && known->refused && control_setting_equal(&known->setting, &fault->setting)))
            return fault;
    }
    return NULL;
}
