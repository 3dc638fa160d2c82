/* A line of text as a table of dots, which follows the clock. */
#pragma once

#include "compiler/table.h"

/* `format` has strftime codes, and {camera} for `camera`. What does not fit TEXT_SIZE is cut. */
Table caption_table(const char *format, const char *camera);

bool table_is_caption(const Table *table);
