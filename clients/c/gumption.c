/* Requests are written as JSON but always travel as MessagePack, so that raw columns can go anywhere in them.
 * This is one file so that it can be dropped into any build. */
#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#ifdef _MSC_VER
#pragma comment(lib, "ws2_32")
#endif
#else
#if !defined(_POSIX_C_SOURCE) && !defined(__APPLE__)
#define _POSIX_C_SOURCE 200809L
#endif
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>
#endif

#include "gumption.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FRAME_MARK = 0xC1, FRAME_HEADER = 5, MAX_DEPTH = 200, CHUNK_BYTES = 65536, MAX_BYTES = INT32_MAX };

/* ---- Sockets ---- */

#ifndef MSG_NOSIGNAL
#define MSG_NOSIGNAL 0
#endif

#ifdef _WIN32
typedef SOCKET socket_handle;
typedef int socket_size;
#define close_socket closesocket

static int64_t now_ms(void) { return (int64_t)GetTickCount64(); }

static int would_block(void) { return WSAGetLastError() == WSAEWOULDBLOCK; }

static int configure(socket_handle handle) {
    u_long on = 1;
    return ioctlsocket(handle, (long)FIONBIO, &on) == 0;
}

/* Not WSAPoll, which misses a failed connect on older Windows. */
static int await_socket(socket_handle handle, int writing, int timeout_ms) {
    fd_set readable, writable, failed;
    struct timeval limit = {timeout_ms / 1000, timeout_ms % 1000 * 1000};
    FD_ZERO(&readable);
    FD_SET(handle, &readable);
    writable = failed = readable;
    return select(0, &readable, writing ? &writable : NULL, &failed, &limit) > 0;
}
#else
typedef int socket_handle;
typedef size_t socket_size;
#define INVALID_SOCKET (-1)
#define close_socket close

static int64_t now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static int would_block(void) {
    return errno == EAGAIN || errno == EWOULDBLOCK || errno == EINPROGRESS || errno == EINTR;
}

static int configure(socket_handle handle) {
#ifdef SO_NOSIGPIPE
    int on = 1;
    setsockopt(handle, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on);
#endif
    return fcntl(handle, F_SETFD, FD_CLOEXEC) == 0 && fcntl(handle, F_SETFL, O_NONBLOCK) == 0;
}

static int await_socket(socket_handle handle, int writing, int timeout_ms) {
    struct pollfd watched = {handle, writing ? POLLIN | POLLOUT : POLLIN, 0};
    return poll(&watched, 1, timeout_ms) > 0;
}
#endif

static int64_t deadline_in(int timeout_ms) { return timeout_ms < 0 ? INT64_MAX : now_ms() + timeout_ms; }

static int time_left(int64_t deadline) {
    int64_t left = deadline - now_ms();
    return left < 0 ? 0 : left > INT_MAX ? INT_MAX : (int)left;
}

static socket_handle dial(const struct addrinfo *address, int64_t deadline) {
    int on = 1, problem = 0, ready = 0;
    socklen_t size = sizeof problem;
    socket_handle handle = socket(address->ai_family, address->ai_socktype, address->ai_protocol);
    if (handle == INVALID_SOCKET) return handle;
    setsockopt(handle, IPPROTO_TCP, TCP_NODELAY, (const char *)&on, sizeof on);
    if (configure(handle) &&
        (connect(handle, address->ai_addr, (socklen_t)address->ai_addrlen) == 0 || would_block())) {
        do ready = await_socket(handle, 1, time_left(deadline));
        while (!ready && time_left(deadline));
    }
    if (ready && getsockopt(handle, SOL_SOCKET, SO_ERROR, (char *)&problem, &size) == 0 && !problem)
        return handle;
    close_socket(handle);
    return INVALID_SOCKET;
}

/* ---- Buffers, and writing MessagePack ---- */

/* `failed` sticks, so that a run of writes needs one check at its end. */
typedef struct {
    unsigned char *data;
    size_t size, capacity;
    int failed;
} buffer;

static int reserve(buffer *out, size_t more) {
    if (more > MAX_BYTES - out->size) out->failed = 1;
    if (!out->failed && out->size + more > out->capacity) {
        size_t capacity = 2 * (out->size + more);
        unsigned char *data = realloc(out->data, capacity);
        if (data) out->data = data, out->capacity = capacity;
        else out->failed = 1;
    }
    return !out->failed;
}

static void release(buffer *out) {
    free(out->data);
    memset(out, 0, sizeof *out);
}

static void consume(buffer *out, size_t size) {
    out->size -= size;
    if (size) memmove(out->data, out->data + size, out->size);
}

