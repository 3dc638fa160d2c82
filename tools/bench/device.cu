#include <algorithm>
#include <chrono>
#include <cmath>
#include <cuda_profiler_api.h>
#include <random>
#include <vector>

#include "device.h"
#include "runtime.cuh"
#include "stopwatch.h"

namespace
{

constexpr size_t L2_MULTIPLE = 4;
constexpr int MAX_SETS = 64;
/* Spreads the cost of launching a graph. On a few multiprocessors one frame a set does that. */
constexpr int MIN_FRAMES_IN_GRAPH = 32;
constexpr int SAMPLING_MSEC = 80;
constexpr int COPY_THREADS = 256;

int confined_to; /* multiprocessors, or 0 */

struct Replay {
    cudaGraphExec_t graph;
    cudaEvent_t start, stop;
};

struct Work {
    Enqueue *enqueue;
    void *context;
    int n_sets;
};

struct Copies {
    size_t n_words;
    std::vector<Memory> from, to;
};

double replay_usec(void *context)
{
    const Replay *replay = static_cast<Replay *>(context);
    float msec;

    CHECK(cudaEventRecord(replay->start, bench_stream()));
    CHECK(cudaGraphLaunch(replay->graph, bench_stream()));
    CHECK(cudaEventRecord(replay->stop, bench_stream()));
    CHECK(cudaEventSynchronize(replay->stop));
    CHECK(cudaEventElapsedTime(&msec, replay->start, replay->stop));
    return msec * 1000.0;
}

/* Waits for the whole device, so work that went to another stream counts too. */
double stream_usec(void *context)
{
    const Work *work = static_cast<Work *>(context);
    auto start = std::chrono::steady_clock::now();

    for (int set = 0; set < work->n_sets; set++)
        if (!work->enqueue(work->context, set, bench_stream()))
            errx(EXIT_FAILURE, "work that could be queued once cannot be queued again");
    CHECK(cudaDeviceSynchronize());

    std::chrono::duration<double, std::micro> usec = std::chrono::steady_clock::now() - start;
    return usec.count() / work->n_sets;
}

/* Null where the work fails or cannot be captured. */
cudaGraph_t capture(Enqueue *enqueue, void *context, int n_sets, int n_frames)
{
    cudaGraph_t graph = nullptr;
    size_t n_nodes = 0;
    bool enqueued = true;

    CHECK(cudaStreamBeginCapture(bench_stream(), cudaStreamCaptureModeRelaxed));
    for (int frame = 0; enqueued && frame < n_frames; frame++)
        enqueued = enqueue(context, frame % n_sets, bench_stream());
    if (cudaStreamEndCapture(bench_stream(), &graph) != cudaSuccess) {
        cudaGetLastError();
        return nullptr;
    }

    /* Work that went to another stream would take no time here. */
    CHECK(cudaGraphGetNodes(graph, nullptr, &n_nodes));
    if (enqueued && n_nodes >= size_t(n_frames))
        return graph;
    CHECK(cudaGraphDestroy(graph));
    return nullptr;
}

template <int WORDS_PER_THREAD>
__global__ void copy_words(const uint4 *__restrict__ from, uint4 *__restrict__ to, size_t n_words)
{
    size_t first = size_t(blockIdx.x) * COPY_THREADS * WORDS_PER_THREAD + threadIdx.x;
    uint4 words[WORDS_PER_THREAD];

    for (int i = 0; i < WORDS_PER_THREAD; i++)
        if (first + i * COPY_THREADS < n_words)
            words[i] = from[first + i * COPY_THREADS];
    for (int i = 0; i < WORDS_PER_THREAD; i++)
        if (first + i * COPY_THREADS < n_words)
            to[first + i * COPY_THREADS] = words[i];
}

template <int WORDS_PER_THREAD>
bool copy_by_kernel(void *context, int set, cudaStream_t stream)
{
    const Copies *copies = static_cast<Copies *>(context);
    size_t n_blocks = (copies->n_words - 1) / (COPY_THREADS * WORDS_PER_THREAD) + 1;

    copy_words<WORDS_PER_THREAD><<<unsigned(n_blocks), COPY_THREADS, 0, stream>>>(
        reinterpret_cast<uint4 *>(copies->from[set].get()),
        reinterpret_cast<uint4 *>(copies->to[set].get()), copies->n_words);
    CHECK(cudaGetLastError());
    return true;
}

bool copy_by_memcpy(void *context, int set, cudaStream_t stream)
{
    const Copies *copies = static_cast<Copies *>(context);

    CHECK(cudaMemcpyAsync(copies->to[set].get(), copies->from[set].get(),
                          copies->n_words * sizeof(uint4), cudaMemcpyDeviceToDevice, stream));
    return true;
}

} // namespace

