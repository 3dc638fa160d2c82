/* What `tegra-video`, the driver of a Jetson's CSI cameras, needs beyond V4L2. A control that the
 * config sets is left to it. */
#pragma once

#include "source/v4l2/device.h"

#define TEGRA_ROW_UNIT 64

bool tegra_drives(const struct v4l2_capability *node);

/* The bits below a sample of this format, as the board's capture unit stores it. */
int tegra_shift(const struct v4l2_capability *node, const PixelFormat *format);

/* The size of the mode that `sensor_mode` selects. Leaves `size` alone where that is unknown. */
void tegra_find_present_size(const Device *device, uint32_t fourcc, FrameSize *size);

/* Call before S_FMT. Selects the sensor's mode that is nearest to `wanted`, unless the config has
 * set one, and returns the size to ask for. */
FrameSize tegra_select_mode(Device *device, uint32_t fourcc, FrameSize wanted);

/* Undoes what Argus, or an earlier mode, may have left in the driver. Returns whether the format
 * must be set again. */
bool tegra_prepare(Device *device, const DriverFormat *given);

/* The rate that tegra_start() is expected to give, or 0 for a sensor without the rate control. */
double tegra_expected_rate(const Device *device);

/* For a streaming device: sets its rate, and the config's controls of STAGE_VALUE. */
void tegra_start(Device *device);

/* For a streaming device: sets its rate, and notes in the source what it has become. Then makes
 * sure that the sensor has the configured exposure and gain. */
void tegra_set_rate(Device *device);