static void put(buffer *out, const void *data, size_t size) {
    if (!size || !reserve(out, size)) return;
    memcpy(out->data + out->size, data, size);
    out->size += size;
}

/* A tag byte, then `size` bytes of a big-endian number. */
static void put_tag(buffer *out, uint32_t tag, uint64_t number, size_t size) {
    unsigned char bytes[9] = {(unsigned char)tag};
    for (size_t i = size; i > 0; i--, number >>= 8) bytes[i] = (unsigned char)number;
    put(out, bytes, size + 1);
}

/* Fill in the four-byte length of the tag at `start`, now that it is known. */
static void patch(buffer *out, size_t start, size_t length) {
    if (out->failed) return;
    for (size_t i = 4; i > 0; i--, length >>= 8) out->data[start + i] = (unsigned char)length;
}

static void put_text(buffer *out, const char *text) {
    put_tag(out, 0xDB, strlen(text), 4);
    put(out, text, strlen(text));
}

static void put_double(buffer *out, double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    put_tag(out, 0xCB, bits, 8);
}

static uint64_t big_endian(const unsigned char *bytes, size_t size) {
    uint64_t number = 0;
    while (size--) number = number << 8 | *bytes++;
    return number;
}

/* The number whose bits these are; `kind` is 'f', 'i' or 'u', as in a dtype. */
static double from_bits(uint64_t bits, int kind, size_t size) {
    uint64_t sign = (uint64_t)1 << (8 * size - 1);
    uint32_t low = (uint32_t)bits;
    float single;
    double wide;
    if (kind == 'i' && bits & sign) return -(double)((~bits & (sign - 1)) + 1);
    if (kind != 'f') return (double)bits;
    memcpy(&single, &low, sizeof single);
    memcpy(&wide, &bits, sizeof wide);
    return size == 4 ? (double)single : wide;
}

/* Bytes for each number of a dtype, or 0 if it is unknown. */
static size_t item_size(const char *dtype) {
    static const char *const known[] = {"f8", "f4", "i8", "i4", "u1"};
    for (size_t i = 0; dtype && i < sizeof known / sizeof *known; i++)
        if (!strcmp(dtype, known[i])) return (size_t)(dtype[1] - '0');
    return 0;
}

/* ---- JSON to MessagePack ---- */

typedef struct {
    const char *at;
    const char *expected; /* set at the first mistake */
    buffer *out;
    const buffer *bound; /* values for `?`, each behind a frame header that gives its length */
    size_t bound_at;
} translator;

static int expect(translator *json, const char *what) {
    json->expected = what;
    return 0;
}

static void skip_space(translator *json) { json->at += strspn(json->at, " \t\r\n"); }

static int take(translator *json, const char *word) {
    if (strncmp(json->at, word, strlen(word))) return 0;
    json->at += strlen(word);
    return 1;
}

static int take_code_unit(translator *json, uint32_t *unit) {
    char digits[5] = {0};
    if (!take(json, "\\u") || strspn(json->at, "0123456789abcdefABCDEF") < 4) return 0;
    *unit = (uint32_t)strtoul(memcpy(digits, json->at, 4), NULL, 16);
    json->at += 4;
    return 1;
}

