/* The camera of an INPUT_URL. */
#pragma once

#include "helper/elements.h"
#include "video/jobs.h"

/* Appends its source element, which gets the user and password apart from the URL. */
int builder_append_camera(Builder *builder, const DecodeJob *job, Error *error);

/* Whether it takes a connection. GStreamer would try for minutes where a cable is out, at ever
 * longer intervals, and so miss the camera's return. */
int network_reach(const DecodeJob *job, Error *error);
