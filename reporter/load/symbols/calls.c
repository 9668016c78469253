/* Reads the call sites of a function from DWARF. */
#include "load/symbols/calls.h"

#include "load/symbols/units.h"

#include <dwarf.h>

/* An attribute by its name in DWARF 5, or by that in the GNU extension to DWARF 4. */
static Dwarf_Attribute *either(Dwarf_Die *die, unsigned name, unsigned gnu_name, Dwarf_Attribute *result)
{
    return dwarf_attr(die, name, result) ? result : dwarf_attr(die, gnu_name, result);
}

static void add_call(struct calls *calls, Dwarf_Die *site)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr after = 0;
    Dwarf_Die callee;
    dwarf_formaddr(either(site, DW_AT_call_return_pc, DW_AT_low_pc, &attribute), &after);
    if (either(site, DW_AT_call_tail_call, DW_AT_GNU_tail_call, &attribute)) {
        calls->jump_count++;
        if (dwarf_formaddr(dwarf_attr(site, DW_AT_call_pc, &attribute), &calls->jump) != 0)
            calls->jump = after - 1;
    } else if (dwarf_formref_die(either(site, DW_AT_call_origin, DW_AT_abstract_origin, &attribute),
                                 &callee)) {
        *map_pair_slot(&calls->callees, after, 0) = mem_copy(&callee, sizeof callee);
    }
}

static void add_calls(struct calls *calls, Dwarf_Die *parent, unsigned depth)
{
    Dwarf_Die die;
    for (int status = dwarf_child(parent, &die); status == 0 && depth < DIE_NESTING_LIMIT;
         status = dwarf_siblingof(&die, &die)) {
        const int tag = dwarf_tag(&die);
        if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
            add_call(calls, &die);
        else if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block)
            add_calls(calls, &die, depth + 1);
    }
}

struct calls *calls_read(Dwarf_Die *function)
{
    struct calls *calls = NEW(struct calls);
    add_calls(calls, function, 0);
    return calls;
}

Dwarf_Die *calls_callee(struct calls *calls, Dwarf_Addr address)
{
    return *map_pair_slot(&calls->callees, address + 1, 0);
}
