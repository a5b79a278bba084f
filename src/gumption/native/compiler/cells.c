/* Cells to Python's values and back, for the common types. core/codec.py has the full rules. */
#include "cells.h"

#define LARGEST_INT 9007199254740992LL

/* A handle is kept for each row, because making one costs about as much as a small function's whole call. */
PyObject *handle_at(const HandleCache *cache, int64_t row) {
    double id = cache->data->cells[ID_COLUMN * cache->data->width + row];
    for (Py_ssize_t size = PyList_Size(cache->handles); size <= row; size++)
        if (PyList_Append(cache->handles, &_Py_NoneStruct) < 0) return NULL;
    PyObject *kept = PyList_GetItem(cache->handles, row);
    if (kept == &_Py_NoneStruct || ((Handle *)kept)->id != id) {
        if (!(kept = PyType_GenericAlloc(cache->handle_class, 0))) return NULL;
        ((Handle *)kept)->id = id, ((Handle *)kept)->row = row;
        PyList_SetItem(cache->handles, row, kept);
    }
    Py_IncRef(kept);
    return kept;
}

/* The table and the row where an entity is or was. NULL if the directory does not have it yet. */
static const HandleCache *locate(const HandleCaches *world, double id, int64_t *row) {
    int64_t slot = id > 0 && id <= LARGEST_INT ? (int64_t)id & (SLOTS - 1) : 0;
    if (slot >= world->places->width) return NULL;
    int64_t number = world->places->cells[slot];
    if (number < 0 || number >= world->count) return NULL;
    *row = world->places->cells[world->places->width + slot];
    const HandleCache *cache = (HandleCache *)(uintptr_t)world->caches[number];
    return *row < cache->data->width ? cache : NULL;
}

static PyObject *decode_entity(const HandleCaches *world, double id) {
    if (id == 0) return new_none();
    int64_t row;
    const HandleCache *cache = locate(world, id, &row);
    return !cache ? NULL : cache->data->cells[row] == id ? handle_at(cache, row) : new_none();
}

/* Through `tuple.__new__`, since what a new tuple must hold differs between versions of Python. */
static PyObject *decode_vector(const Codec *codec, const double *cells, int64_t stride) {
    double parts[MOST_ENCODED]; /* Allocating may run a finaliser, which may spawn and so move the table. */
    for (int64_t i = 0; i < codec->width; i++) parts[i] = cells[i * stride];
    PyObject *plain = PyTuple_New(codec->width);
    for (int64_t i = 0; plain && i < codec->width; i++) {
        PyObject *part = PyFloat_FromDouble(parts[i]);
        if (!part) return Py_DecRef(plain), NULL;
        PyTuple_SetItem(plain, i, part);
    }
    PyObject *(*new_tuple)(PyObject *, PyObject *, PyObject *) = PyType_GetSlot(&PyTuple_Type, Py_tp_new);
    PyObject *arguments = plain ? PyTuple_Pack(1, plain) : NULL;
    PyObject *vector = arguments ? new_tuple(codec->helper, arguments, NULL) : NULL;
    Py_DecRef(arguments);
    Py_DecRef(plain);
    return vector;
}

static PyObject *decode_text(PyObject *texts, double cell) {
    PyObject *key = PyFloat_FromDouble(cell);
    PyObject *text = key ? PyDict_GetItemWithError(texts, key) : NULL;
    Py_IncRef(text);
    Py_DecRef(key);
    return text;
}

PyObject *decode(const Codec *codec, const double *cells, int64_t stride) {
    switch (codec->form) {
    case AS_FLOAT: return PyFloat_FromDouble(*cells);
    case AS_INT: return *cells >= -LARGEST_INT && *cells <= LARGEST_INT ? PyLong_FromLongLong((int64_t)*cells) : NULL;
    case AS_BOOL: return PyBool_FromLong(*cells != 0);
    case AS_VECTOR: return decode_vector(codec, cells, stride);
    case AS_TEXT: return decode_text(codec->helper, *cells);
    case AS_ENTITY: return decode_entity(codec->world, *cells);
    case AS_NONE: return new_none();
    default: return NULL;
    }
}

static int encode_whole(PyObject *value, double *cell) {
    int overflow;
    long long whole = PyLong_AsLongLongAndOverflow(value, &overflow);
    *cell = (double)whole;
    return !overflow && whole >= -LARGEST_INT && whole <= LARGEST_INT;
}

static int encode_number(PyObject *value, double *cell) {
    if (value->type == &PyLong_Type) return encode_whole(value, cell);
    if (value->type != &PyFloat_Type && !PyType_IsSubtype(value->type, &PyFloat_Type)) return 0;
    *cell = PyFloat_AsDouble(value);
    return 1;
}

static int encode_bool(PyObject *value, double *cell) {
    *cell = value == &_Py_TrueStruct;
    return value == &_Py_TrueStruct || value == &_Py_FalseStruct;
}

static int encode_vector(const Codec *codec, PyObject *value, double *cells) {
    if ((value->type != &PyTuple_Type && value->type != codec->helper) || PyTuple_Size(value) != codec->width) return 0;
    for (int64_t i = 0; i < codec->width; i++)
        if (!encode_number(PyTuple_GetItem(value, i), cells + i)) return 0;
    return 1;
}

static int encode_entity(const HandleCaches *world, PyObject *value, double *cell) {
    *cell = 0;
    if (value == &_Py_NoneStruct) return 1;
    if (!PyType_IsSubtype(value->type, handle_type)) return 0;
    int64_t row;
    const HandleCache *cache = locate(world, *cell = ((Handle *)value)->id, &row);
    return cache && cache->handle_class == value->type && cache->data->cells[row] == *cell;
}

static int encode_status(PyObject *status_class, PyObject *value, double *cell) {
    if (value->type == status_class) return encode_whole(value, cell);
    if (value != &_Py_NoneStruct) return encode_bool(value, cell);
    *cell = 1;
    return 1;
}

int encode(const Codec *codec, PyObject *value, double *cells) {
    switch (codec->form) {
    case AS_FLOAT: return encode_number(value, cells);
    case AS_INT: return value->type == &PyLong_Type && encode_whole(value, cells);
    case AS_BOOL: return encode_bool(value, cells);
    case AS_VECTOR: return encode_vector(codec, value, cells);
    case AS_ENTITY: return encode_entity(codec->world, value, cells);
    case AS_STATUS: return encode_status(codec->helper, value, cells);
    default: return 0;
    }
}
