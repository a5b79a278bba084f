/* The part of Python's stable ABI (3.11) and of NumPy's array struct that the extension uses.
   Declaring it here lets any machine build for any target, with no headers installed. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define PYTHON_API extern __declspec(dllimport)
#define PYTHON_EXPORT __declspec(dllexport)
#else
#define PYTHON_API extern __attribute__((visibility("default")))
#define PYTHON_EXPORT __attribute__((visibility("default")))
#endif

typedef intptr_t Py_ssize_t;
typedef struct PyObject {
    Py_ssize_t references;
    struct PyObject *type;
} PyObject;

typedef struct {
    const char *name;
    void *function;
    int flags;
    const char *doc;
} PyMethodDef;
enum { METH_VARARGS = 0x1, METH_NOARGS = 0x4, METH_O = 0x8, METH_FASTCALL = 0x80 };

typedef struct {
    PyObject head;
    void *init;
    Py_ssize_t index;
    PyObject *copy;
    const char *name, *doc;
    Py_ssize_t size;
    PyMethodDef *methods;
    void *slots, *traverse, *clear, *free;
} PyModuleDef;
enum { PYTHON_ABI_VERSION = 3 };

typedef struct {
    PyObject head;
    char *data;
    int rank;
    Py_ssize_t *shape, *strides;
    PyObject *base, *dtype;
    int flags;
} NumpyArray;
enum { NPY_C_CONTIGUOUS = 0x1, NPY_ALIGNED = 0x100, NPY_WRITEABLE = 0x400 };
enum { Py_EQ = 2 };

typedef struct {
    int slot;
    void *value;
} PyType_Slot;
enum { Py_tp_descr_get = 54, Py_tp_descr_set = 55, Py_tp_getattro = 58, Py_tp_init = 60, Py_tp_new = 65 };
enum { Py_tp_setattro = 69, Py_tp_members = 72 };

typedef struct {
    const char *name;
    int size, item_size;
    unsigned flags;
    PyType_Slot *slots;
} PyType_Spec;
enum { Py_TPFLAGS_BASETYPE = 1 << 10 };

typedef struct {
    const char *name;
    int type;
    Py_ssize_t offset;
    int flags;
    const char *doc;
} PyMemberDef;
enum { T_DOUBLE = 4, T_LONGLONG = 17, READONLY = 1 };

PYTHON_API PyObject _Py_NoneStruct;
PYTHON_API PyObject _Py_EllipsisObject;
PYTHON_API PyObject _Py_FalseStruct;
PYTHON_API PyObject _Py_TrueStruct;
PYTHON_API PyObject PyFloat_Type;
PYTHON_API PyObject PyLong_Type;
PYTHON_API PyObject PyTuple_Type;
PYTHON_API PyObject *PyExc_AttributeError;
PYTHON_API PyObject *PyExc_Exception;
PYTHON_API PyObject *PyExc_TypeError;
PYTHON_API PyObject *PyExc_ValueError;
PYTHON_API void Py_IncRef(PyObject *);
PYTHON_API void Py_DecRef(PyObject *);
PYTHON_API int PyArg_ParseTuple(PyObject *, const char *, ...);
PYTHON_API PyObject *PyBool_FromLong(long);
PYTHON_API char *PyBytes_AsString(PyObject *);
PYTHON_API PyObject *PyBytes_FromStringAndSize(const char *, Py_ssize_t);
PYTHON_API PyObject *PyCFunction_NewEx(PyMethodDef *, PyObject *, PyObject *);
PYTHON_API void *PyCapsule_GetPointer(PyObject *, const char *);
PYTHON_API PyObject *PyCapsule_New(void *, const char *, void *);
PYTHON_API PyObject *PyDict_GetItemWithError(PyObject *, PyObject *);
PYTHON_API PyObject *PyDict_New(void);
PYTHON_API int PyDict_SetItem(PyObject *, PyObject *, PyObject *);
PYTHON_API int PyDict_SetItemString(PyObject *, const char *, PyObject *);
PYTHON_API void PyErr_Clear(void);
PYTHON_API int PyErr_ExceptionMatches(PyObject *);
PYTHON_API void PyErr_Fetch(PyObject **, PyObject **, PyObject **);
PYTHON_API PyObject *PyErr_Format(PyObject *, const char *, ...);
PYTHON_API PyObject *PyErr_NoMemory(void);
PYTHON_API void PyErr_NormalizeException(PyObject **, PyObject **, PyObject **);
PYTHON_API PyObject *PyErr_Occurred(void);
PYTHON_API void PyEval_RestoreThread(void *);
PYTHON_API void *PyEval_SaveThread(void);
PYTHON_API int PyException_SetTraceback(PyObject *, PyObject *);
PYTHON_API double PyFloat_AsDouble(PyObject *);
PYTHON_API PyObject *PyFloat_FromDouble(double);
PYTHON_API int PyGILState_Ensure(void);
PYTHON_API void PyGILState_Release(int);
PYTHON_API int PyList_Append(PyObject *, PyObject *);
PYTHON_API PyObject *PyList_GetItem(PyObject *, Py_ssize_t);
PYTHON_API PyObject *PyList_New(Py_ssize_t);
PYTHON_API int PyList_SetItem(PyObject *, Py_ssize_t, PyObject *);
PYTHON_API Py_ssize_t PyList_Size(PyObject *);
PYTHON_API long long PyLong_AsLongLong(PyObject *);
PYTHON_API long long PyLong_AsLongLongAndOverflow(PyObject *, int *);
PYTHON_API PyObject *PyLong_FromLongLong(long long);
PYTHON_API int PyModule_AddObjectRef(PyObject *, const char *, PyObject *);
PYTHON_API PyObject *PyModule_Create2(PyModuleDef *, int);
PYTHON_API PyObject *PyObject_Call(PyObject *, PyObject *, PyObject *);
PYTHON_API PyObject *PyObject_CallFunction(PyObject *, const char *, ...);
PYTHON_API PyObject *PyObject_CallFunctionObjArgs(PyObject *, ...);
PYTHON_API PyObject *PyObject_CallMethod(PyObject *, const char *, const char *, ...);
PYTHON_API PyObject *PyObject_CallMethodObjArgs(PyObject *, PyObject *, ...);
PYTHON_API PyObject *PyObject_CallObject(PyObject *, PyObject *);
PYTHON_API PyObject *PyObject_GenericGetAttr(PyObject *, PyObject *);
PYTHON_API int PyObject_GenericSetAttr(PyObject *, PyObject *, PyObject *);
PYTHON_API PyObject *PyObject_GetAttr(PyObject *, PyObject *);
PYTHON_API PyObject *PyObject_GetAttrString(PyObject *, const char *);
PYTHON_API int PyObject_IsTrue(PyObject *);
PYTHON_API int PyObject_RichCompareBool(PyObject *, PyObject *, int);
PYTHON_API int PyObject_SetItem(PyObject *, PyObject *, PyObject *);
PYTHON_API PyObject *PySequence_GetItem(PyObject *, Py_ssize_t);
PYTHON_API int PyThread_acquire_lock(void *, int);
PYTHON_API void *PyThread_allocate_lock(void);
PYTHON_API void PyThread_release_lock(void *);
PYTHON_API unsigned long PyThread_start_new_thread(void (*)(void *), void *);
PYTHON_API PyObject *PyTuple_GetItem(PyObject *, Py_ssize_t);
PYTHON_API PyObject *PyTuple_New(Py_ssize_t);
PYTHON_API PyObject *PyTuple_Pack(Py_ssize_t, ...);
PYTHON_API int PyTuple_SetItem(PyObject *, Py_ssize_t, PyObject *);
PYTHON_API Py_ssize_t PyTuple_Size(PyObject *);
PYTHON_API PyObject *PyType_FromSpec(PyType_Spec *);
PYTHON_API PyObject *PyType_GenericAlloc(PyObject *, Py_ssize_t);
PYTHON_API void *PyType_GetSlot(PyObject *, int);
PYTHON_API int PyType_IsSubtype(PyObject *, PyObject *);
PYTHON_API PyObject *PyUnicode_InternFromString(const char *);
PYTHON_API PyObject *Py_BuildValue(const char *, ...);
