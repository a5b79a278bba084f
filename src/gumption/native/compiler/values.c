/* Python's objects to slots and back. Every array is checked here before a kernel sees it. */
#include "runtime.h"

typedef PyObject *(*NewArray)(PyObject *type, PyObject *dtype, int rank, const Py_ssize_t *shape, void *strides,
                              void *data, int flags, PyObject *base);
enum { NUMPY_NEW_FROM_DESCR = 94 }; /* Its place in NumPy's table of functions, which is part of its ABI. */

static PyObject *ndarray, *index_dtype, *int64_dtype, *raise_pickled, *address_name;
static NewArray new_array;

PyObject *configure(PyObject *module, PyObject *arguments) {
    PyObject *table;
    if (!PyArg_ParseTuple(arguments, "OOOOO", &ndarray, &index_dtype, &int64_dtype, &table, &raise_pickled)) return NULL;
    void **functions = PyCapsule_GetPointer(table, NULL);
    if (!functions || !(address_name = PyUnicode_InternFromString("address"))) return NULL;
    new_array = (NewArray)functions[NUMPY_NEW_FROM_DESCR];
    Py_IncRef(arguments);
    return new_none();
}

/* It is never freed, nor is what it points to: there is one for each kernel and field that is declared. */
Parameters *parameters_from(const char *owner, PyObject *described) {
    Py_ssize_t count = PyTuple_Size(described), slots = 0;
    if (count < 0) return NULL;
    Parameters *made = malloc(sizeof(Parameters) + count * sizeof(Parameter));
    if (!made) return (void *)PyErr_NoMemory();
    made->owner = owner, made->count = count;
    for (Py_ssize_t i = 0; i < count; i++) {
        Parameter *one = &made->items[i];
        if (!PyArg_ParseTuple(PyTuple_GetItem(described, i), "sOiipp", &one->name, &one->element, &one->kind,
                              &one->rank, &one->contiguous, &one->writable))
            return free(made), NULL;
        slots += 1 + one->rank * (one->contiguous ? 1 : 2);
    }
    if (slots < MOST_SLOTS - 8) return made;
    free(made);
    return (void *)PyErr_Format(PyExc_ValueError, "%s has too many parameters", owner);
}

static int is_a(PyObject *given, PyObject *type) { return given->type == type || PyType_IsSubtype(given->type, type); }

/* In WebAssembly, NumPy's indices are int32, as from `arange` or `argsort`. Wherever they stand for int64 on other
   platforms, this gives a copy that is. Otherwise it gives a new reference to the same object. */
PyObject *widened(const Parameter *wanted, PyObject *given) {
    if (HAS_NARROW_INDICES && wanted->rank && wanted->element == int64_dtype && is_a(given, ndarray) &&
        PyObject_RichCompareBool(((NumpyArray *)given)->dtype, index_dtype, Py_EQ) > 0)
        return PyObject_CallMethod(given, "astype", "O", int64_dtype);
    return Py_IncRef(given), given;
}

static int64_t *pack_array(const char *owner, const Parameter *wanted, PyObject *given, int64_t *slot) {
    if (!is_a(given, ndarray))
        return (void *)PyErr_Format(PyExc_TypeError, "%s: %s must be an array, not %R", owner, wanted->name, given->type);
    const NumpyArray *array = (NumpyArray *)given;
    int same = array->dtype == wanted->element ? 1 : PyObject_RichCompareBool(array->dtype, wanted->element, Py_EQ);
    if (same < 0) return NULL;
    if (!same || array->rank != wanted->rank)
        return (void *)PyErr_Format(PyExc_TypeError,
                                    "%s: %s must be a %d-dimensional array of %S, not a %d-dimensional array of %S",
                                    owner, wanted->name, wanted->rank, wanted->element, array->rank, array->dtype);
    const char *lacks = wanted->contiguous && !(array->flags & NPY_C_CONTIGUOUS) ? "C-contiguous"
                        : wanted->writable && !(array->flags & NPY_WRITEABLE)    ? "writable"
                        : !(array->flags & NPY_ALIGNED)                          ? "aligned"
                                                                                 : NULL;
    if (lacks) return (void *)PyErr_Format(PyExc_TypeError, "%s: %s must be %s", owner, wanted->name, lacks);
    *slot++ = (uintptr_t)array->data;
    for (int axis = 0; axis < array->rank; axis++) *slot++ = array->shape[axis];
    for (int axis = 0; !wanted->contiguous && axis < array->rank; axis++) *slot++ = array->strides[axis];
    return slot;
}

