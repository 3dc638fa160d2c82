#include "ops/move.h"

/* The move that does `first` and then `second`. */
static Move compose(const int32_t *first, const int32_t *second)
{
    Move both;

    for (int row = MOVE_XX; row <= MOVE_YX; row += MOVE_YX)
        for (int i = MOVE_XX; i <= MOVE_X0; i++)
            both.k[row + i] = first[row + MOVE_XX] * second[MOVE_XX + i] +
                              first[row + MOVE_XY] * second[MOVE_YX + i] +
                              (i == MOVE_X0 ? first[row + MOVE_X0] : 0);
    return both;
}

Rect move_area(Move move, Rect area)
{
    const int32_t *k = move.k;
    int x[2], y[2];

    for (int i = 0; i < 2; i++) {
        int column = i ? area.right - 1 : area.left, row = i ? area.bottom - 1 : area.top;

        x[i] = k[MOVE_XX] * column + k[MOVE_XY] * row + k[MOVE_X0];
        y[i] = k[MOVE_YX] * column + k[MOVE_YY] * row + k[MOVE_Y0];
    }
    return (Rect){MIN(x[0], x[1]), MIN(y[0], y[1]), MAX(x[0], x[1]) + 1, MAX(y[0], y[1]) + 1};
}

int graph_add_move(Graph *graph, Move move, Size size)
{
    const Stage *previous = &graph->nodes[graph->current];

    if (previous->primitive == PRIMITIVE_SHIFT || previous->primitive == PRIMITIVE_TURN) {
        move = compose(previous->values, move.k);
        graph->current = previous->input;
    }

    Stage *stage = graph_add_sampler(graph, move.k[MOVE_XX] ? PRIMITIVE_SHIFT : PRIMITIVE_TURN,
                                     graph_kind(graph), size.width, size.height);
    for (int i = 0; i < N_MOVE_VALUES; i++)
        stage_add_value(stage, move.k[i]);
    return 0;
}
