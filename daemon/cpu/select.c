/* Counts the points of each row, which tells every row where in the list its own belong. */
#include "compiler/select.h"

#include "cpu/routine.h"

#define STRIP_ROWS 32
/* Counting this many pixels takes a few vector instructions, and a byte holds the count. */
#define RUN_PIXELS 64

typedef struct CpuSelect {
    CpuRoutine routine;
    const Plane *plane;
    Selection selection;
    Point *points;
    int ends[]; /* for each row: its count, and then the count of all rows up to it */
} CpuSelect;

static bool is_in_range(const Selection *selection, uint8_t level)
{
    return (uint8_t)(level - selection->low) <= (uint8_t)(selection->high - selection->low);
}

static inline int count_run(const Selection *selection, const uint8_t *levels, int length)
{
    uint8_t count = 0;

    for (int i = 0; i < length; i++)
        count += is_in_range(selection, levels[i]);
    return count;
}

static void count_strip(void *userdata, int strip, _unused_ int thread)
{
    CpuSelect *select = userdata;
    const Selection selection = select->selection;
    int width = (int)select->plane->row_bytes;

    for (int y = strip * STRIP_ROWS; y < MIN((strip + 1) * STRIP_ROWS, select->plane->rows); y++) {
        const uint8_t *row = plane_row(select->plane, y);
        int count = 0, x = 0;

        for (; x + RUN_PIXELS <= width; x += RUN_PIXELS)
            count += count_run(&selection, row + x, RUN_PIXELS);
        select->ends[y] = count + count_run(&selection, row + x, width - x);
    }
}

static void list_row(const CpuSelect *select, int y)
{
    const Selection selection = select->selection;
    const uint8_t *row = plane_row(select->plane, y);
    int width = (int)select->plane->row_bytes;
    int next = y ? select->ends[y - 1] : 0, end = MIN(select->ends[y], selection.max_count);

    for (int run = 0; run < width && next < end; run += RUN_PIXELS) {
        if (run + RUN_PIXELS <= width && count_run(&selection, row + run, RUN_PIXELS) == 0)
            continue;

        for (int x = run; x < MIN(run + RUN_PIXELS, width) && next < end; x++)
            if (is_in_range(&selection, row[x]))
                select->points[next++] = (Point){(uint16_t)x, (uint16_t)y, row[x]};
    }
}

static void list_strip(void *userdata, int strip, _unused_ int thread)
{
    const CpuSelect *select = userdata;

    for (int y = strip * STRIP_ROWS; y < MIN((strip + 1) * STRIP_ROWS, select->plane->rows); y++)
        list_row(select, y);
}

static int run(CpuRoutine *routine, Pipeline *pipeline, int index, Pool *pool,
               _unused_ Error *error)
{
    CpuSelect *select = CONTAINER_OF(routine, CpuSelect, routine);
    const Pass *pass = &pipeline->plan->passes[index];
    int n_strips = DIV_ROUND_UP(pass->height, STRIP_ROWS);

    select->plane = pipeline->buffers[pass_routine(pass)->buffer].planes;
    select->selection = pass_selection(pass);

    pool_run(pool, count_strip, select, n_strips);
    for (int y = 1; y < pass->height; y++)
        select->ends[y] += select->ends[y - 1];
    pool_run(pool, list_strip, select, n_strips);

    pipeline->results.points = select->points;
    pipeline->results.n_points =
        (ListLength){select->selection.max_count, select->ends[pass->height - 1]};
    return 0;
}

static void free_routine(CpuRoutine *routine)
{
    CpuSelect *select = CONTAINER_OF(routine, CpuSelect, routine);

    free(select->points);
    free(select);
}

int cpu_select_new(const Plan *plan, int index, _unused_ int n_threads, CpuRoutine **ret,
                   Error *error)
{
    const Pass *pass = &plan->passes[index];
    _cleanup_free_ Point *points = calloc((size_t)pass_selection(pass).max_count, sizeof(Point));
    CpuSelect *select =
        points ? calloc(1, sizeof(CpuSelect) + (size_t)pass->height * sizeof(int)) : NULL;
    if (!select)
        return error_oom(error);

    select->routine = (CpuRoutine){.run = run, .free = free_routine};
    select->points = TAKE_PTR(points);
    *ret = &select->routine;
    return 0;
}
