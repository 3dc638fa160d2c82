/* What the service manager is told. Without one, these do nothing. */
#pragma once

#include <stdint.h>

#include "manager/camera-list.h"

/* systemd drops a message of over 4096 bytes whole. */
#define STATUS_SIZE 4000

typedef struct Notifier {
    int64_t watchdog_nsec; /* 0 without a watchdog */
    bool stuck;
    char status[STATUS_SIZE];
} Notifier;

void notifier_init(Notifier *notifier);

/* Makes one line of UTF-8 of `status`, and sends that if it is news. */
void notify_status(Notifier *notifier, char status[static STATUS_SIZE]);

/* Feeds the watchdog, unless a camera is stuck. */
void notify_alive(Notifier *notifier, const CameraList *cameras);

/* After the start, and after every reload, whatever came of that. */
void notify_ready(void);
void notify_reloading(void);

/* The manager goes on showing the last status, so `cause`, which may be empty, takes its place. */
void notify_stopping(Notifier *notifier, const char *cause);
