/* Splits and filters a command line. */
#include "run/suites/arguments.h"

#include "base/text.h"

#include <string.h>

bool arguments_among(const char *name, const char *names)
{
    while (name && *names) {
        const size_t length = strcspn(names, " ");
        if (strlen(name) == length && strncmp(name, names, length) == 0)
            return true;
        names += length + (names[length] == ' ');
    }
    return false;
}

argument_list arguments_split(const strings *words, bool (*takes_word)(const char *name))
{
    argument_list arguments = {0};
    bool only_operands = false;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->at[i], *equals = strchrnul(word, '=');
        struct argument argument = {0};
        PUSH(argument.words, word);
        only_operands |= text_same(word, "--");
        if (word[0] == '-' && !only_operands) {
            argument.name = text_copy_part(word, (size_t)(equals - word));
            argument.value = *equals ? equals + 1 : NULL;
            if (!*equals && i + 1 < words->count && takes_word && takes_word(argument.name))
                PUSH(argument.words, argument.value = words->at[++i]);
        }
        PUSH(arguments, argument);
    }
    return arguments;
}

const struct argument *arguments_find(const argument_list *arguments, const char *names)
{
    const struct argument *last = NULL;
    EACH(argument, *arguments)
        if (arguments_among(argument->name, names))
            last = argument;
    return last;
}

static strings words_without(const argument_list *arguments, const char *names, bool keep_operands)
{
    strings words = {0};
    EACH(argument, *arguments)
        if (argument->name ? !arguments_among(argument->name, names) : keep_operands)
            EACH(word, argument->words)
                PUSH(words, *word);
    return words;
}

strings arguments_without(const argument_list *arguments, const char *names)
{
    return words_without(arguments, names, true);
}

strings arguments_options_without(const argument_list *arguments, const char *names)
{
    return words_without(arguments, names, false);
}
