/* Gives the shim's spelling of a name in the reporter's memory. */
#include "load/symbols/demangle.h"

#include "base/memory.h"

const char *demangle(const char *symbol)
{
    static struct spelling room;
    return text_copy(spelling_of(symbol, &room));
}
