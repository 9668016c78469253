/* A test executable's command line, split into options and operands, so that parts of it can be replaced. */
#pragma once

#include "base/memory.h"

struct argument {
    const char *name;  /* of an option, without its value; NULL for an operand */
    const char *value; /* or NULL */
    strings words;     /* as they were given */
};

typedef VECTOR(struct argument) argument_list;

/* Wherever a function takes `names`, that is a list of options with a space between each two. */
bool arguments_among(const char *name, const char *names);

/* `takes_word` says whether an option without `=` has its value in the next word. It may be NULL. */
argument_list arguments_split(const strings *words, bool (*takes_word)(const char *name));

/* The last option with one of these names, or NULL. */
const struct argument *arguments_find(const argument_list *arguments, const char *names);

/* The words of the arguments, less the options with these names. */
strings arguments_without(const argument_list *arguments, const char *names);

/* The same, less the operands too. */
strings arguments_options_without(const argument_list *arguments, const char *names);
