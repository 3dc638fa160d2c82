/* Each fails with -EBADMSG, and says where the first difference is. */
#pragma once

#include "media/image.h"
#include "media/results.h"

/* The two have one format and size. Padding does not count. */
int compare_images(const Image *actual, const Image *expected, Error *error);

/* By their lines, which leave nothing out. */
int compare_results(const Results *actual, const Results *expected, Error *error);
