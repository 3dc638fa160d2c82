/* Linked in place of nvjpeg-peer.c where the toolkit has no nvJPEG. */
#include "nvjpeg-peer.h"

void report_nvjpeg(_unused_ const JpegTask *task)
{
    printf("skipped\tthe toolkit has no nvJPEG\n");
}