cudaStream_t bench_stream()
{
    static cudaStream_t stream;

    if (!stream)
        CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

void device_confine(int n_multiprocessors)
{
    confined_to = n_multiprocessors;
}

int bench_multiprocessors()
{
    int all;

    CHECK(cudaDeviceGetAttribute(&all, cudaDevAttrMultiProcessorCount, 0));
    return confined_to ? confined_to : all;
}

int device_sets_needed(size_t bytes)
{
    int l2_bytes;

    CHECK(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
    return std::min(int(L2_MULTIPLE * l2_bytes / bytes) + 2, MAX_SETS);
}

void device_profile(Enqueue *enqueue, void *context)
{
    if (confined_to)
        return;

    CHECK(cudaProfilerStart());
    bool works = enqueue(context, 0, bench_stream());
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaProfilerStop());
    if (!works)
        errx(EXIT_FAILURE, "work that was timed cannot be profiled");
}

DeviceTime device_time(Enqueue *enqueue, void *context, int n_sets, bool on_stream)
{
    int n_frames = confined_to ? n_sets : (MIN_FRAMES_IN_GRAPH + n_sets - 1) / n_sets * n_sets;
    Replay replay;

    /* Uploads must be complete, and what happens on first use must happen outside the capture. */
    CHECK(cudaDeviceSynchronize());
    bool works = true;
    for (int set = 0; works && set < n_sets; set++)
        works = enqueue(context, set, bench_stream());
    CHECK(cudaDeviceSynchronize());
    if (!works)
        return {INFINITY, false, false};

    cudaGraph_t graph = on_stream ? nullptr : capture(enqueue, context, n_sets, n_frames);
    if (!graph) {
        Work work = {enqueue, context, n_sets};

        return {median_of(stream_usec, &work, SAMPLING_MSEC), true, true};
    }

    CHECK(cudaGraphInstantiateWithFlags(&replay.graph, graph, 0));
    CHECK(cudaEventCreate(&replay.start));
    CHECK(cudaEventCreate(&replay.stop));
    double usec = median_of(replay_usec, &replay, SAMPLING_MSEC) / n_frames;

    CHECK(cudaEventDestroy(replay.start));
    CHECK(cudaEventDestroy(replay.stop));
    CHECK(cudaGraphExecDestroy(replay.graph));
    CHECK(cudaGraphDestroy(graph));
    return {usec, true, false};
}

double device_time_copy(size_t bytes, int n_sets)
{
    Copies copies = {bytes / 2 / sizeof(uint4), {}, {}};
    size_t size = copies.n_words * sizeof(uint4);
    std::vector<uint64_t> noise(size / sizeof(uint64_t));

    std::generate(noise.begin(), noise.end(), std::mt19937_64());
    for (int set = 0; set < n_sets; set++) {
        copies.from.push_back(device_memory(size));
        copies.to.push_back(device_memory(size));
        CHECK(cudaMemcpy(copies.from[set].get(), noise.data(), size, cudaMemcpyHostToDevice));
    }
    return std::min({device_time(copy_by_kernel<1>, &copies, n_sets, false).usec,
                     device_time(copy_by_kernel<4>, &copies, n_sets, false).usec,
                     device_time(copy_by_memcpy, &copies, n_sets, false).usec});
}
