/* The extension module: it picks the build for this processor, and checks each call from Python to a kernel. */
#include <stdlib.h>
#include <string.h>

#include "runtime.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

enum { MOST_SLOTS = 160 };

typedef struct {
    const char *name;
    PyObject *dtype;
    int kind, rank, contiguous, writable;
} Parameter;

/* Like the modules that declare them, kernels last as long as the process. */
typedef struct {
    PyMethodDef method;
    Entry entry;
    const char *results;
    PyObject *ndarray, *raise;
    Py_ssize_t count;
    Parameter parameters[];
} Kernel;

/* The start of Numba's record of an exception. */
typedef struct {
    const char *pickled;
    int32_t size;
} Exception;

static int runs_avx2(void) {
#ifdef __x86_64__
    /* All of x86-64-v3, and a system that saves the wide registers. */
    const unsigned first = bit_SSE3 | bit_SSSE3 | bit_FMA | bit_CMPXCHG16B | bit_SSE4_1 | bit_SSE4_2 | bit_MOVBE |
                           bit_POPCNT | bit_OSXSAVE | bit_AVX | bit_F16C;
    const unsigned seventh = bit_BMI | bit_AVX2 | bit_BMI2;
    unsigned a, b, c, d;
    if (!__get_cpuid(1, &a, &b, &c, &d) || (c & first) != first) return 0;
    if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || (b & seventh) != seventh) return 0;
    if (!__get_cpuid(0x80000001, &a, &b, &c, &d) || !(c & bit_LZCNT)) return 0;
    __asm__("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
    return (a & 6) == 6;
#else
    return 0;
#endif
}

static int64_t *pack_array(const Kernel *kernel, const Parameter *wanted, PyObject *given, int64_t *slot) {
    const char *name = kernel->method.name;
    if (given->type != kernel->ndarray && !PyType_IsSubtype(given->type, kernel->ndarray))
        return (void *)PyErr_Format(PyExc_TypeError, "%s: %s must be an array, not %R", name, wanted->name, given->type);
    const NumpyArray *array = (NumpyArray *)given;
    int same = array->dtype == wanted->dtype ? 1 : PyObject_RichCompareBool(array->dtype, wanted->dtype, Py_EQ);
    if (same < 0) return NULL;
    if (!same || array->rank != wanted->rank)
        return (void *)PyErr_Format(PyExc_TypeError, "%s: %s must be a %d-dimensional array of %S, not a %d-dimensional array of %S",
                                    name, wanted->name, wanted->rank, wanted->dtype, array->rank, array->dtype);
    const char *lacks = wanted->contiguous && !(array->flags & NPY_C_CONTIGUOUS) ? "C-contiguous"
                        : wanted->writable && !(array->flags & NPY_WRITEABLE)    ? "writable"
                        : !(array->flags & NPY_ALIGNED)                          ? "aligned"
                                                                                 : NULL;
    if (lacks) return (void *)PyErr_Format(PyExc_TypeError, "%s: %s must be %s", name, wanted->name, lacks);
    *slot++ = (intptr_t)array->data;
    for (int axis = 0; axis < array->rank; axis++) *slot++ = array->shape[axis];
    for (int axis = 0; !wanted->contiguous && axis < array->rank; axis++) *slot++ = array->strides[axis];
    return slot;
}

static int64_t *pack_scalar(int kind, PyObject *given, int64_t *slot) {
    if (kind == 'f') {
        double value = PyFloat_AsDouble(given);
        memcpy(slot, &value, sizeof value);
        return value == -1.0 && PyErr_Occurred() ? NULL : slot + 1;
    }
    *slot = kind == 'b' ? PyObject_IsTrue(given) : PyLong_AsLongLong(given);
    return *slot == -1 && PyErr_Occurred() ? NULL : slot + 1;
}

static PyObject *unpack_scalar(int kind, int64_t slot) {
    double value;
    memcpy(&value, &slot, sizeof value);
    return kind == 'f' ? PyFloat_FromDouble(value) : kind == 'b' ? PyBool_FromLong(slot != 0) : PyLong_FromLongLong(slot);
}

