/* A table's cells as Python's values. The structs mirror those of core/handle_cache.py, which keeps alive all
that they point to. Only common cases are converted here: Python converts the rest, and words every error. */
#pragma once
#include "runtime.h"

enum { ID_COLUMN = 0, SLOTS = 1 << 24, MOST_ENCODED = 3 };

typedef struct {
    IN_WORD double *cells;
    int64_t height, width;
} Matrix;

typedef struct {
    IN_WORD const Matrix *data;
    IN_WORD PyObject *handles, *handle_class;
} HandleCache;

typedef struct {
    IN_WORD const struct {
        IN_WORD int32_t *cells;
        int64_t height, width;
    } *places;
    IN_WORD const uint64_t *caches; /* The address of each HandleCache. */
    int64_t count;
} HandleCaches;

/* `Form` in core/handle_cache.py. */
enum { AS_OTHER, AS_FLOAT, AS_INT, AS_BOOL, AS_VECTOR, AS_TEXT, AS_ENTITY, AS_NONE, AS_STATUS, AS_RUNNING, AS_LISTED };

/* `helper` is the class of a vector or a status, or the texts by their cells. */
typedef struct {
    int64_t form, width;
    IN_WORD PyObject *helper;
    IN_WORD const HandleCaches *world;
} Codec;

typedef struct {
    PyObject head;
    double id;
    long long row;
} Handle;

extern PyObject *handle_type;

/* These give a new reference. `decode` gives NULL without an exception for what it leaves to Python. */
PyObject *handle_at(const HandleCache *cache, int64_t row);
PyObject *decode(const Codec *codec, const double *cells, int64_t stride);

/* Whether it has written the value's cells, which are at most MOST_ENCODED. It never raises. */
int encode(const Codec *codec, PyObject *value, double *cells);
