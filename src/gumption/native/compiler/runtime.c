/* The extension module: it picks the build for this processor, and runs each call from Python to a kernel. */
#include "runtime.h"

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* Like the modules that declare them, kernels last as long as the process. */
typedef struct {
    PyMethodDef method;
    Entry entry;
    const Parameters *parameters, *results;
} Kernel;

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

static PyObject *run(const Kernel *kernel, PyObject *const *arguments, Py_ssize_t count) {
    int64_t slots[MOST_SLOTS], *slot = slots;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!(slot = pack(kernel->parameters, i, arguments[i], slot))) return NULL;
    Scratch *scratch = enter_scratch();
    if (!scratch) return NULL;
    void *thread = PyEval_SaveThread();
    int32_t failure = kernel->entry(slots);
    PyEval_RestoreThread(thread);
    const Parameters *results = kernel->results;
    const int64_t *first = slots;
    PyObject *result = failure               ? NULL
                       : !results->count     ? new_none()
                       : results->count == 1 ? unpack(results->items, &first)
                                             : unpack_all(results, slots);
    if (failure && failure != PYTHON_RAISED) raise_compiled(kernel->method.name, slots[0]);
    leave_scratch(scratch);
    return result;
}

/* What the kernel writes to a widened copy is copied back. */
static PyObject *run_widened(const Kernel *kernel, PyObject *const *arguments, Py_ssize_t count) {
    const Parameter *wanted = kernel->parameters->items;
    PyObject *wide[MOST_SLOTS];
    Py_ssize_t made = 0;
    while (made < count && (wide[made] = widened(&wanted[made], arguments[made]))) made++;
    PyObject *result = made == count ? run(kernel, wide, count) : NULL;
    for (Py_ssize_t i = 0; i < made; i++) {
        int is_written = result && wide[i] != arguments[i] && wanted[i].writable;
        if (is_written && PyObject_SetItem(arguments[i], &_Py_EllipsisObject, wide[i]) < 0) Py_DecRef(result), result = NULL;
        Py_DecRef(wide[i]);
    }
    return result;
}

static PyObject *call(PyObject *capsule, PyObject *const *arguments, Py_ssize_t count) {
    const Kernel *kernel = PyCapsule_GetPointer(capsule, NULL);
    Py_ssize_t wanted = kernel->parameters->count;
    if (count != wanted)
        return PyErr_Format(PyExc_TypeError, "%s takes %zd arguments, not %zd", kernel->method.name, wanted, count);
    return HAS_NARROW_INDICES ? run_widened(kernel, arguments, count) : run(kernel, arguments, count);
}

static PyObject *bind(PyObject *module, PyObject *arguments) {
    long long address;
    const char *name;
    PyObject *parameters, *results;
    if (!PyArg_ParseTuple(arguments, "LsOO", &address, &name, &parameters, &results)) return NULL;
    Py_IncRef(arguments); /* It owns all that the kernel points to. */
    Kernel *kernel = malloc(sizeof(Kernel));
    if (!kernel) return PyErr_NoMemory();
    *kernel = (Kernel){{name, call, METH_FASTCALL, NULL}, (Entry)(uintptr_t)address};
    if (!(kernel->parameters = parameters_from(name, parameters)) || !(kernel->results = parameters_from(name, results)))
        return free(kernel), NULL;
    return function_of(&kernel->method, kernel);
}

static PyObject *addresses(PyObject *module, PyObject *best) {
    int avx2 = PyObject_IsTrue(best) > 0 && runs_avx2();
    PyObject *found = PyDict_New();
    for (const EntryPoint *point = gumption_entry_points; found && point->name; point++) {
        PyObject *address = PyLong_FromLongLong((uintptr_t)(avx2 ? point->avx2 : point->baseline));
        if (!address || PyDict_SetItemString(found, point->name, address) < 0) {
            Py_DecRef(found);
            found = NULL;
        }
        Py_DecRef(address);
    }
    return found;
}

static PyMethodDef methods[] = {
    {"configure", configure, METH_VARARGS, NULL},
    {"addresses", addresses, METH_O, NULL},
    {"bind", bind, METH_VARARGS, NULL},
    {"address_of", address_of, METH_O, NULL},
    {"array_setter", array_setter, METH_VARARGS, NULL},
    {"python_caller", python_caller, METH_VARARGS, NULL},
    {"retire", retire, METH_O, NULL},
    {"forget_workers", forget_workers, METH_NOARGS, NULL},
    {"set_least_shared", set_least_shared, METH_O, NULL},
    {"shared_slices", shared_slices, METH_NOARGS, NULL},
    {NULL},
};

static PyModuleDef definition = {.head = {1, NULL}, .name = "_kernels", .size = -1, .methods = methods};

PYTHON_EXPORT PyObject *PyInit__kernels(void) {
    PyObject *module = PyModule_Create2(&definition, PYTHON_ABI_VERSION);
    if (module && add_handle_types(module) < 0) return Py_DecRef(module), NULL;
    return module;
}