static int translate_escape(translator *json) {
    static const char names[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    const char *name = json->at[1] ? strchr(names, json->at[1]) : NULL;
    uint32_t code, low;
    if (name) {
        put(json->out, meanings + (name - names), 1);
        json->at += 2;
        return 1;
    }
    if (!take_code_unit(json, &code)) return expect(json, "an escape");
    if (code >= 0xD800 && code < 0xE000) {
        if (code >= 0xDC00 || !take_code_unit(json, &low) || low < 0xDC00 || low >= 0xE000)
            return expect(json, "a surrogate pair");
        code = 0x10000 + ((code - 0xD800) << 10) + (low - 0xDC00);
    }
    int tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    put_tag(json->out, leads[tail] | code >> 6 * tail, 0, 0);
    while (tail--) put_tag(json->out, 0x80 | (code >> 6 * tail & 0x3F), 0, 0);
    return 1;
}

static int translate_string(translator *json) {
    size_t start = json->out->size;
    if (!take(json, "\"")) return expect(json, "a string");
    put_tag(json->out, 0xDB, 0, 4);
    while (!take(json, "\"")) {
        size_t plain = strcspn(json->at, "\"\\");
        put(json->out, json->at, plain);
        json->at += plain;
        if (!*json->at) return expect(json, "a closing quote");
        if (*json->at == '\\' && !translate_escape(json)) return 0;
    }
    patch(json->out, start, json->out->size - start - FRAME_HEADER);
    return 1;
}

static int translate_number(translator *json) {
    char text[512], *end;
    const char *point = localeconv()->decimal_point; /* strtod follows the game's locale */
    size_t length = strspn(json->at, "0123456789+-.eE"), size = 0;
    for (size_t i = 0; i < length; i++) {
        size_t part = json->at[i] == '.' ? strlen(point) : 1;
        if (size + part >= sizeof text) return expect(json, "a shorter number");
        memcpy(text + size, json->at[i] == '.' ? point : json->at + i, part);
        size += part;
    }
    text[size] = 0;
    errno = 0;
    long long whole = strtoll(text, &end, 10);
    if (!*end && !errno && strcmp(text, "-0")) put_tag(json->out, 0xD3, (uint64_t)whole, 8);
    else put_double(json->out, strtod(text, &end));
    if (!length || *end) return expect(json, "a value");
    json->at += length;
    return 1;
}

static int translate_bound(translator *json) {
    if (json->bound_at == json->bound->size) return expect(json, "a bound value for this ?");
    const unsigned char *header = json->bound->data + json->bound_at;
    size_t size = (size_t)big_endian(header + 1, 4);
    put(json->out, header + FRAME_HEADER, size);
    json->bound_at += FRAME_HEADER + size;
    json->at++;
    return 1;
}

static int translate(translator *json, int depth) {
    skip_space(json);
    if (*json->at == '"') return translate_string(json);
    if (*json->at == '?') return translate_bound(json);
    uint32_t word = take(json, "null") ? 0xC0 : take(json, "false") ? 0xC2 : take(json, "true") ? 0xC3 : 0;
    if (word) {
        put_tag(json->out, word, 0, 0);
        return 1;
    }
    if (*json->at != '{' && *json->at != '[') return translate_number(json);
    if (depth > MAX_DEPTH) return expect(json, "less nesting");
    int object = *json->at++ == '{';
    size_t start = json->out->size, count = 0;
    put_tag(json->out, object ? 0xDF : 0xDD, 0, 4);
    for (skip_space(json); !take(json, object ? "}" : "]"); skip_space(json), count++) {
        if (count && !take(json, ",")) return expect(json, object ? "a comma or }" : "a comma or ]");
        if (object) {
            skip_space(json);
            if (!translate_string(json)) return 0;
            skip_space(json);
            if (!take(json, ":")) return expect(json, "a colon");
        }
        if (!translate(json, depth + 1)) return 0;
    }
    patch(json->out, start, count);
    return 1;
}

static int translate_object(translator *json) {
    skip_space(json);
    if (*json->at != '{') return expect(json, "an object");
    if (!translate(json, 0)) return 0;
    skip_space(json);
    if (*json->at) return expect(json, "the end");
    return json->bound_at == json->bound->size || expect(json, "a ? for each bound value");
}

/* ---- Reading MessagePack ---- */

struct gumption_value {
    gumption_type type;
    size_t count;
    double number;
    const char *text;      /* text, bytes, or a column's numbers; it points into the answer's payload */
    gumption_value *items; /* an object's are name, value, name, value... */
    const char *dtype;     /* of a column */
    size_t width;          /* of a column: numbers in a row */
};

typedef struct {
    unsigned char *at, *end;
} reader;

static size_t item_count(const gumption_value *value) {
    return value->type == GUMPTION_ARRAY ? value->count : 2 * value->count;
}

static void free_items(gumption_value *value) {
    for (size_t i = 0; value->items && i < item_count(value); i++) free_items(value->items + i);
    free(value->items);
    value->items = NULL;
}

static void recognise_column(gumption_value *value) {
    const gumption_value *shape = gumption_get(value, "shape"), *data = gumption_get(value, "data");
    const char *dtype = gumption_text(gumption_get(value, "dtype"));
    double width = gumption_number(gumption_at(shape, 1), 1);
    if (!item_size(dtype) || gumption_type_of(data) != GUMPTION_BYTES) return;
    if (!(width >= 1 && width <= INT16_MAX)) return;
    gumption_value column = {GUMPTION_COLUMN, 0, 0, data->text, NULL, dtype, (size_t)width};
    column.count = data->count / item_size(dtype) / column.width;
    free_items(value);
    *value = column;
}

static int unpack(reader *in, gumption_value *value, int depth) {
    if (in->at == in->end || depth > MAX_DEPTH) return 0;
    unsigned tag = *in->at++;
    size_t size = 0;    /* bytes of number or length after the tag */
    uint64_t field = 0; /* that number or length */
    int kind = 0;
    gumption_type type = GUMPTION_NUMBER;
    if (tag < 0x80) value->number = tag;
    else if (tag >= 0xE0) value->number = (double)tag - 256;
    else if (tag < 0xA0) type = tag < 0x90 ? GUMPTION_OBJECT : GUMPTION_ARRAY, field = tag & 15;
    else if (tag < 0xC0) type = GUMPTION_TEXT, field = tag & 31;
    else if (tag == 0xC0) type = GUMPTION_NULL;
    else if (tag == 0xC2 || tag == 0xC3) type = GUMPTION_BOOL, value->number = tag & 1;
    else if (tag >= 0xC4 && tag <= 0xC6) type = GUMPTION_BYTES, size = 1u << (tag - 0xC4);
    else if (tag == 0xCA || tag == 0xCB) kind = 'f', size = 4u << (tag & 1);
    else if (tag >= 0xCC && tag <= 0xD3) kind = tag < 0xD0 ? 'u' : 'i', size = 1u << (tag & 3);
    else if (tag >= 0xD9 && tag <= 0xDB) type = GUMPTION_TEXT, size = 1u << (tag - 0xD9);
    else if (tag >= 0xDC) type = tag < 0xDE ? GUMPTION_ARRAY : GUMPTION_OBJECT, size = 2u << (tag & 1);
    else return 0;
    if (size > (size_t)(in->end - in->at)) return 0;
    if (size) field = big_endian(in->at, size);
    in->at += size;
    value->type = type;
    if (kind) value->number = from_bits(field, kind, size);
    if (type < GUMPTION_TEXT) return 1;
    if (field > (uint64_t)(in->end - in->at)) return 0;
    value->count = (size_t)field;
    if (type == GUMPTION_TEXT || type == GUMPTION_BYTES) {
        /* Sliding back over the header makes room for a closing zero. */
        value->text = memmove(in->at - 1, in->at, value->count);
        in->at += value->count;
        in->at[-1] = 0;
        return 1;
    }
    if (value->count && !(value->items = calloc(item_count(value), sizeof *value))) return 0;
    for (size_t i = 0; i < item_count(value); i++)
        if (!unpack(in, value->items + i, depth + 1)) return 0;
    recognise_column(value);
    return 1;
}

gumption_type gumption_type_of(const gumption_value *value) { return value ? value->type : GUMPTION_MISSING; }

size_t gumption_count(const gumption_value *value) { return value ? value->count : 0; }

const gumption_value *gumption_at(const gumption_value *value, size_t index) {
    if (!value || !value->items || index >= value->count) return NULL;
    return value->items + (value->type == GUMPTION_OBJECT ? 2 * index + 1 : index);
}

const char *gumption_name_at(const gumption_value *object, size_t index) {
    if (gumption_type_of(object) != GUMPTION_OBJECT || index >= object->count) return NULL;
    return gumption_text(object->items + 2 * index);
}

const gumption_value *gumption_get(const gumption_value *object, const char *name) {
    for (size_t i = 0; name && gumption_type_of(object) == GUMPTION_OBJECT && i < object->count; i++) {
        const char *found = gumption_name_at(object, i);
        if (found && !strcmp(found, name)) return gumption_at(object, i);
    }
    return NULL;
}

double gumption_number(const gumption_value *value, double fallback) {
    gumption_type type = gumption_type_of(value);
    return type == GUMPTION_NUMBER || type == GUMPTION_BOOL ? value->number : fallback;
}

const char *gumption_text(const gumption_value *value) {
    gumption_type type = gumption_type_of(value);
    return type == GUMPTION_TEXT || type == GUMPTION_BYTES ? value->text : NULL;
}

static double cell(const gumption_value *column, size_t index) {
    size_t size = (size_t)(column->dtype[1] - '0');
    const unsigned char *bytes = (const unsigned char *)column->text + index * size;
    uint64_t bits = 0;
    for (size_t i = size; i > 0; i--) bits = bits << 8 | bytes[i - 1];
    return from_bits(bits, column->dtype[0], size);
}

/* One of `doubles` and `floats` is the destination. Returns `done` plus the numbers in `value`. */
static size_t flatten(const gumption_value *value, double *doubles, float *floats, size_t capacity,
                      size_t done) {
    if (!value) return done;
    if (value->type == GUMPTION_ARRAY) {
        for (size_t i = 0; i < value->count; i++)
            done = flatten(value->items + i, doubles, floats, capacity, done);
        return done;
    }
    size_t count = value->type == GUMPTION_COLUMN ? value->count * value->width : 1;
    for (size_t i = 0; i < count && done + i < capacity; i++) {
        double number = value->type == GUMPTION_COLUMN ? cell(value, i) : gumption_number(value, (double)NAN);
        if (doubles) doubles[done + i] = number;
        if (floats) floats[done + i] = (float)number;
    }
    return done + count;
}

size_t gumption_doubles(const gumption_value *value, double *out, size_t capacity) {
    return flatten(value, out, NULL, capacity, 0);
}

size_t gumption_floats(const gumption_value *value, float *out, size_t capacity) {
    return flatten(value, NULL, out, capacity, 0);
}

/* ---- Writing JSON ---- */

typedef struct {
    char *out;
    size_t capacity, length;
} printer;

static void print_char(printer *json, char letter) {
    if (json->length + 1 < json->capacity) json->out[json->length] = letter;
    json->length++;
}

static void print(printer *json, const char *text) {
    while (*text) print_char(json, *text++);
}

static void print_number(printer *json, double number) {
    char text[48];
    if (isnan(number)) strcpy(text, "\"nan\"");
    else if (isinf(number)) strcpy(text, number < 0 ? "\"-inf\"" : "\"inf\"");
    else if (number == 0 && signbit(number)) strcpy(text, "-0.0");
    else snprintf(text, sizeof text, "%.17g", number);
    const char *point = localeconv()->decimal_point;
    char *found = strstr(text, point);
    if (found) *found = 0;
    print(json, text);
    if (found) print_char(json, '.'), print(json, found + strlen(point));
}

static void print_text(printer *json, const gumption_value *value) {
    for (size_t i = 0; i < value->count; i++) {
        char escape[8], letter = value->text[i];
        if ((unsigned char)letter < 0x20) {
            snprintf(escape, sizeof escape, "\\u%04x", (unsigned char)letter);
            print(json, escape);
            continue;
        }
        if (letter == '"' || letter == '\\') print_char(json, '\\');
        print_char(json, letter);
    }
}

static void print_base64(printer *json, const gumption_value *value) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    for (size_t i = 0; i < value->count; i += 3) {
        size_t size = value->count - i < 3 ? value->count - i : 3;
        uint64_t bits = big_endian((const unsigned char *)value->text + i, size) << 8 * (3 - size);
        for (size_t j = 0; j < 4; j++) print_char(json, digits[j <= size ? bits >> (18 - 6 * j) & 63 : 64]);
    }
}

