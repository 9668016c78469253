/* Makes JSON values from text and amounts, and writes large documents a piece at a time. */
#include "base/json.h"

#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { FLAGS = JSON_ENCODE_ANY | JSON_REAL_PRECISION(15) };

json_t *json_text(const char *text)
{
    return text ? json_string(text_utf8(text)) : json_null();
}

json_t *json_texts(const strings *texts)
{
    json_t *array = json_array();
    EACH(text, *texts)
        json_array_append_new(array, json_text(*text));
    return array;
}

json_t *json_figure(int64_t figure)
{
    return figure == UNKNOWN ? json_null() : json_integer(figure);
}

json_t *json_exact(long double value)
{
    return value == truncl(value) && fabsl(value) < 0x1p63L ? json_integer((json_int_t)value)
                                                            : json_real((double)value);
}

/* json_dumpf would call fwrite for every token. */
static void write_value(FILE *out, const json_t *value)
{
    char *text = json_dumps(value, FLAGS);
    if (!text)
        out_of_memory();
    /* GitHub Actions takes "##[" anywhere in a log for the start of a workflow command, so it is escaped. */
    const char *rest = text;
    for (const char *command; (command = strstr(rest, "##[")); rest = command + 1)
        fprintf(out, "%.*s\\u0023", (int)(command - rest), rest);
    fputs(rest, out);
    free(text);
}

struct json_stream json_stream_open(FILE *out, json_t *document, const char *key)
{
    if (document) {
        const char *name;
        json_t *value;
        fputs("{\n", out);
        json_object_foreach(document, name, value) {
            fprintf(out, "  \"%s\": ", name);
            write_value(out, value);
            fputs(",\n", out);
        }
        fprintf(out, "  \"%s\": ", key);
    }
    fputc('[', out);
    const struct json_stream stream = {out, .in_document = document != NULL};
    json_decref(document);
    return stream;
}

void json_stream_add(struct json_stream *stream, json_t *element)
{
    fputs(stream->written++ > 0 ? ",\n    " : "\n    ", stream->out);
    write_value(stream->out, element);
    json_decref(element);
}

void json_stream_close(struct json_stream *stream)
{
    fputs(stream->in_document ? "\n  ]\n}\n" : "\n]\n", stream->out);
}
