/* What crop, flip and rotate share: they move whole pixels. */
#pragma once

#include "compiler/graph.h"
#include "compiler/scalar.h"

typedef struct Move {
    int32_t k[N_MOVE_VALUES];
} Move;

/* `size` is that of the result. */
InputArea move_input_area(Move move, Size size);

/* Moves in a row become one, which reads what the first of them read. Returns 0. */
int graph_add_move(Graph *graph, Move move, Size size);
