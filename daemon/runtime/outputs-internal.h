/* For outputs.c and outputs-connect.c alone. */
#pragma once

#include "runtime/outputs.h"

void output_done(Output *output);

/* Whether a camera's own JPEG can serve this view. */
bool view_takes_jpeg(const CameraConfig *config, int view);
bool stream_set_has_video(const StreamSet *set, const Video *video);

/* Gives the last frame's results to the sinks that want them. */
void outputs_send_results(const Outputs *outputs);

/* Makes or removes every sink but the viewers' JPEG and results. */
void outputs_connect(Outputs *outputs);
