#include "npp-twins.cuh"

namespace
{

constexpr NppiPoint CENTRE = {1, 1};
constexpr NppiSize SQUARE = {3, 3};

const Npp8u ZEROS[] = {0, 0, 0};
const Npp32f LUMA[] = {0.114f, 0.587f, 0.299f};
/* NPP's hue runs to 255 and is rounded down, so OpenCV's 35..85 is 49..120. The range is centred
 * on green, so it serves for BGR as for RGB. */
const Npp8u GREEN_LOW[] = {49, 20, 60}, GREEN_HIGH[] = {120, 255, 255};

const Npp8u *square_element(Shared w)
{
    return w->upload(std::vector<Npp8u>(SQUARE.width * SQUARE.height, 1));
}

bool compare(Shared w, Picture from, const Npp8u *limits, NppCmpOp relation, Picture to)
{
    return ok(nppiCompareC_8u_C3R_Ctx(AT(from), limits, AT(to), w->size, relation, w->context));
}

} // namespace

Pitched::Pitched(NppiSize size, int pixel_bytes)
    : memory(nullptr, cudaFree), row_bytes(size.width * pixel_bytes), rows(size.height)
{
    /* Spare rows keep a stencil that looks past the picture from ending the run. */
    constexpr int MARGIN = 8;
    size_t bytes;

    CHECK(cudaMallocPitch(&data, &bytes, row_bytes, size.height + 2 * MARGIN));
    memory.reset(data);
    data += MARGIN * bytes;
    pitch = int(bytes);
}

Workspace::Workspace(const NppTask &task)
    : size{task.input.width, task.input.height}, output_size{task.output.width, task.output.height},
      colour(task.input.pixel_bytes == 3), rgb(size, 3), blurred(size, 3), spare(size, 3),
      dx(size, 2), dy(size, 2), mask(size, 1), other_mask(size, 1)
{
    cudaDeviceProp device;

    CHECK(cudaGetDeviceProperties(&device, 0));
    context.hStream = bench_stream();
    context.nMultiProcessorCount = bench_multiprocessors();
    context.nMaxThreadsPerMultiProcessor = device.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = device.maxThreadsPerBlock;
    context.nSharedMemPerBlock = device.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = device.major;
    context.nCudaDevAttrComputeCapabilityMinor = device.minor;
    CHECK(cudaStreamGetFlags(context.hStream, &context.nStreamFlags));
}

/* NPP refuses a null buffer even where it asks for no bytes. */
Npp8u *Workspace::reserve(size_t bytes)
{
    reserved.push_back(device_memory(std::max<size_t>(bytes, 1)));
    return reserved.back().get();
}

const Npp8u *Workspace::table(int length, const std::function<double(int)> &curve)
{
    std::vector<Npp8u> levels(length);

    for (int i = 0; i < length; i++)
        levels[i] = Npp8u(std::lround(255 * std::min(std::max(curve(i), 0.0), 1.0)));
    return upload(levels);
}

NppStep gray(Shared w, Route route)
{
    return {WAY("ColorToGray",
                ok(nppiColorToGray_8u_C3C1R_Ctx(AT(FROM), AT(TO), w->size, LUMA, w->context)))};
}

NppStep above(Shared w, Npp8u value, Route route)
{
    return {WAY("CompareC", ok(nppiCompareC_8u_C1R_Ctx(AT(FROM), value, AT(TO), w->size,
                                                       NPP_CMP_GREATER, w->context)))};
}

NppStep gaussian_5(Shared w, bool colour, Route route)
{
    auto fixed = FOR_LAYOUT(nppiFilterGaussBorder);
    auto advanced = FOR_LAYOUT(nppiFilterGaussAdvancedBorder);
    auto rows = FOR_LAYOUT(nppiFilterRowBorder);
    auto columns = FOR_LAYOUT(nppiFilterColumnBorder);
    const Npp32f *real_taps = w->upload<Npp32f>({1 / 16.f, 4 / 16.f, 6 / 16.f, 4 / 16.f, 1 / 16.f});
    const Npp32s *whole_taps = w->upload<Npp32s>({1, 4, 6, 4, 1});

    return {
        WAY("FilterGaussBorder",
            ok(fixed(WHOLE(FROM), AT(TO), w->size, NPP_MASK_SIZE_5_X_5, BORDER, w->context))),
        WAY("FilterGaussAdvancedBorder",
            ok(advanced(WHOLE(FROM), AT(TO), w->size, 5, real_taps, BORDER, w->context))),
        WAY("FilterRowBorder, FilterColumnBorder",
            ok(rows(WHOLE(FROM), AT(w->spare), w->size, whole_taps, 5, 2, 16, BORDER,
                    w->context)) &&
                ok(columns(WHOLE(w->spare), AT(TO), w->size, whole_taps, 5, 2, 16, BORDER,
                           w->context))),
    };
}

