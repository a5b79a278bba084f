/* A client for Gumption's AI server: C99, POSIX or Winsock, no dependencies.
 *
 * Text is UTF-8. Time-outs are in milliseconds: 0 never waits, and a negative one waits for ever.
 * A client belongs to one thread at a time; clients share nothing.
 */
#ifndef GUMPTION_H
#define GUMPTION_H

#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(GUMPTION_SHARED)
#define GUMPTION_API __declspec(dllexport)
#else
#define GUMPTION_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct gumption_client gumption_client;
typedef struct gumption_value gumption_value;

typedef enum {
    GUMPTION_OK = 0,
    GUMPTION_REFUSED = 1,  /* The server answered with an error: see gumption_error. */
    GUMPTION_TIMEOUT = 2,  /* No answer yet. The connection is still good. */
    GUMPTION_CLOSED = 3,   /* There is no connection, or it has ended. */
    GUMPTION_INVALID = 4,  /* A mistake in the arguments. Nothing was sent. */
    GUMPTION_NO_MEMORY = 5
} gumption_status;

typedef enum {
    GUMPTION_MISSING = 0, /* The type of a NULL pointer. */
    GUMPTION_NULL = 1,
    GUMPTION_BOOL = 2,
    GUMPTION_NUMBER = 3,
    GUMPTION_TEXT = 4,
    GUMPTION_BYTES = 5,
    GUMPTION_ARRAY = 6,
    GUMPTION_OBJECT = 7,
    GUMPTION_COLUMN = 8 /* Raw numbers: read them with gumption_doubles or gumption_floats. */
} gumption_type;

/* ---- The connection ---- */

/* NULL when memory runs out. gumption_close hangs up and frees the client. */
GUMPTION_API gumption_client *gumption_new(void);
GUMPTION_API void gumption_close(gumption_client *client);

/* A NULL host is 127.0.0.1, port 0 is 7733, and the token may be NULL. Connecting again forgets all
 * unanswered requests. The time-out does not cover looking up a host's name. */
GUMPTION_API gumption_status gumption_connect(gumption_client *client, const char *host, int port,
                                              const char *token, int timeout_ms);

/* Why the last function that returned a status failed, or "". */
GUMPTION_API const char *gumption_message(const gumption_client *client);

/* ---- Requests ----
 *
 * `params` is the JSON text of an object, or NULL. Each `?` that stands for a value in it takes the next
 * bound value. Binding copies; the next call or send uses up all that is bound, even if it fails.
 */

/* dtype is "f8" (double), "f4" (float), "i8" (int64_t), "i4" (int32_t) or "u1" (uint8_t).
 * `data` holds rows * width of them; width is 1, or 2 or 3 for vectors. */
GUMPTION_API gumption_status gumption_bind_column(gumption_client *client, const char *dtype,
                                                  const void *data, size_t rows, size_t width);
GUMPTION_API gumption_status gumption_bind_number(gumption_client *client, double number);
GUMPTION_API gumption_status gumption_bind_text(gumption_client *client, const char *text);
GUMPTION_API gumption_status gumption_bind_bytes(gumption_client *client, const void *data, size_t size);

/* Send and wait. After a time-out the server still does the work, and the late answer is dropped. */
GUMPTION_API gumption_status gumption_call(gumption_client *client, const char *method, const char *params,
                                           int timeout_ms);

/* Send without waiting; poll gives one answer at a time, with the id that send gave. `id` may be NULL. */
GUMPTION_API gumption_status gumption_send(gumption_client *client, const char *method, const char *params,
                                           int64_t *id);
GUMPTION_API gumption_status gumption_poll(gumption_client *client, int timeout_ms, int64_t *id);

/* ---- Answers ----
 *
 * Values live until the client's next call, poll, connect or close. Every reader accepts NULL and a value
 * of the wrong type, and then gives NULL, 0 or the fallback, so look-ups can be chained.
 */

GUMPTION_API const gumption_value *gumption_result(const gumption_client *client);
/* After GUMPTION_REFUSED: an object with "code", "message" and perhaps "data". */
GUMPTION_API const gumption_value *gumption_error(const gumption_client *client);

GUMPTION_API gumption_type gumption_type_of(const gumption_value *value);
/* Items of an array, members of an object, rows of a column, or bytes of text and bytes. */
GUMPTION_API size_t gumption_count(const gumption_value *value);
GUMPTION_API const gumption_value *gumption_get(const gumption_value *object, const char *name);
/* An item of an array or a member of an object; gumption_name_at gives the member's name. */
GUMPTION_API const gumption_value *gumption_at(const gumption_value *value, size_t index);
GUMPTION_API const char *gumption_name_at(const gumption_value *object, size_t index);
/* A bool is 0 or 1. */
GUMPTION_API double gumption_number(const gumption_value *value, double fallback);
/* Text or bytes, with a zero byte after them. */
GUMPTION_API const char *gumption_text(const gumption_value *value);

/* Copy a column, an array or a number, row after row; what is not a number becomes NaN.
 * They write at most `capacity` numbers, and return how many there are. */
GUMPTION_API size_t gumption_doubles(const gumption_value *value, double *out, size_t capacity);
GUMPTION_API size_t gumption_floats(const gumption_value *value, float *out, size_t capacity);

/* Write a value as JSON, with columns as arrays and bytes as base64. Like snprintf, it writes at most
 * `capacity` bytes, the closing zero included, and returns the length of the whole text. */
GUMPTION_API size_t gumption_json(const gumption_value *value, char *out, size_t capacity);

#ifdef __cplusplus
}
#endif

#endif
