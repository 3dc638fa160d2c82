/* A camera in the list, for camera-list.c and camera-trial.c alone. */
#pragma once

#include "manager/camera-list.h"

typedef enum MemberState {
    MEMBER_RUNNING,
    MEMBER_STOPPING, /* its trial waits for it */
    MEMBER_STOPPED,
    MEMBER_LEAVING, /* no config has it, and it is freed once its thread ends */
} MemberState;

struct Member {
    CameraList *cameras;
    Member *next;
    char name[NAME_SIZE];
    Camera *camera;
    sd_event_source *ended;
    MemberState state;
    ImageSpec input; /* stands in while the camera has given none with its present settings */

    /* While a trial concerns it. */
    Trial *trial;
    bool added, removed, asked;
    bool only_flushes; /* so it cannot refuse, and the trial does not wait if it hangs */
    char next_name[NAME_SIZE];
    ImageSpec next_input;
};

#define FOR_EACH_MEMBER(member, cameras)                                                           \
    for (Member *member = (cameras)->members; (member); (member) = (member)->next)

/* NULL if there is none of that name, or it is leaving. */
Member *member_find(const CameraList *cameras, const char *name);

/* Its camera is paused until it gets a config. */
int member_add(CameraList *cameras, const CameraConfig *config, Backend *backend, Error *error);
void member_remove(Member *member);

/* Ends the trial and calls its handler, if it has nothing left to wait for. Returns whether so. */
bool camera_list_advance(Trial *trial);
