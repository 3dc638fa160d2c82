/* Moves the brightness of a colour camera towards that of a mono camera with the same view. */

__device__ uchar to_level(float value)
{
    return __float2int_rn(fminf(fmaxf(value, 0), 255));
}

__global__ void fuse(PtrStepSz<const uchar3> src, PtrStepSz<uchar3> dst,
                     PtrStepSz<const uchar> mono, Parameters p)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;

    if (x >= dst.cols || y >= dst.rows)
        return;

    uchar3 bgr = src(y, x);
    float lift = 0;

    /* The other picture has its own size, which is 0 by 0 where there is none. */
    if (mono.cols > 0) {
        float luma = 0.114f * bgr.x + 0.587f * bgr.y + 0.299f * bgr.z;

        lift = p.share * (mono(y * mono.rows / dst.rows, x * mono.cols / dst.cols) - luma);
    }
    dst(y, x) = make_uchar3(to_level(bgr.x + lift), to_level(bgr.y + lift), to_level(bgr.z + lift));
}
