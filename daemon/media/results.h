/* What a chain found in a frame, besides its picture. */
#pragma once

#include "base/buffer.h"
#include "base/option.h"

/* The most that a step's max_count may be. */
#define MAX_BLOBS 1024
#define MAX_POINTS (1 << 20)

/* For all the steps of a chain together. */
#define MAX_NAMED_RESULTS 32
#define MAX_NAMED_NUMBERS 4096

/* A chain has at most one step for each of the two lists, and any number that publish by name. */
typedef enum ResultKind {
    RESULT_BLOBS,
    RESULT_POINTS,
    RESULT_NAMED,
    N_RESULT_KINDS,
} ResultKind;

typedef struct Blob {
    int32_t x, y, width, height;
    int32_t area;
    double cx, cy; /* the mean of its pixels' coordinates */
} Blob;

/* A kernel stores it as two words. */
typedef struct Point {
    uint16_t x, y;
    uint32_t value;
} Point;

/* The length of a list. It was cut where `total` is above `max_count`. */
typedef struct ListLength {
    int max_count; /* 0 where the chain makes no such list */
    int total;     /* found in the frame */
} ListLength;

typedef struct NamedResult {
    char name[NAME_SIZE];
    bool is_list;     /* or else it is one number */
    int first, count; /* among the `numbers` */
} NamedResult;

/* It owns nothing: the lists lie in the memory of the routines that made them. */
typedef struct Results {
    ListLength n_blobs, n_points;
    const Blob *blobs;   /* largest first */
    const Point *points; /* in raster order */

    int n_named, n_numbers;
    NamedResult named[MAX_NAMED_RESULTS];
    double numbers[MAX_NAMED_NUMBERS];
} Results;

/* How many entries the list has. */
static inline int list_length_count(ListLength length)
{
    return MIN(length.total, length.max_count);
}

static inline bool list_length_is_cut(ListLength length)
{
    return length.total > length.max_count;
}

void results_clear(Results *results);

/* These copy what they are given. They fail, and change nothing, with -EINVAL for a name that is
 * not 1 to 63 letters, digits, '_' and '-', with -EEXIST for one that the frame already has, and
 * with -ENOSPC beyond the limits above. */
int results_publish_number(Results *results, const char *name, double number, Error *error);
int results_publish_list(Results *results, const char *name, const double *numbers, size_t count,
                         Error *error);

/* Results with lists of their own, which outlast the frame. Starts zeroed. */
typedef struct ResultsCopy {
    Results results;
    Buffer lists;
} ResultsCopy;

/* Allocates only for a max_count that it has no room for yet. */
int results_copy(ResultsCopy *copy, const Results *from, Error *error);
void results_copy_done(ResultsCopy *copy);

/* What fits in a gauge. */
typedef struct ResultsSummary {
    ListLength n_blobs, n_points;
    Blob largest; /* zeroed where there is none */
    int n_named;  /* that are one number */
    struct {
        char name[NAME_SIZE];
        double number;
    } named[MAX_NAMED_RESULTS];
} ResultsSummary;

void results_summarise(const Results *results, ResultsSummary *ret);