static void print_row(printer *json, const gumption_value *column, size_t row) {
    if (column->width > 1) print(json, "[");
    for (size_t i = 0; i < column->width; i++) {
        if (i) print(json, ",");
        print_number(json, cell(column, row * column->width + i));
    }
    if (column->width > 1) print(json, "]");
}

static void print_value(printer *json, const gumption_value *value) {
    gumption_type type = gumption_type_of(value);
    switch (type) {
    case GUMPTION_MISSING:
    case GUMPTION_NULL: print(json, "null"); break;
    case GUMPTION_BOOL: print(json, value->number != 0 ? "true" : "false"); break;
    case GUMPTION_NUMBER: print_number(json, value->number); break;
    case GUMPTION_TEXT:
    case GUMPTION_BYTES:
        print(json, "\"");
        (type == GUMPTION_TEXT ? print_text : print_base64)(json, value);
        print(json, "\"");
        break;
    default:
        print(json, type == GUMPTION_OBJECT ? "{" : "[");
        for (size_t i = 0; i < value->count; i++) {
            if (i) print(json, ",");
            if (type == GUMPTION_OBJECT) print_value(json, value->items + 2 * i), print(json, ":");
            if (type == GUMPTION_COLUMN) print_row(json, value, i);
            else print_value(json, gumption_at(value, i));
        }
        print(json, type == GUMPTION_OBJECT ? "}" : "]");
    }
}

