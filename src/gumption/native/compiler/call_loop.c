/* Calls one of the game's functions for each agent of a batch. core/call_loop.py describes the loop. */
#include "cells.h"

enum { MOST_LISTED = 6, RUNNING = 2 };

typedef struct {
    int64_t first; /* Its first row in the cells. */
    Codec codec;
} Argument;

/* `owner` keeps the others alive. The last of the arguments are passed by the names in `keywords`. */
typedef struct {
    IN_WORD PyObject *owner, *function, *keywords, *convert, *listed;
    IN_WORD const HandleCache *agents;
    Codec result;
    int64_t positional, count;
    Argument arguments[];
} Loop;

static PyObject *decode_in_python(const Loop *loop, int64_t number, const Matrix *given, int64_t position) {
    const Argument *argument = &loop->arguments[number];
    PyObject *cells = PyList_New(argument->codec.width);
    for (int64_t i = 0; cells && i < argument->codec.width; i++) {
        PyObject *cell = PyFloat_FromDouble(given->cells[(argument->first + i) * given->width + position]);
        if (!cell) return Py_DecRef(cells), NULL;
        PyList_SetItem(cells, i, cell);
    }
    return cells ? PyObject_CallMethod(loop->owner, "decode", "LLN", (long long)number, (long long)position, cells) : NULL;
}

/* The agent and its arguments. Gives how many it has made, which is fewer than all after an exception. */
static int64_t make_values(const Loop *loop, int64_t row, const Matrix *given, int64_t position, PyObject **values) {
    if (!(values[0] = handle_at(loop->agents, row))) return 0;
    for (int64_t i = 0; i < loop->count; i++) {
        const Argument *argument = &loop->arguments[i];
        PyObject *value = decode(&argument->codec, given->cells + argument->first * given->width + position, given->width);
        if (!value && (PyErr_Occurred() || !(value = decode_in_python(loop, i, given, position)))) return 1 + i;
        values[1 + i] = value;
    }
    return 1 + loop->count;
}

/* `values` ends with NULL. Python 3.11's stable ABI has no vectorcall, but the first form here makes no tuple. */
static PyObject *call(const Loop *loop, PyObject **values) {
    if (loop->positional == loop->count && loop->count < MOST_LISTED)
        return PyObject_CallFunctionObjArgs(loop->function, values[0], values[1], values[2], values[3], values[4],
                                            values[5], NULL);
    PyObject *positional = PyTuple_New(1 + loop->positional), *named = positional ? PyDict_New() : NULL;
    int failed = !named;
    for (int64_t i = 0; !failed && i <= loop->positional; i++) Py_IncRef(values[i]), PyTuple_SetItem(positional, i, values[i]);
    for (int64_t i = loop->positional; !failed && i < loop->count; i++)
        failed = PyDict_SetItem(named, PyTuple_GetItem(loop->keywords, i - loop->positional), values[1 + i]) < 0;
    PyObject *result = failed ? NULL : PyObject_Call(loop->function, positional, named);
    Py_DecRef(positional);
    Py_DecRef(named);
    return result;
}

/* `convert` gives a status as a float, and a value as a sequence of floats. */
static int store_through_python(const Loop *loop, PyObject *result, double *out, const Matrix *results) {
    PyObject *converted = PyObject_CallFunctionObjArgs(loop->convert, result, NULL);
    if (!converted) return -1;
    if (loop->result.form == AS_LISTED) PyList_Append(loop->listed, converted);
    else if (loop->result.form == AS_STATUS) *out = PyFloat_AsDouble(converted);
    else
        for (int64_t i = 0; i < results->height && !PyErr_Occurred(); i++) {
            PyObject *cell = PySequence_GetItem(converted, i);
            if (cell) out[i * results->width] = PyFloat_AsDouble(cell);
            Py_DecRef(cell);
        }
    Py_DecRef(converted);
    return PyErr_Occurred() ? -1 : 0;
}

static void clear(const Matrix *results, int64_t position) {
    for (int64_t i = 0; i < results->height; i++) results->cells[i * results->width + position] = 0;
}

/* A status takes one cell. A value takes one that says whether there is a value, and then its own. */
static int store(const Loop *loop, PyObject *result, const Matrix *results, int64_t position) {
    double cells[MOST_ENCODED], *out = results->cells + position;
    int64_t form = loop->result.form;
    if (form == AS_RUNNING) return *out = RUNNING, 0;
    if (form == AS_BOOL || (form == AS_FLOAT && (result == &_Py_TrueStruct || result == &_Py_FalseStruct))) {
        if ((cells[0] = PyObject_IsTrue(result)) < 0) return -1;
    } else if (result == &_Py_NoneStruct && form >= AS_FLOAT && form <= AS_TEXT)
        return clear(results, position), 0;
    else if (!encode(&loop->result, result, cells) || (form == AS_FLOAT && cells[0] != cells[0]))
        return store_through_python(loop, result, out, results);
    *out = form == AS_STATUS ? cells[0] : 1;
    for (int64_t i = 1; i < results->height; i++) out[i * results->width] = cells[i - 1];
    return 0;
}

/* The agent's results become zeros. What is no `Exception`, such as an interrupt, is left to end the loop. */
static int record_failure(const Loop *loop, int64_t row, const Matrix *results, int64_t position) {
    if (!PyErr_ExceptionMatches(PyExc_Exception)) return -1;
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback) PyException_SetTraceback(error, traceback);
    PyObject *none = PyObject_CallMethod(loop->owner, "fail", "LO", (long long)row, error);
    Py_DecRef(type), Py_DecRef(error), Py_DecRef(traceback), Py_DecRef(none);
    clear(results, position);
    return none ? 0 : -1;
}

/* The slots are those of `call_for_each` in core/call_loop.py. */
int32_t gumption_call_for_each(int64_t *slots) {
    const Loop *loop = (Loop *)(uintptr_t)slots[0];
    const uint32_t *rows = (uint32_t *)(uintptr_t)slots[2];
    const Matrix given = {(double *)(uintptr_t)slots[4], slots[5], slots[6]};
    const Matrix results = {(double *)(uintptr_t)slots[7], slots[8], slots[9]};
    int64_t marked = gumption_mark(), size = (loop->count + MOST_LISTED) * sizeof(PyObject *);
    PyObject **values = (PyObject **)(uintptr_t)gumption_allocate(size), *owner = loop->owner;
    int gil = PyGILState_Ensure(), failed = !values;
    if (failed) PyErr_NoMemory();
    else memset(values, 0, size);
    Py_IncRef(owner); /* A function may register another in its own place. */
    for (int64_t position = 0; !failed && position < slots[3]; position++) {
        int64_t made = make_values(loop, rows[position], &given, position, values);
        if (!(failed = made <= loop->count)) {
            PyObject *result = call(loop, values);
            if (!result || store(loop, result, &results, position) < 0)
                failed = record_failure(loop, rows[position], &results, position) < 0;
            Py_DecRef(result);
        }
        while (made) Py_DecRef(values[--made]);
    }
    Py_DecRef(owner);
    PyGILState_Release(gil);
    gumption_release(marked);
    return failed ? PYTHON_RAISED : 0;
}
