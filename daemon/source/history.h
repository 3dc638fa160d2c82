/* The values that a camera's controls had before the config set them, to which they return when it
 * no longer does; and the controls that do not have the value they should. Also the shift that
 * its frames have shown. */
#pragma once

#include "source/settings.h"

typedef struct EarlierValue {
    uint32_t id;
    int64_t value;
} EarlierValue;

typedef struct ControlFault {
    ControlSetting setting; /* only a name, for a control that has not returned to its value */
    bool refused;           /* or else the driver has rounded it, or keeps it for another mode */
    char message[256];
} ControlFault;

typedef struct FoundShift {
    uint32_t fourcc; /* of the frames; 0 for none */
    int shift;
    bool known; /* see ShiftTracker */
} FoundShift;

/* Starts zeroed, and outlives any one source. An edit may replace every control, and the old ones
 * are forgotten only after the new ones are set. */
typedef struct ControlHistory {
    uint64_t camera; /* a hash of its name */
    bool has_streamed;
    FoundShift found_shift;
    size_t count;
    EarlierValue items[2 * MAX_CONTROLS];
    size_t n_faults;
    ControlFault faults[2 * MAX_CONTROLS];
} ControlHistory;

/* Forgets everything if it was of another camera. */
void history_attach(ControlHistory *history, const char *camera);

/* NULL if there is none. */
const EarlierValue *history_find(const ControlHistory *history, uint32_t id);

/* For a control that it does not have yet. */
void history_add(ControlHistory *history, uint32_t id, int64_t value);

void history_forget(ControlHistory *history, uint32_t id);

/* That of the control with this name, or NULL. */
const ControlFault *history_find_fault(const ControlHistory *history, const char *name);

/* Replaces that of the same control. */
void history_add_fault(ControlHistory *history, const ControlFault *fault);

void history_forget_fault(ControlHistory *history, const char *name);

bool history_has_refusal(const ControlHistory *history);

/* A value that the driver refuses now, and did not refuse in `before`; or NULL. */
const ControlFault *history_new_refusal(const ControlHistory *history,
                                        const ControlHistory *before);