NppStep sobel_to_dx(Shared w, Route route)
{
    return {
        WAY("GradientVectorSobelBorder",
            ok(nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
                WHOLE(FROM), nullptr, 0, nullptr, 0, AT_16(w->dx), nullptr, 0, w->size,
                NPP_MASK_SIZE_3_X_3, nppiNormL1, BORDER, w->context))),
        WAY("FilterSobelVertBorder, FilterSobelHorizBorder, Abs, Abs, Add",
            ok(nppiFilterSobelVertBorder_8u16s_C1R_Ctx(WHOLE(FROM), AT_16(w->dx), w->size,
                                                       NPP_MASK_SIZE_3_X_3, BORDER, w->context)) &&
                ok(nppiFilterSobelHorizBorder_8u16s_C1R_Ctx(
                    WHOLE(FROM), AT_16(w->dy), w->size, NPP_MASK_SIZE_3_X_3, BORDER, w->context)) &&
                ok(nppiAbs_16s_C1IR_Ctx(AT_16(w->dx), w->size, w->context)) &&
                ok(nppiAbs_16s_C1IR_Ctx(AT_16(w->dy), w->size, w->context)) &&
                ok(nppiAdd_16s_C1IRSfs_Ctx(AT_16(w->dy), AT_16(w->dx), w->size, 0, w->context))),
    };
}

NppStep erode_or_dilate_3(Shared w, bool colour, bool erodes, Route route)
{
    auto fixed = erodes ? FOR_LAYOUT(nppiErode3x3Border) : FOR_LAYOUT(nppiDilate3x3Border);
    auto general = erodes ? FOR_LAYOUT(nppiErodeBorder) : FOR_LAYOUT(nppiDilateBorder);
    const Npp8u *element = square_element(w);

    return {
        WAY(erodes ? "Erode3x3Border" : "Dilate3x3Border",
            ok(fixed(WHOLE(FROM), AT(TO), w->size, BORDER, w->context))),
        WAY(erodes ? "ErodeBorder" : "DilateBorder",
            ok(general(WHOLE(FROM), AT(TO), w->size, element, SQUARE, CENTRE, BORDER, w->context))),
    };
}

NppStep open_or_close_3(Shared w, bool colour, bool opens, Route route)
{
    auto erode = FOR_LAYOUT(nppiErode3x3Border);
    auto dilate = FOR_LAYOUT(nppiDilate3x3Border);
    auto both = opens ? FOR_LAYOUT(nppiMorphOpenBorder) : FOR_LAYOUT(nppiMorphCloseBorder);
    const Pitched *between = colour ? &w->spare : &w->dx;
    const Npp8u *element = square_element(w);
    int bytes = 0;

    (colour ? nppiMorphGetBufferSize_8u_C3R : nppiMorphGetBufferSize_8u_C1R)(w->size, &bytes);
    Npp8u *buffer = w->reserve(bytes);

    return {
        WAY(opens ? "Erode3x3Border, Dilate3x3Border" : "Dilate3x3Border, Erode3x3Border",
            ok((opens ? erode : dilate)(WHOLE(FROM), AT(*between), w->size, BORDER, w->context)) &&
                ok((opens ? dilate : erode)(WHOLE(*between), AT(TO), w->size, BORDER, w->context))),
        WAY(opens ? "MorphOpenBorder" : "MorphCloseBorder",
            bytes > 0 && ok(both(WHOLE(FROM), AT(TO), w->size, element, SQUARE, CENTRE, buffer,
                                 BORDER, w->context))),
    };
}

NppStep in_range_green(Shared w, Route route)
{
    return {
        WAY("CompareC, CompareC, And",
            compare(w, w->spare, GREEN_LOW, NPP_CMP_GREATER_EQ, w->mask) &&
                compare(w, w->spare, GREEN_HIGH, NPP_CMP_LESS_EQ, TO) &&
                ok(nppiAnd_8u_C1IR_Ctx(AT(w->mask), AT(TO), w->size, w->context))),
        /* What is too high becomes too low. */
        WAY("Threshold_GTVal, CompareC",
            ok(nppiThreshold_GTVal_8u_C3IR_Ctx(AT(w->spare), w->size, GREEN_HIGH, ZEROS,
                                               w->context)) &&
                compare(w, w->spare, GREEN_LOW, NPP_CMP_GREATER_EQ, TO)),
    };
}

NppStep resize(Shared w, bool colour, NppiInterpolationMode filter, Route route)
{
    auto plain = FOR_LAYOUT(nppiResize);
    auto square = FOR_LAYOUT(nppiResizeSqrPixel);
    auto warp = FOR_LAYOUT(nppiWarpAffine);
    NppiRect from = rect_of(w->size), to = rect_of(w->output_size);
    double x = double(to.width) / from.width, y = double(to.height) / from.height;
    const double centres[2][3] = {{x, 0, (x - 1) / 2}, {0, y, (y - 1) / 2}};

    NppStep ways = {
        WAY("Resize",
            ok(plain(AT(FROM), w->size, from, AT(TO), w->output_size, to, filter, w->context))),
        WAY("ResizeSqrPixel", ok(square(FROM.data, w->size, FROM.pitch, from, AT(TO), to, x, y, 0,
                                        0, filter, w->context))),
    };
    if (filter == NPPI_INTER_LINEAR)
        ways.push_back(WAY("WarpAffine", ok(warp(FROM.data, w->size, FROM.pitch, from, AT(TO), to,
                                                 centres, filter, w->context))));
    /* At one half, linear is the mean of four pixels. */
    if (filter == NPPI_INTER_LINEAR && x == 0.5 && y == 0.5)
        ways.push_back(
            WAY("Resize (super)", ok(plain(AT(FROM), w->size, from, AT(TO), w->output_size, to,
                                           NPPI_INTER_SUPER, w->context))));
    return ways;
}
