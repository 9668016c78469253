/* Counts the words of each argument, at the cost of one copy of it. */
#define _POSIX_C_SOURCE 200809L
#include <countalloc.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t count_words(const char *text)
{
    COUNTALLOC_SCOPE("words/count", 1);
    char *copy = strdup(text), *rest = NULL;
    if (!copy)
        abort();
    size_t count = 0;
    for (const char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        count++;
    free(copy);
    return count;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        printf("%zu\n", count_words(argv[i]));
    return 0;
}
