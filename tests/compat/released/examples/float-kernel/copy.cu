/* Copies a picture of floats. Rows lie `step` bytes apart, which src(y, x) takes care of. */
__global__ void process(PtrStepSz<const float> src, PtrStepSz<float> dst)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;

    /* The grid is rounded up to whole blocks. */
    if (x < dst.cols && y < dst.rows)
        dst(y, x) = src(y, x);
}
