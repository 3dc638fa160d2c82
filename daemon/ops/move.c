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

/* A move counts pixels and not their edges, which differs by one along a reversed axis. */
InputArea move_input_area(Move move, Size size)
{
    const int32_t *k = move.k;

    return (InputArea){rect_of(size),
                       {k[MOVE_XX], k[MOVE_XY], k[MOVE_X0] + (k[MOVE_XX] + k[MOVE_XY] < 0),
                        k[MOVE_YX], k[MOVE_YY], k[MOVE_Y0] + (k[MOVE_YX] + k[MOVE_YY] < 0)}};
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