static PyObject *unpack_results(const char *kinds, const int64_t *slots) {
    if (!kinds[0]) {
        Py_IncRef(&_Py_NoneStruct);
        return &_Py_NoneStruct;
    }
    if (!kinds[1]) return unpack_scalar(kinds[0], slots[0]);
    PyObject *results = PyTuple_New(strlen(kinds));
    for (Py_ssize_t i = 0; results && kinds[i]; i++) {
        PyObject *result = unpack_scalar(kinds[i], slots[i]);
        if (!result) {
            Py_DecRef(results);
            return NULL;
        }
        PyTuple_SetItem(results, i, result);
    }
    return results;
}

static PyObject *call(PyObject *capsule, PyObject *const *arguments, Py_ssize_t count) {
    const Kernel *kernel = PyCapsule_GetPointer(capsule, NULL);
    if (count != kernel->count)
        return PyErr_Format(PyExc_TypeError, "%s takes %zd arguments, not %zd", kernel->method.name, kernel->count, count);
    int64_t slots[MOST_SLOTS], *slot = slots;
    for (Py_ssize_t i = 0; i < count; i++) {
        const Parameter *wanted = &kernel->parameters[i];
        slot = wanted->rank ? pack_array(kernel, wanted, arguments[i], slot) : pack_scalar(wanted->kind, arguments[i], slot);
        if (!slot) return NULL;
    }
    void *thread = PyEval_SaveThread();
    int32_t failed = kernel->entry(slots);
    PyEval_RestoreThread(thread);
    if (!failed) return unpack_results(kernel->results, slots);
    const Exception *exception = (Exception *)(intptr_t)slots[0];
    PyObject *pickled = PyBytes_FromStringAndSize(exception->pickled, exception->size);
    return pickled ? PyObject_CallFunction(kernel->raise, "sN", kernel->method.name, pickled) : NULL;
}

static PyObject *bind(PyObject *module, PyObject *arguments) {
    long long address;
    const char *name, *results;
    PyObject *parameters, *ndarray, *raise;
    if (!PyArg_ParseTuple(arguments, "LsOsOO", &address, &name, &parameters, &results, &ndarray, &raise)) return NULL;
    Py_ssize_t count = PyTuple_Size(parameters), slots = 0;
    if (count < 0) return NULL;
    Kernel *kernel = malloc(sizeof(Kernel) + count * sizeof(Parameter));
    if (!kernel) return PyErr_NoMemory();
    *kernel = (Kernel){{name, call, METH_FASTCALL, NULL}, (Entry)(intptr_t)address, results, ndarray, raise, count};
    for (Py_ssize_t i = 0; i < count; i++) {
        Parameter *one = &kernel->parameters[i];
        if (!PyArg_ParseTuple(PyTuple_GetItem(parameters, i), "sOiipp", &one->name, &one->dtype, &one->kind, &one->rank,
                              &one->contiguous, &one->writable)) {
            free(kernel);
            return NULL;
        }
        slots += 1 + one->rank * (one->contiguous ? 1 : 2);
    }
    if (slots > MOST_SLOTS) {
        free(kernel);
        return PyErr_Format(PyExc_ValueError, "%s has too many parameters", name);
    }
    Py_IncRef(arguments); /* It owns all that the kernel points to. */
    PyObject *capsule = PyCapsule_New(kernel, NULL, NULL);
    PyObject *function = capsule ? PyCFunction_NewEx(&kernel->method, capsule, NULL) : NULL;
    Py_DecRef(capsule);
    return function;
}

static PyObject *addresses(PyObject *module, PyObject *best) {
    int avx2 = PyObject_IsTrue(best) > 0 && runs_avx2();
    PyObject *found = PyDict_New();
    for (const EntryPoint *point = gumption_entry_points; found && point->name; point++) {
        PyObject *address = PyLong_FromLongLong((intptr_t)(avx2 ? point->avx2 : point->baseline));
        if (!address || PyDict_SetItemString(found, point->name, address) < 0) {
            Py_DecRef(found);
            found = NULL;
        }
        Py_DecRef(address);
    }
    return found;
}

static PyMethodDef methods[] = {
    {"bind", bind, METH_VARARGS, NULL},
    {"addresses", addresses, METH_O, NULL},
    {NULL},
};

static PyModuleDef definition = {.head = {1, NULL}, .name = "_kernels", .size = -1, .methods = methods};

PYTHON_EXPORT PyObject *PyInit__kernels(void) { return PyModule_Create2(&definition, PYTHON_ABI_VERSION); }
