/* Privacy patches: the rectangles of a chain's private `fill` steps, and their places in the
 * pictures that come before those steps.
 *
 * A position counts the steps that a picture has been through, so 0 is the camera's picture and
 * step N reads position N. */
#pragma once

#include "compiler/step.h"

typedef struct Patch {
    const Step *fill;
    Channels color;
    Rect area; /* within the picture; empty where the fill lies outside its own */
} Patch;

typedef struct Patches {
    int count;
    Patch list[MAX_STEPS];
} Patches;

/* The first position whose picture has every patch; 0 for a chain without any. */
int privacy_first_public(const Chain *chain);

/* Differs between chains whose patches differ in area or position; 0 for a chain without any. */
uint64_t privacy_hash(const Chain *chain);

/* Whether a frame from a chain with the hash `made` may leave while `current` is configured. */
static inline bool privacy_allows(uint64_t current, uint64_t made)
{
    return current == 0 || current == made;
}

/* The patches of the steps position..end-1, placed on the picture at `position`. Where a step
 * between makes that impossible, the failure names the mend, and its message goes on from "this
 * step reads a picture". */
int privacy_find_patches(const Chain *chain, Size source, int position, int end, Patches *ret,
                         Error *error);

/* Refuses a step that mixes the picture at `position` into one that has been moved since, if a
 * patch follows: that patch would cover different parts of the two. */
int privacy_check_base(const Chain *chain, int position, const Step *step, const char *name,
                       Error *error);

/* Refuses a patch that lies wholly outside its picture. */
int privacy_check_areas(const Chain *chain, Size source, Error *error);

/* The chain that gives the camera's picture with every patch, for other cameras. It fails as
 * privacy_find_patches() does. */
int privacy_source_chain(const Chain *chain, Size source, Chain *ret, Error *error);
