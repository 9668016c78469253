/* Reads a function's result and parameters from DWARF. */
#include "load/symbols/signatures.h"

#include "base/text.h"

#include <dwarf.h>
#include <fnmatch.h>

/* The type of a DIE without typedefs and qualifiers. False for void. */
static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}

/* Rust has no void, and uses `*mut u8` or `*mut c_void` for it. */
static bool is_untyped_pointer(Dwarf_Die *type)
{
    Dwarf_Die target;
    const char *name = dwarf_diename(type);
    return dwarf_tag(type) == DW_TAG_pointer_type &&
           (!type_of(type, &target) || text_same(name, "*mut u8") || (name && text_ends(name, "::c_void")));
}

/* An unsigned integer as wide as a pointer is a size. Any other integer may be an index or a flag, and must
 * be named as a size. */
static bool is_size(Dwarf_Die *parameter)
{
    Dwarf_Die type;
    Dwarf_Attribute attribute;
    Dwarf_Word encoding = 0;
    if (!type_of(parameter, &type))
        return false;
    if (text_same(dwarf_diename(&type), "Layout"))
        return true;
    dwarf_formudata(dwarf_attr(&type, DW_AT_encoding, &attribute), &encoding);
    if (dwarf_tag(&type) != DW_TAG_base_type || (encoding != DW_ATE_signed && encoding != DW_ATE_unsigned))
        return false;
    const char *name = dwarf_diename(parameter);
    return (encoding == DW_ATE_unsigned && dwarf_bytesize(&type) == sizeof(size_t)) ||
           (name && fnmatch("@(n|*size*|*sz*|*len*|*byte*|*count*)", name, FNM_EXTMATCH | FNM_CASEFOLD) == 0);
}

enum signature signature_of(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    Dwarf_Die defined = *function, result, child;
    /* An inlined or cloned instance may have lost parameters, so read its abstract origin. */
    dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &defined);
    bool takes_size = false, has_parameters = false;
    for (int status = dwarf_child(&defined, &child); status == 0; status = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) == DW_TAG_formal_parameter) {
            has_parameters = true;
            takes_size |= is_size(&child);
        }
    /* With line-table-only debug information (-g1), no function has a type or parameters. */
    if (!type_of(&defined, &result))
        return has_parameters || dwarf_hasattr_integrate(&defined, DW_AT_prototyped) ? SIGNATURE_NO_RESULT
                                                                                     : SIGNATURE_OTHER;
    return takes_size && is_untyped_pointer(&result) ? SIGNATURE_ALLOCATOR : SIGNATURE_OTHER;
}
