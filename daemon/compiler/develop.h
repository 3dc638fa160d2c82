/* The start of a chain on a raw format. */
#pragma once

#include "compiler/graph.h"

/* Makes the load of the input develop its samples, and then demosaics a mosaic. */
void graph_develop(Graph *graph, Stage *load);
