/* The parts of `camchain selftest`. Each prints a table on standard output. */
#pragma once

#include "selftest/trial.h"

typedef struct Selftest {
    Backends backends;
    int n_passed, n_failed;
} Selftest;

/* Every camera's chain, on drawn frames. Without a GPU it only times the CPU. */
void selftest_chains(Selftest *test, const Config *config);

/* One chain, from and to each kind of host memory, and in place where cameras may be. Needs a GPU.
 */
void selftest_memory(Selftest *test, const CameraConfig *camera);

/* A device's own frames, captured with each `memory`. Needs a GPU. */
void selftest_capture(Selftest *test, const CameraConfig *camera);

/* The GPU's JPEG encoder and decoder. Needs a GPU. */
void selftest_jpeg(Selftest *test);

/* Counts the check that returned `r`, and ends its row. */
void selftest_judge(Selftest *test, int r, const Error *error);

/* Runs drawn frames through a trial, by way of `input`. */
int selftest_compare_frames(Trial *trial, const Image *input, Error *error);

/* A column of the tables: the time, or a dash for 0. */
void selftest_print_time(double msec);

/* The CPU has no twin of a kernel, and a plug-in need not give the same twice. */
bool selftest_can_compare(const CameraConfig *camera);
