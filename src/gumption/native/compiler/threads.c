/* The process's worker threads. They run only kernels, and never take the GIL.

   A tick hands out work dozens of times, and waking a sleeping thread can take longer than the work. So a worker
   that has finished first watches for more, and only then sleeps. Slices are claimed from a counter, so the caller
   does whatever no worker has begun, and a worker that is late or absent costs only speed. */
#include <stdatomic.h>

#include "runtime.h"

#ifdef _WIN32
__declspec(dllimport) int SwitchToThread(void);
#define let_others_run SwitchToThread
#elif defined(__wasm__)
#define let_others_run() /* No worker is ever started there. */
#else
#include <sched.h>
#define let_others_run sched_yield
#endif

enum { MOST_WORKERS = 255, WATCHES = 1 << 14, WATCHES_A_TURN = 256 };

typedef struct {
    void *alarm; /* A lock, which is held except to wake the worker. */
    atomic_int asleep;
} Worker;

static Worker workers[MOST_WORKERS];
static int worker_count;
static atomic_flag in_use;
static double least_nanoseconds = 10000; /* The least work that is worth a slice. */

/* The present job. It is written only while no slice is unclaimed or running. */
static struct {
    Entry entry;
    int64_t slices, count, words, slots[MOST_SLOTS], exception;
    atomic_int failure;
} job;
static _Alignas(64) atomic_llong unclaimed;
static _Alignas(64) atomic_llong unfinished;
static atomic_llong slices_shared;

static void pause_for(int turn) {
    if (turn % WATCHES_A_TURN == WATCHES_A_TURN - 1) let_others_run();
#if defined(__x86_64__)
    __asm__ volatile("pause");
#elif defined(__aarch64__)
    __asm__ volatile("yield");
#endif
}

static void run_slice(int64_t slice) {
    int64_t slots[MOST_SLOTS];
    memcpy(slots, job.slots, job.words * sizeof(int64_t));
    slots[0] = job.count * slice / job.slices, slots[1] = job.count * (slice + 1) / job.slices;
    int none = 0, failure = job.entry(slots);
    if (failure && atomic_compare_exchange_strong(&job.failure, &none, failure)) job.exception = slots[0];
    unfinished--;
}

static int run_unclaimed(void) {
    long long left = unclaimed;
    if (left <= 0 || !atomic_compare_exchange_strong(&unclaimed, &left, left - 1)) return 0;
    run_slice(left); /* The caller always takes slice 0, so that each thread tends to keep its rows in its cache. */
    return 1;
}

static void serve(void *argument) {
    Worker *worker = argument;
    if (!start_worker_scratch()) return;
    for (;;) {
        for (int turn = 0; turn < WATCHES; turn++) {
            if (run_unclaimed()) turn = 0;
            pause_for(turn);
        }
        worker->asleep = 1;
        PyThread_acquire_lock(worker->alarm, 1);
    }
}

static void wake(int64_t wanted) {
    for (; worker_count < wanted && worker_count < MOST_WORKERS; worker_count++) {
        Worker *worker = &workers[worker_count];
        worker->asleep = 0;
        if (!(worker->alarm = PyThread_allocate_lock())) break;
        PyThread_acquire_lock(worker->alarm, 1);
        if (PyThread_start_new_thread(serve, worker) == (unsigned long)-1) break;
    }
    for (int i = 0; i < worker_count && i < wanted; i++)
        if (workers[i].asleep && atomic_exchange(&workers[i].asleep, 0)) PyThread_release_lock(workers[i].alarm);
}

/* The slots are the entry point, the count of slices, the count of its slots, and those: 0, the count, and the rest. */
int32_t gumption_share(int64_t *slots) {
    Entry entry = (Entry)(uintptr_t)slots[0];
    int64_t slices = slots[1];
    if (slices < 2 || atomic_flag_test_and_set(&in_use)) {
        int32_t failure = entry(slots + 3);
        slots[0] = slots[3];
        return failure;
    }
    job.entry = entry, job.slices = slices, job.words = slots[2], job.count = slots[4], job.failure = 0;
    memcpy(job.slots, slots + 3, job.words * sizeof(int64_t));
    unfinished = slices, unclaimed = slices - 1, slices_shared += slices;
    wake(slices - 1);
    run_slice(0);
    for (int turn = 0; unfinished; turn++)
        if (!run_unclaimed()) pause_for(turn);
    int32_t failure = job.failure;
    slots[0] = job.exception;
    atomic_flag_clear(&in_use);
    return failure;
}

int32_t gumption_slice_count(int64_t *slots) {
    double each;
    memcpy(&each, slots + 2, sizeof each);
    double worth = slots[1] * each / least_nanoseconds;
    int64_t most = slots[0] < slots[1] ? slots[0] : slots[1];
    slots[0] = !(worth >= 2) || most < 2 ? 1 : worth < most ? (int64_t)worth : most;
    return 0;
}

/* Threads do not survive a fork, so a child process starts its own. */
PyObject *forget_workers(PyObject *module, PyObject *nothing) {
    worker_count = 0, unclaimed = 0;
    atomic_flag_clear(&in_use);
    return new_none();
}

/* Gives the earlier value. */
PyObject *set_least_shared(PyObject *module, PyObject *nanoseconds) {
    double earlier = least_nanoseconds, given = PyFloat_AsDouble(nanoseconds);
    if (PyErr_Occurred()) return NULL;
    least_nanoseconds = given;
    return PyFloat_FromDouble(earlier);
}

PyObject *shared_slices(PyObject *module, PyObject *nothing) { return PyLong_FromLongLong(slices_shared); }
