/* Scratch memory: a stack of blocks for each call from Python to a kernel, and for each worker thread.

   Blocks never move, so an address is good until it is released. Stacks are kept for later calls, and a block
   that none of many calls has needed is freed. */
#include "runtime.h"

enum { FIRST_BLOCK = 1 << 18, CALLS_BEFORE_FREEING = 4096, CACHE_LINE = 64 };

typedef struct Block {
    struct Block *below, *above;
    uintptr_t start, end;
} Block;

struct Scratch {
    uintptr_t top;
    Block *block, *highest_used;
    Scratch *next;     /* The enclosing call's while it is in use, and otherwise the next spare one. */
    PyObject *retired; /* What Python has replaced in structs that the running kernels may still hold. */
    int calls;
};

static _Thread_local Scratch *current;
static Scratch *spare; /* The GIL guards it. */

static Block *new_block(Block *below, size_t size) {
    Block *block = malloc(sizeof(Block) + size);
    if (block) *block = (Block){below, NULL, (uintptr_t)(block + 1), (uintptr_t)(block + 1) + size};
    return block;
}

static void free_above(Block *block) {
    for (Block *above = block->above, *next; above; above = next) next = above->above, free(above);
    block->above = NULL;
}

static Scratch *new_scratch(void) {
    Scratch *scratch = calloc(1, sizeof(Scratch));
    Block *block = scratch ? new_block(NULL, FIRST_BLOCK) : NULL;
    if (!block) return free(scratch), NULL;
    scratch->block = scratch->highest_used = block, scratch->top = block->start;
    return scratch;
}

int start_worker_scratch(void) { return (current = new_scratch()) != NULL; }

Scratch *enter_scratch(void) {
    Scratch *scratch = spare ? spare : new_scratch();
    if (!scratch) return (void *)PyErr_NoMemory();
    spare = scratch->next, scratch->next = current;
    return current = scratch;
}

void leave_scratch(Scratch *scratch) {
    while (scratch->block->below) scratch->block = scratch->block->below;
    scratch->top = scratch->block->start;
    if (++scratch->calls == CALLS_BEFORE_FREEING) {
        free_above(scratch->highest_used);
        scratch->highest_used = scratch->block, scratch->calls = 0;
    }
    PyObject *retired = scratch->retired;
    current = scratch->next, scratch->next = spare, scratch->retired = NULL, spare = scratch;
    if (retired) Py_DecRef(retired);
}

static int64_t allocate_above(Scratch *scratch, uintptr_t size) {
    Block *block = scratch->block, *above = block->above;
    if (!above || above->end - above->start < size + CACHE_LINE) {
        uintptr_t doubled = 2 * (block->end - block->start);
        free_above(block);
        scratch->highest_used = block;
        if (!(above = block->above = new_block(block, (doubled > size ? doubled : size) + CACHE_LINE))) return 0;
    }
    if (scratch->highest_used == block) scratch->highest_used = above;
    scratch->block = above, scratch->top = above->start;
    return gumption_allocate(size);
}

/* Gives 0 if it does not fit in memory. */
int64_t gumption_allocate(int64_t size) {
    Scratch *scratch = current;
    if (size < 0 || size > INTPTR_MAX / 2) return 0;
    uintptr_t alignment = size >= 4 * CACHE_LINE ? CACHE_LINE : 8;
    uintptr_t address = (scratch->top + alignment - 1) & -alignment;
    if ((uint64_t)address + size > scratch->block->end) return allocate_above(scratch, size);
    scratch->top = address + size;
    return address;
}

int64_t gumption_mark(void) { return current->top; }

int64_t gumption_release(int64_t marked) {
    Scratch *scratch = current;
    while ((uintptr_t)marked < scratch->block->start || (uintptr_t)marked > scratch->block->end)
        scratch->block = scratch->block->below;
    scratch->top = marked;
    return 0;
}

/* Keep an object until the outermost kernel on this thread has returned. */
PyObject *retire(PyObject *module, PyObject *replaced) {
    Scratch *scratch = current;
    if (!scratch) return new_none();
    while (scratch->next) scratch = scratch->next;
    if (!scratch->retired && !(scratch->retired = PyList_New(0))) return NULL;
    return PyList_Append(scratch->retired, replaced) < 0 ? NULL : new_none();
}
