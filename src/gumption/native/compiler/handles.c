/* The bases of `Handle` and `_Field` in core/handles.py, through which `me.hp` reads and writes a table's cell. */
#include "cells.h"

/* `wake` and `counter` are columns, or -1. A write that is `journaled` is reported to Python. */
typedef struct {
    IN_WORD PyObject *handle_class;
    IN_WORD const Matrix *data;
    int64_t column, wake, counter, journaled;
    Codec codec;
} FieldPlace;

typedef struct {
    PyObject head;
    const FieldPlace *place;
} Field;

PyObject *handle_type;
static PyObject *read_name, *write_name, *report_name, *missing_name;

static int init_handle(Handle *handle, PyObject *arguments, PyObject *keywords) {
    return PyArg_ParseTuple(arguments, "dL", &handle->id, &handle->row) ? 0 : -1;
}

static int clear_attribute_error(void) {
    if (!PyErr_ExceptionMatches(PyExc_AttributeError)) return 0;
    PyErr_Clear();
    return 1;
}

/* A `__getattr__` in Python would slow down every read, and not only those that fail. */
static PyObject *get_attribute(PyObject *handle, PyObject *name) {
    PyObject *found = PyObject_GenericGetAttr(handle, name);
    return found || !clear_attribute_error() ? found : PyObject_CallMethodObjArgs(handle, missing_name, name, NULL);
}

static int set_attribute(PyObject *handle, PyObject *name, PyObject *value) {
    if (PyObject_GenericSetAttr(handle, name, value) == 0) return 0;
    return value && clear_attribute_error() ? PyObject_SetItem(handle, name, value) : -1;
}

static int init_field(Field *field, PyObject *arguments, PyObject *keywords) {
    long long address;
    if (!PyArg_ParseTuple(arguments, "L", &address)) return -1;
    field->place = (FieldPlace *)(uintptr_t)address;
    return 0;
}

/* The first cell of the handle's row, or NULL if its entity is gone or the field is not of its table. */
static double *live_row(const FieldPlace *place, PyObject *object) {
    if (!place || object->type != place->handle_class) return NULL;
    const Handle *handle = (Handle *)object;
    const Matrix *data = place->data;
    int64_t height = data->height;
    if (place->column + place->codec.width > height || place->wake >= height || place->counter >= height) return NULL;
    if (handle->row < 0 || handle->row >= data->width) return NULL;
    return data->cells[handle->row] == handle->id ? data->cells + handle->row : NULL;
}

static PyObject *read_field(PyObject *field, PyObject *handle, PyObject *owner) {
    if (!handle) return Py_IncRef(field), field;
    const FieldPlace *place = ((Field *)field)->place;
    const double *row = live_row(place, handle);
    PyObject *value = row ? decode(&place->codec, row + place->column * place->data->width, place->data->width) : NULL;
    return value || PyErr_Occurred() ? value : PyObject_CallMethodObjArgs(field, read_name, handle, NULL);
}

static int succeeded(PyObject *result) {
    Py_DecRef(result);
    return result ? 0 : -1;
}

static int write_field(PyObject *field, PyObject *handle, PyObject *value) {
    if (!value) return PyErr_Format(PyExc_AttributeError, "a field cannot be deleted"), -1;
    const FieldPlace *place = ((Field *)field)->place;
    double cells[MOST_ENCODED], *row = live_row(place, handle);
    if (!row || !encode(&place->codec, value, cells))
        return succeeded(PyObject_CallMethodObjArgs(field, write_name, handle, value, NULL));
    int64_t stride = place->data->width;
    for (int64_t i = 0; i < place->codec.width; i++) row[(place->column + i) * stride] = cells[i];
    if (place->wake >= 0) row[place->wake * stride] = 0;
    if (place->counter >= 0) row[place->counter * stride] += 1;
    return place->journaled ? succeeded(PyObject_CallMethodObjArgs(field, report_name, handle, NULL)) : 0;
}

int add_handle_types(PyObject *module) {
    static PyMemberDef members[] = {
        {"_id", T_DOUBLE, offsetof(Handle, id), READONLY},
        {"_row", T_LONGLONG, offsetof(Handle, row), READONLY},
        {NULL},
    };
    static PyType_Slot handle_slots[] = {
        {Py_tp_init, init_handle},
        {Py_tp_getattro, get_attribute},
        {Py_tp_setattro, set_attribute},
        {Py_tp_members, members},
        {0},
    };
    static PyType_Slot field_slots[] = {
        {Py_tp_init, init_field},
        {Py_tp_descr_get, read_field},
        {Py_tp_descr_set, write_field},
        {0},
    };
    static PyType_Spec handle_spec = {"gumption.HandleBase", sizeof(Handle), 0, Py_TPFLAGS_BASETYPE, handle_slots};
    static PyType_Spec field_spec = {"gumption.FieldBase", sizeof(Field), 0, Py_TPFLAGS_BASETYPE, field_slots};
    static PyObject *field_type;
    if (!field_type && (!(read_name = PyUnicode_InternFromString("read")) ||
                        !(write_name = PyUnicode_InternFromString("write")) ||
                        !(report_name = PyUnicode_InternFromString("report")) ||
                        !(missing_name = PyUnicode_InternFromString("_missing")) ||
                        !(handle_type = PyType_FromSpec(&handle_spec)) || !(field_type = PyType_FromSpec(&field_spec))))
        return -1;
    if (PyModule_AddObjectRef(module, "HandleBase", handle_type) < 0) return -1;
    return PyModule_AddObjectRef(module, "FieldBase", field_type);
}