size_t gumption_json(const gumption_value *value, char *out, size_t capacity) {
    printer json = {out, out ? capacity : 0, 0};
    print_value(&json, value);
    if (json.capacity) out[json.length < capacity ? json.length : capacity - 1] = 0;
    return json.length;
}

/* ---- The client ---- */

typedef struct request {
    struct request *next;
    int64_t id;
    int abandoned;  /* its call timed out */
    buffer payload; /* empty until it is answered */
    gumption_value answer;
} request;

struct gumption_client {
    socket_handle socket;
    int64_t last_id;
    buffer inbox, outbox, bound;
    size_t sent;       /* bytes of the outbox that have left */
    request *requests; /* oldest first */
    request *current;  /* the one whose answer the game is reading */
    const char *message;
    char detail[512], why_closed[512];
};

static gumption_status report(gumption_client *client, gumption_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(client->detail, sizeof client->detail, format, arguments);
    va_end(arguments);
    client->message = client->detail;
    return status;
}

static gumption_status succeed(gumption_client *client) {
    client->message = "";
    return GUMPTION_OK;
}

static void free_requests(request **list) {
    while (*list) {
        request *first = *list;
        *list = first->next;
        free_items(&first->answer);
        release(&first->payload);
        free(first);
    }
}

static request *detach(request **link) {
    request *found = *link;
    *link = found->next;
    found->next = NULL;
    return found;
}

