/* A V4L2 device node, as far as it can be known without changing it or disturbing its users. */
#pragma once

#include <limits.h>
#include <linux/videodev2.h>

#include "base/words.h"
#include "probe/modes.h"

typedef enum NodeKind {
    NODE_CAMERA,
    NODE_LOOPBACK,
    NODE_OTHER, /* of no use to camchain */
    NODE_FAILED,
} NodeKind;

typedef struct Node {
    NodeKind kind;
    char path[PATH_MAX];        /* absolute */
    char stable_path[PATH_MAX]; /* a link that outlasts renumbering; may be empty */
    int fd;
    struct v4l2_capability identity;
    Phrase problem; /* of NODE_OTHER and NODE_FAILED: what follows its name in a sentence */
    Phrase users;   /* the programs that have it open, where this user may see them */

    /* Of a camera. */
    Catalogue catalogue;
    Mode best;      /* without a format where camchain cannot use the camera */
    bool has_isp;   /* Argus can take its frames through a Jetson's ISP */
    int sensor;     /* its number there */
    bool converted; /* camchain reads none of its formats, but libv4l2 does */

    bool fed; /* a loopback device has a picture */
} Node;

typedef struct NodeList {
    Node *items;
    size_t count;
} NodeList;

/* These add to a zeroed list, each node once. A node that cannot be read is no failure. */
int node_list_add(NodeList *list, const char *path);
int node_list_add_all(NodeList *list);
void node_list_done(NodeList *list);

/* Sets `has_isp` and `sensor`. Asks GStreamer, if there is a camera that could have them. */
void node_list_find_argus(NodeList *list);

/* The next node of this kind after `previous`, or the first for NULL. NULL at the end. */
const Node *node_list_next(const NodeList *list, NodeKind kind, const Node *previous);

/* The path to put in a config. */
const char *node_config_path(const Node *node);
