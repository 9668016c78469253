/* Parses an order with jansson, and adds up what is still to be paid. */
#define _POSIX_C_SOURCE 200809L
#include <countalloc.h>
#include <jansson.h>

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { ORDERS = 1000 };

static const char document[] = "{\"id\": 1042, \"items\": ["
                               "{\"name\": \"kettle\", \"cents\": 3499, \"status\": \"due\"},"
                               "{\"name\": \"teapot\", \"cents\": 2150, \"status\": \"paid\"},"
                               "{\"name\": \"oolong\", \"cents\": 899, \"status\": \"due\"}]}";

static bool is_due(const json_t *item)
{
    const char *status = json_string_value(json_object_get(item, "status"));
    return strcmp(status, "due") == 0;
}

static json_t *parse_order(const char *text)
{
    COUNTALLOC_SCOPE("order/parse", 1);
    return json_loads(text, 0, NULL);
}

static json_int_t total_due(const json_t *order)
{
    COUNTALLOC_SCOPE("order/total", 1);
    const json_t *items = json_object_get(order, "items");
    json_int_t cents = 0;
    for (size_t i = 0; i < json_array_size(items); i++)
        if (is_due(json_array_get(items, i)))
            cents += json_integer_value(json_object_get(json_array_get(items, i), "cents"));
    return cents;
}

int main(void)
{
    for (int i = 0; i < ORDERS; i++) {
        json_t *order = parse_order(document);
        if (total_due(order) != 3499 + 899)
            return EXIT_FAILURE;
        json_decref(order);
    }
    return EXIT_SUCCESS;
}
