/* The calls that a function makes, as an optimising compiler describes them. */
#pragma once

#include "base/map.h"

#include <elfutils/libdw.h>

struct calls {
    struct map callees; /* by return address */
    size_t jump_count;  /* of tail calls; clang leaves out those to the C library */
    Dwarf_Addr jump;    /* within one of them */
};

struct calls *calls_read(Dwarf_Die *function);

/* The function that the call which ends at `address` names, or NULL if it is made through a pointer. */
Dwarf_Die *calls_callee(struct calls *calls, Dwarf_Addr address);
