/* Lets a kernel call a Python function that a struct's field holds. */
#include "runtime.h"

typedef struct {
    const Parameters *parameters, *results;
} Signature;

typedef struct {
    const Signature *signature;
    PyObject *function;
} Callback;

/* An array is copied to scratch memory, because Python's may be gone once the call has returned. */
static int64_t *keep_result(const Parameters *results, Py_ssize_t number, PyObject *value, int64_t *slot) {
    int64_t *next = pack(results, number, value, slot);
    const NumpyArray *array = (NumpyArray *)value;
    if (!next || !results->items[number].rank) return next;
    PyObject *bytes = PyObject_GetAttrString(value, "nbytes");
    int64_t size = bytes ? PyLong_AsLongLong(bytes) : -1;
    Py_DecRef(bytes);
    if (size < 0) return NULL;
    if (!(*slot = gumption_allocate(size))) return (void *)PyErr_NoMemory();
    memcpy((void *)(uintptr_t)*slot, array->data, size);
    return next;
}

static int32_t call_python(int64_t *slots) {
    const Callback *callback = (Callback *)(uintptr_t)slots[0];
    const Parameters *results = callback->signature->results;
    int gil = PyGILState_Ensure();
    PyObject *arguments = unpack_all(callback->signature->parameters, slots + 1);
    PyObject *result = arguments ? PyObject_CallObject(callback->function, arguments) : NULL;
    int64_t *slot = result ? slots : NULL;
    for (Py_ssize_t i = 0; slot && i < results->count; i++) {
        PyObject *value = results->count == 1 ? result : PyTuple_GetItem(result, i);
        value = value ? widened(&results->items[i], value) : NULL;
        slot = value ? keep_result(results, i, value, slot) : NULL;
        Py_DecRef(value);
    }
    Py_DecRef(arguments);
    Py_DecRef(result);
    PyGILState_Release(gil);
    return slot ? 0 : PYTHON_RAISED;
}

/* Gives the memory that the field must keep, and the field's two words. The field keeps the function too. */
static PyObject *wrap(PyObject *capsule, PyObject *function) {
    Callback callback = {PyCapsule_GetPointer(capsule, NULL), function};
    PyObject *memory = PyBytes_FromStringAndSize((char *)&callback, sizeof callback);
    if (!memory) return NULL;
    return Py_BuildValue("NLL", memory, (long long)(uintptr_t)call_python, (long long)(uintptr_t)PyBytes_AsString(memory));
}

/* Gives `wrap(function)` for one field's signature. */
PyObject *python_caller(PyObject *module, PyObject *arguments) {
    static PyMethodDef method = {"wrap", wrap, METH_O, NULL};
    const char *owner;
    PyObject *parameters, *results;
    if (!PyArg_ParseTuple(arguments, "sOO", &owner, &parameters, &results)) return NULL;
    Py_IncRef(arguments);
    Signature *signature = malloc(sizeof(Signature));
    if (!signature) return PyErr_NoMemory();
    if (!(signature->parameters = parameters_from(owner, parameters)) ||
        !(signature->results = parameters_from(owner, results)))
        return free(signature), NULL;
    return function_of(&method, signature);
}
