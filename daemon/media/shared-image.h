/* Pictures in memory that another process can map. */
#pragma once

#include "media/image-buffer.h"

/* Its rows are padded to 4 bytes, as GStreamer's are. It is page-locked where `pins` can do that,
 * which may be NULL and must outlive it. */
int shared_image_allocate(HostMemory *pins, const ImageSpec *spec, Image *ret, Error *error);

/* The same for the memfd of a picture that another process has allocated. */
int shared_image_map(HostMemory *pins, const ImageSpec *spec, int memfd, Image *ret, Error *error);
void shared_image_free(Image *image);

/* The memfd, which has the picture from its start, and a number that no other picture gets. */
int shared_image_fd(const Image *image);
uint64_t shared_image_id(const Image *image);

/* Never page-locked. */
extern ImageMemory shared_images;