/* Gives the slot after the value, or NULL with an exception. */
int64_t *pack(const Parameters *parameters, Py_ssize_t number, PyObject *given, int64_t *slot) {
    const Parameter *wanted = &parameters->items[number];
    if (wanted->rank) return pack_array(parameters->owner, wanted, given, slot);
    if (wanted->kind == 'f') {
        double value = PyFloat_AsDouble(given);
        memcpy(slot, &value, sizeof value);
        return value == -1.0 && PyErr_Occurred() ? NULL : slot + 1;
    }
    if (wanted->kind == 's') {
        if (!is_a(given, wanted->element))
            return (void *)PyErr_Format(PyExc_TypeError, "%s: %s must be a %R, not a %R", parameters->owner,
                                        wanted->name, wanted->element, given->type);
        PyObject *address = PyObject_GetAttr(given, address_name);
        *slot = address ? PyLong_AsLongLong(address) : -1;
        Py_DecRef(address);
    } else {
        *slot = wanted->kind == 'b' ? PyObject_IsTrue(given) : PyLong_AsLongLong(given);
    }
    return *slot == -1 && PyErr_Occurred() ? NULL : slot + 1;
}

/* An array, which must be contiguous, is copied. */
PyObject *unpack(const Parameter *parameter, const int64_t **slots) {
    int64_t slot = *(*slots)++;
    if (parameter->kind == 's' || !parameter->contiguous)
        return PyErr_Format(PyExc_TypeError, "Python cannot be given a struct or a strided array");
    if (!parameter->rank) {
        double value;
        memcpy(&value, &slot, sizeof value);
        return parameter->kind == 'f'   ? PyFloat_FromDouble(value)
               : parameter->kind == 'b' ? PyBool_FromLong(slot != 0)
                                        : PyLong_FromLongLong(slot);
    }
    Py_ssize_t shape[8], cells = 1;
    for (int axis = 0; axis < parameter->rank; axis++) cells *= shape[axis] = *(*slots)++;
    Py_IncRef(parameter->element);
    PyObject *made = new_array(ndarray, parameter->element, parameter->rank, shape, NULL, NULL, 0, NULL);
    const NumpyArray *array = (NumpyArray *)made;
    if (made && cells) memcpy(array->data, (void *)(uintptr_t)slot, cells * array->strides[array->rank - 1]);
    return made;
}

PyObject *unpack_all(const Parameters *parameters, const int64_t *slots) {
    PyObject *values = PyTuple_New(parameters->count);
    for (Py_ssize_t i = 0; values && i < parameters->count; i++) {
        PyObject *value = unpack(&parameters->items[i], &slots);
        if (!value) return Py_DecRef(values), NULL;
        PyTuple_SetItem(values, i, value);
    }
    return values;
}

void raise_compiled(const char *kernel, int64_t exception) {
    /* The start of Numba's record of an exception. */
    const struct {
        const char *pickled;
        int32_t size;
    } *record = (void *)(uintptr_t)exception;
    PyObject *pickled = PyBytes_FromStringAndSize(record->pickled, record->size);
    if (pickled) PyObject_CallFunction(raise_pickled, "sN", kernel, pickled);
}

/* A function whose first argument is a capsule of `data`. */
PyObject *function_of(PyMethodDef *method, void *data) {
    PyObject *capsule = PyCapsule_New(data, NULL, NULL);
    PyObject *function = capsule ? PyCFunction_NewEx(method, capsule, NULL) : NULL;
    Py_DecRef(capsule);
    return function;
}

PyObject *address_of(PyObject *module, PyObject *array) {
    if (!is_a(array, ndarray)) return PyErr_Format(PyExc_TypeError, "expected an array, not %R", array->type);
    return PyLong_FromLongLong((uintptr_t)((NumpyArray *)array)->data);
}

static PyObject *set_array(PyObject *capsule, PyObject *const *arguments, Py_ssize_t count) {
    int64_t *slot = (int64_t *)(uintptr_t)PyLong_AsLongLong(arguments[0]);
    const Parameters *parameters = PyCapsule_GetPointer(capsule, NULL);
    PyObject *array = widened(parameters->items, arguments[1]);
    if (array && !pack(parameters, 0, array, slot)) return Py_DecRef(array), NULL;
    return array;
}

/* Gives `store(address, array)`, which checks an array, writes its slots to a struct's field, and gives the array
   that the field must keep. */
PyObject *array_setter(PyObject *module, PyObject *arguments) {
    static PyMethodDef method = {"store", set_array, METH_FASTCALL, NULL};
    const char *owner;
    PyObject *described;
    if (!PyArg_ParseTuple(arguments, "sO", &owner, &described)) return NULL;
    Py_IncRef(arguments);
    Parameters *parameters = parameters_from(owner, described);
    return parameters ? function_of(&method, parameters) : NULL;
}