static void hang_up(gumption_client *client, const char *why, const char *detail) {
    if (client->socket == INVALID_SOCKET) return;
    close_socket(client->socket);
    client->socket = INVALID_SOCKET;
    snprintf(client->why_closed, sizeof client->why_closed, "%s%s", why, detail ? detail : "");
}

/* Give an answer to its request. This takes over `payload`. */
static void deliver(gumption_client *client, buffer payload) {
    gumption_value answer = {GUMPTION_MISSING, 0, 0, NULL, NULL, NULL, 0};
    reader in = {payload.data, payload.data ? payload.data + payload.size : NULL};
    request **owner = NULL;
    if (payload.failed || !unpack(&in, &answer, 0) || !gumption_get(&answer, "jsonrpc")) {
        hang_up(client, "the answer cannot be read; is this a Gumption server?", NULL);
    } else {
        /* The id is null if the server could not read it. Only a lone request is surely its owner. */
        double id = gumption_number(gumption_get(&answer, "id"), 0);
        size_t matches = 0;
        for (request **link = &client->requests; *link; link = &(*link)->next)
            if (!(*link)->payload.data && (id == 0 || id == (double)(*link)->id)) owner = link, matches++;
        if (id == 0 && matches != 1) {
            const gumption_value *message = gumption_get(gumption_get(&answer, "error"), "message");
            hang_up(client, "the server refused a message: ", gumption_text(message));
            owner = NULL;
        }
    }
    if (!owner) {
        free_items(&answer);
        release(&payload);
        return;
    }
    (*owner)->payload = payload;
    (*owner)->answer = answer;
    if ((*owner)->abandoned) {
        request *late = detach(owner);
        free_requests(&late);
    }
}

/* Deliver the message that starts at `data`. Returns its size, or 0 if it has not all come. */
static size_t take_message(gumption_client *client, unsigned char *data, size_t size) {
    buffer payload = {NULL, 0, 0, 0}, nothing = payload;
    if (*data == FRAME_MARK) {
        if (size < FRAME_HEADER || size - FRAME_HEADER < big_endian(data + 1, 4)) return 0;
        size = (size_t)big_endian(data + 1, 4);
        put(&payload, data + FRAME_HEADER, size);
        deliver(client, payload);
        return FRAME_HEADER + size;
    }
    /* A server that turns a connection away does so in JSON, before it has seen our encoding. */
    unsigned char *end = memchr(data, '\n', size);
    if (!end) return 0;
    *end = 0;
    translator json = {(const char *)data, NULL, &payload, &nothing, 0};
    if (!translate_object(&json)) payload.failed = 1;
    deliver(client, payload);
    return (size_t)(end - data) + 1;
}

static void receive(gumption_client *client) {
    buffer *inbox = &client->inbox;
    while (client->socket != INVALID_SOCKET) {
        if (!reserve(inbox, CHUNK_BYTES)) {
            hang_up(client, "there is no memory for the answer", NULL);
            return;
        }
        long got = (long)recv(client->socket, (char *)inbox->data + inbox->size, CHUNK_BYTES, 0);
        if (got <= 0) {
            if (got == 0 || !would_block()) hang_up(client, "the connection was lost", NULL);
            return;
        }
        inbox->size += (size_t)got;
        size_t done = 0, size;
        while (done < inbox->size && (size = take_message(client, inbox->data + done, inbox->size - done)))
            done += size;
        consume(inbox, done);
    }
}

static void flush(gumption_client *client) {
    buffer *outbox = &client->outbox;
    while (client->socket != INVALID_SOCKET && client->sent < outbox->size) {
        const char *rest = (const char *)outbox->data + client->sent;
        socket_size size = (socket_size)(outbox->size - client->sent);
        long sent = (long)send(client->socket, rest, size, MSG_NOSIGNAL);
        if (sent >= 0) {
            client->sent += (size_t)sent;
        } else if (would_block()) {
            break;
        } else {
            receive(client); /* The server may have said why before it left. */
            hang_up(client, "the connection was lost", NULL);
        }
    }
    if (client->sent >= outbox->size / 2) consume(outbox, client->sent), client->sent = 0;
}

