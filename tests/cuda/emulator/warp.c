/* Runs a kernel one warp at a time, as far as its next barrier. The lanes are coroutines that take
 * turns from one meeting to the next. They switch by the compiler's own long jump, since the C
 * library's costs a system call or objects to a change of stack. */
#include <signal.h>
#include <ucontext.h>

#include "emulator.h"

#define N_LANES 32
#define MAX_WARPS 32
#define STACK_BYTES (256 << 10)

typedef void *Continuation[5];

typedef struct Offer {
    unsigned mask; /* 0 unless the lane waits for a meeting */
    int line;
    uint64_t value;
} Offer;

typedef struct Lane {
    Thread thread;
    Continuation next;
    bool finished, at_barrier;
    Offer offer;
} Lane;

/* Under the emulator's lock. */
static struct {
    Lane pool[MAX_WARPS][N_LANES];
    int n_created;
    Lane *lanes, *running;
    Continuation host;
    Meeting meeting; /* of all the groups that went on in this turn */
    const KernelExport *kernel;
    void **arguments;
} warp;

__attribute__((noinline)) static void jump(Continuation to)
{
    __builtin_longjmp(to, 1);
}

static void save_and_jump(Continuation from, Continuation to)
{
    if (!__builtin_setjmp(from))
        jump(to);
}

/* A compiler that sees the callee concludes that most registers and all memory survive the call. */
static void (*const volatile transfer)(Continuation from, Continuation to) = save_and_jump;

static void lane_main(void)
{
    Lane *lane = warp.running;

    for (;;) {
        transfer(lane->next, warp.host);
        warp.kernel->run(warp.arguments);
        lane->finished = true;
    }
}

static void lane_create(Lane *lane)
{
    static ucontext_t context;

    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = allocate_or_die(STACK_BYTES), .ss_size = STACK_BYTES};
    makecontext(&context, lane_main, 0);
    warp.running = lane;
    if (!__builtin_setjmp(warp.host))
        setcontext(&context);
}

static const Meeting *meet(unsigned mask, unsigned needed, unsigned long long value, int line)
{
    Lane *lane = warp.running;

    REQUIRE(mask >> lane->thread.lane & 1, "lane %d is not in its own mask, in line %d",
            lane->thread.lane, line);
    lane->offer = (Offer){mask, line, value};
    transfer(lane->next, warp.host);

    unsigned missing = needed & ~(warp.meeting.present & mask);
    REQUIRE(!missing, "lane %d does not take part in the shuffle of line %d",
            __builtin_ctz(missing), line);
    return &warp.meeting;
}

static bool all_have_come(const Offer *offer)
{
    for (int i = 0; i < N_LANES; i++) {
        const Lane *lane = &warp.lanes[i];

        if (offer->mask >> i & 1 && !lane->finished &&
            (lane->offer.mask != offer->mask || lane->offer.line != offer->line))
            return false;
    }
    return true;
}

/* Lets each group of lanes go on that is complete. Returns whether there was one. */
static bool hold_meetings(void)
{
    const Offer *stuck = NULL;

    warp.meeting.present = 0;
    for (Lane *lane = warp.lanes; lane < warp.lanes + N_LANES; lane++) {
        unsigned mask = lane->offer.mask;

        if (mask && !all_have_come(&lane->offer)) {
            stuck = &lane->offer;
            continue;
        }
        for (int i = 0; mask && i < N_LANES; i++) {
            if (!(mask >> i & 1) || warp.lanes[i].finished)
                continue;
            warp.meeting.present |= 1U << i;
            warp.meeting.values[i] = warp.lanes[i].offer.value;
            warp.lanes[i].offer.mask = 0;
        }
    }
    REQUIRE(!stuck || warp.meeting.present, "not all lanes of the mask %#x come to line %d",
            stuck->mask, stuck->line);
    return warp.meeting.present != 0;
}

static void barrier(void)
{
    warp.running->at_barrier = true;
    transfer(warp.running->next, warp.host);
}

static void check_load(const void *address, unsigned size)
{
    REQUIRE(((uintptr_t)address & (size - 1)) == 0, "a kernel's load of %u bytes is misaligned",
            size);
    REQUIRE(is_device_memory(address, size) || is_mapped_memory(address, size),
            "a kernel's load is out of bounds");
}

static void start_warp(int slot, Thread thread, unsigned first)
{
    Dim3 size = thread.block_size;

    for (int i = 0; slot == warp.n_created && i < N_LANES; i++)
        lane_create(&warp.pool[slot][i]);
    warp.n_created = MAX(warp.n_created, slot + 1);

    for (unsigned i = 0, n = first; i < N_LANES; i++, n++) {
        thread.index = (Dim3){n % size.x, n / size.x % size.y, n / size.x / size.y};
        thread.lane = (int)i;
        warp.pool[slot][i].thread = thread;
        warp.pool[slot][i].finished = n >= size.x * size.y * size.z;
    }
}

/* Returns whether it stopped at a barrier. */
static bool run_warp(int slot)
{
    bool waits = false;

    warp.lanes = warp.pool[slot];
    for (int i = 0; i < N_LANES; i++)
        warp.lanes[i].at_barrier = false;

    do {
        for (Lane *lane = warp.lanes; lane < warp.lanes + N_LANES; lane++) {
            if (lane->finished || lane->at_barrier || lane->offer.mask)
                continue;
            warp.running = lane;
            *warp.kernel->running = &lane->thread;
            transfer(warp.host, lane->next);
            waits |= lane->at_barrier;
        }
    } while (hold_meetings());
    return waits;
}

/* Only a warp that waits keeps its stacks from the next. */
static void run_block(Thread thread)
{
    Dim3 size = thread.block_size;
    int n_waiting = 0;

    for (unsigned end = ROUND_UP(size.x * size.y * size.z, N_LANES); end > 0; end -= N_LANES) {
        start_warp(n_waiting, thread, end - N_LANES);
        n_waiting += run_warp(n_waiting);
    }

    for (bool waits = n_waiting > 0; waits;) {
        waits = false;
        for (int slot = 0; slot < n_waiting; slot++)
            waits |= run_warp(slot);
    }
}

static void report_fault(int signal)
{
    violation(signal == SIGSEGV ? "a kernel's access is out of bounds"
                                : "a kernel's access is misaligned, or beyond a local array");
}

void run_grid(const KernelExport *kernel, Dim3 grid, Dim3 block, void **arguments)
{
    /* The checks that nvrtc.c compiles in trap with one of the last two. */
    static const int signals[] = {SIGSEGV, SIGILL, SIGTRAP};
    struct sigaction report = {.sa_handler = report_fault}, saved[ELEMENTSOF(signals)];
    Thread thread = {.block_size = block,
                     .grid_size = grid,
                     .meet = meet,
                     .barrier = barrier,
                     .check_load = check_load};

    warp.kernel = kernel;
    warp.arguments = arguments;

    for (size_t i = 0; i < ELEMENTSOF(signals); i++)
        sigaction(signals[i], &report, &saved[i]);

    /* Backwards, so that a block that stores past its own part spoils a finished one. */
    for (unsigned n = grid.x * grid.y; n-- > 0;) {
        thread.block_index = (Dim3){n % grid.x, n / grid.x, 0};
        run_block(thread);
    }

    for (size_t i = 0; i < ELEMENTSOF(signals); i++)
        sigaction(signals[i], &saved[i], NULL);
}
