#pragma once

#include "jpeg-task.h"

/* Tries each of nvJPEG's ways to do the task, and prints the figures of the fastest that agrees. */
void report_nvjpeg(const JpegTask *task);
