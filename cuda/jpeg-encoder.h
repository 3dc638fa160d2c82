/* The host's side of cuda/device/jpeg-encode.cuh. */
#pragma once

#include "compiler/device-jpeg.h"
#include "cuda/gpu.h"

int cuda_encoder_new(const Gpu *gpu, DeviceEncoder **ret, Error *error);