/* Make the answer to `wanted`, or to any request if that is NULL, the current one. */
static gumption_status await_answer(gumption_client *client, const request *wanted, int timeout_ms) {
    int64_t deadline = deadline_in(timeout_ms);
    for (;;) {
        flush(client);
        receive(client);
        for (request **link = &client->requests; *link; link = &(*link)->next) {
            if (!(*link)->payload.data || (wanted && *link != wanted)) continue;
            client->current = detach(link);
            if (!gumption_error(client)) return succeed(client);
            const char *message = gumption_text(gumption_get(gumption_error(client), "message"));
            client->message = message ? message : "the server refused the request";
            return GUMPTION_REFUSED;
        }
        if (client->socket == INVALID_SOCKET)
            return report(client, GUMPTION_CLOSED, "%s", client->why_closed);
        if (!time_left(deadline)) return report(client, GUMPTION_TIMEOUT, "no answer in %d ms", timeout_ms);
        await_socket(client->socket, client->outbox.size > 0, time_left(deadline));
    }
}

static gumption_status write_request(gumption_client *client, const char *method, const char *params) {
    buffer *out = &client->outbox;
    size_t start = out->size;
    translator json = {params, NULL, out, &client->bound, 0};
    if (!method) return report(client, GUMPTION_INVALID, "the method is NULL");
    if (client->socket == INVALID_SOCKET) return report(client, GUMPTION_CLOSED, "%s", client->why_closed);
    if (client->bound.failed) return report(client, GUMPTION_INVALID, "%s: a value was not bound", method);
    put_tag(out, FRAME_MARK, 0, 4);
    put_tag(out, 0xDF, 4, 4);
    put_text(out, "jsonrpc"), put_text(out, "2.0");
    put_text(out, "id"), put_tag(out, 0xD3, (uint64_t)client->last_id + 1, 8);
    put_text(out, "method"), put_text(out, method);
    put_text(out, "params");
    if (translate_object(&json) && !out->failed) {
        patch(out, start, out->size - start - FRAME_HEADER);
        return succeed(client);
    }
    out->size = start;
    out->failed = 0;
    if (!json.expected) return report(client, GUMPTION_NO_MEMORY, "%s: no memory for the request", method);
    return report(client, GUMPTION_INVALID, "the params of %s: expected %s at byte %ld", method,
                  json.expected, (long)(json.at - params) + 1);
}

static gumption_status start_request(gumption_client *client, const char *method, const char *params,
                                     request **started) {
    request **link = &client->requests, *fresh = calloc(1, sizeof *fresh);
    gumption_status status = fresh ? write_request(client, method, params ? params : "{}")
                                   : report(client, GUMPTION_NO_MEMORY, "no memory for the request");
    client->bound.size = 0;
    client->bound.failed = 0;
    if (status != GUMPTION_OK) {
        free(fresh);
        return status;
    }
    fresh->id = ++client->last_id;
    while (*link) link = &(*link)->next;
    *started = *link = fresh;
    flush(client);
    return GUMPTION_OK;
}

gumption_status gumption_send(gumption_client *client, const char *method, const char *params, int64_t *id) {
    request *started = NULL;
    gumption_status status = client ? start_request(client, method, params, &started) : GUMPTION_INVALID;
    if (id) *id = started ? started->id : 0;
    return status;
}

gumption_status gumption_poll(gumption_client *client, int timeout_ms, int64_t *id) {
    if (!client) return GUMPTION_INVALID;
    free_requests(&client->current);
    gumption_status status = await_answer(client, NULL, timeout_ms);
    if (id) *id = client->current ? client->current->id : 0;
    return status;
}

gumption_status gumption_call(gumption_client *client, const char *method, const char *params,
                              int timeout_ms) {
    request *started = NULL;
    if (!client) return GUMPTION_INVALID;
    gumption_status status = start_request(client, method, params, &started);
    free_requests(&client->current); /* Not sooner: the arguments may point into the last answer. */
    if (status == GUMPTION_OK) status = await_answer(client, started, timeout_ms);
    if (status == GUMPTION_TIMEOUT) started->abandoned = 1;
    return status;
}

const gumption_value *gumption_result(const gumption_client *client) {
    return client && client->current ? gumption_get(&client->current->answer, "result") : NULL;
}

const gumption_value *gumption_error(const gumption_client *client) {
    return client && client->current ? gumption_get(&client->current->answer, "error") : NULL;
}

const char *gumption_message(const gumption_client *client) {
    return client ? client->message : "the client is NULL";
}

static size_t begin_binding(gumption_client *client) {
    size_t start = client->bound.size;
    put_tag(&client->bound, FRAME_MARK, 0, 4);
    return start;
}

static gumption_status end_binding(gumption_client *client, size_t start) {
    patch(&client->bound, start, client->bound.size - start - FRAME_HEADER);
    if (!client->bound.failed) return succeed(client);
    return report(client, GUMPTION_NO_MEMORY, "no memory for this value, or an earlier one was refused");
}

static gumption_status refuse_binding(gumption_client *client, const char *why) {
    if (!client) return GUMPTION_INVALID;
    client->bound.failed = 1;
    return report(client, GUMPTION_INVALID, "%s", why);
}

