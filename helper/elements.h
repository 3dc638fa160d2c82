/* Pipelines are built from elements and typed values, so that no user's text is ever parsed. */
#pragma once

#include <gst/gst.h>
#include <stdbool.h>

#include "base/error.h"

/* A pipeline that grows at its end. Starts zeroed. The first failure stays in `result` and `error`,
 * and makes the later calls do nothing. */
typedef struct Builder {
    GstElement *pipeline, *last;
    int result;
    Error error;
} Builder;

bool element_exists(const char *factory);
const char *element_package(const char *factory);

/* Whether element_package() knows it, and does not just assume the base package. */
bool element_is_listed(const char *factory);

/* What to install in order to decode a media type, or NULL for one that is no video. */
const char *media_package(const char *type);

/* Returns the new element, or NULL. One that is not installed gives -ENOPKG, and its package. */
GstElement *builder_append(Builder *builder, const char *factory);

/* Sets properties of the last element from "NAME=VALUE NAME=VALUE", but only those that it has.
 * That and the caps are never a user's text. */
void builder_set(Builder *builder, const char *format, ...) _printf_(2, 3);
void builder_append_caps(Builder *builder, const char *format, ...) _printf_(2, 3);

/* Starts the pipeline, or returns the first failure. */
int builder_play(Builder *builder, Error *error);

/* Waits for the end of the stream, which gives 0, for an error, or for the timeout. */
int pipeline_wait(GstElement *pipeline, GstClockTime timeout, Error *error);

/* Describes a GST_MESSAGE_ERROR. */
int error_from_message(GstMessage *message, Error *error);

/* From now on, each buffer that passes adds one to `count`, atomically. */
void pad_count_buffers(GstPad *pad, int *count);