gumption_status gumption_bind_number(gumption_client *client, double number) {
    if (!client) return GUMPTION_INVALID;
    size_t start = begin_binding(client);
    put_double(&client->bound, number);
    return end_binding(client, start);
}

gumption_status gumption_bind_text(gumption_client *client, const char *text) {
    if (!client || !text) return refuse_binding(client, "the text is NULL");
    size_t start = begin_binding(client);
    put_text(&client->bound, text);
    return end_binding(client, start);
}

gumption_status gumption_bind_bytes(gumption_client *client, const void *data, size_t size) {
    if (!client || (size && !data)) return refuse_binding(client, "the data is NULL");
    size_t start = begin_binding(client);
    put_tag(&client->bound, 0xC6, size, 4);
    put(&client->bound, data, size);
    return end_binding(client, start);
}

gumption_status gumption_bind_column(gumption_client *client, const char *dtype, const void *data,
                                     size_t rows, size_t width) {
    const uint16_t one = 1;
    size_t size = item_size(dtype);
    if (!client || (rows && !data)) return refuse_binding(client, "the data is NULL");
    if (!size) return refuse_binding(client, "the dtype must be f8, f4, i8, i4 or u1");
    if (width < 1 || width > 3) return refuse_binding(client, "the width must be 1, 2 or 3");
    if (rows > MAX_BYTES / size / width) return refuse_binding(client, "the column is over 2 GiB");
    buffer *out = &client->bound;
    size_t start = begin_binding(client), bytes = rows * width * size;
    put_tag(out, 0xDF, 3, 4);
    put_text(out, "dtype"), put_text(out, dtype);
    put_text(out, "shape"), put_tag(out, 0xDD, width > 1 ? 2 : 1, 4), put_tag(out, 0xCE, rows, 4);
    if (width > 1) put_tag(out, 0xCE, width, 4);
    put_text(out, "data"), put_tag(out, 0xC6, bytes, 4);
    int little_endian = *(const unsigned char *)&one;
    if (little_endian) put(out, data, bytes);
    else for (size_t i = 0; i < bytes; i++) put(out, (const char *)data + (i ^ (size - 1)), 1);
    return end_binding(client, start);
}

static void reset(gumption_client *client) {
    hang_up(client, "", NULL);
    free_requests(&client->requests);
    free_requests(&client->current);
    release(&client->inbox);
    release(&client->outbox);
    release(&client->bound);
    client->sent = 0;
    strcpy(client->why_closed, "the client is not connected");
    client->message = "";
}

gumption_status gumption_connect(gumption_client *client, const char *host, int port, const char *token,
                                 int timeout_ms) {
    struct addrinfo hints, *addresses;
    char service[16];
    int64_t deadline = deadline_in(timeout_ms);
    if (!client) return GUMPTION_INVALID;
    if (port < 0 || port > 65535) return report(client, GUMPTION_INVALID, "%d is not a port", port);
    reset(client);
    if (!host) host = "127.0.0.1";
    snprintf(service, sizeof service, "%d", port ? port : 7733);
    memset(&hints, 0, sizeof hints);
    hints.ai_socktype = SOCK_STREAM;
    if (getaddrinfo(host, service, &hints, &addresses))
        return report(client, GUMPTION_CLOSED, "cannot find the host %s", host);
    for (struct addrinfo *next = addresses; next && client->socket == INVALID_SOCKET; next = next->ai_next)
        client->socket = dial(next, deadline);
    freeaddrinfo(addresses);
    if (client->socket == INVALID_SOCKET)
        return report(client, GUMPTION_CLOSED, "cannot connect to %s:%s", host, service);
    if (!token) return GUMPTION_OK;
    gumption_bind_text(client, token);
    gumption_status status = gumption_call(client, "auth", "{\"token\": ?}", time_left(deadline));
    if (status == GUMPTION_OK) return status;
    hang_up(client, "the token was not accepted: ", client->message);
    return status == GUMPTION_TIMEOUT ? report(client, GUMPTION_CLOSED, "%s", client->why_closed) : status;
}

gumption_client *gumption_new(void) {
    gumption_client *client = calloc(1, sizeof *client);
    if (!client) return NULL;
#ifdef _WIN32
    WSADATA winsock;
    if (WSAStartup(MAKEWORD(2, 2), &winsock)) {
        free(client);
        return NULL;
    }
#endif
    client->socket = INVALID_SOCKET;
    reset(client);
    return client;
}

void gumption_close(gumption_client *client) {
    if (!client) return;
    reset(client);
    free(client);
#ifdef _WIN32
    WSACleanup();
#endif
}
