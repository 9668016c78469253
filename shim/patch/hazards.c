/* Lists the functions that are not called and left in the ordinary way, such as setjmp. */
#include "patch/hazards.h"

#include "shared/name_glob.h"

#include <sys/auxv.h>

static const char *const returning_twice[] = {"setjmp",       "_setjmp",     "sigsetjmp",     "__sigsetjmp",
                                              "vfork",        "__vfork",     "__libc_vfork",  "getcontext",
                                              "__getcontext", "swapcontext", "__swapcontext", NULL};
static const char *const finding_caller[] = {"dlopen",  "dlopen@*", "dlmopen",  "dlmopen@*",       "dlsym",
                                             "dlsym@*", "dlvsym",   "dlvsym@*", "dl_iterate_phdr", NULL};
static const char *const unwinding[] = {"_Unwind_*",       "uw_*_context*",     "unw_*",          "__unw_*",
                                        "_U*_getcontext*", "unwind_phase[12]*", "_ZN9libunwind*", NULL};
static const char *const for_compiler[] = {
    "__x86_*_thunk*", "__llvm_retpoline_*",  "__morestack*", "mcount",          "_mcount",
    "__fentry__",     "OUTLINED_FUNCTION_*", "__restore_rt", "__start_context", NULL};

static const struct {
    const char *const *globs, *reason;
} hazards[] = {
    {returning_twice, "it can return twice"},
    {finding_caller, "what it does depends on its return address"},
    {unwinding, "it is part of the unwinder"},
    {for_compiler, "it is not called in the ordinary way"},
};

const char *hazard_of(const struct symbol *function)
{
    if (function->address == getauxval(AT_ENTRY))
        return "it is the program's entry point, which has no caller";
    for (size_t i = 0; i < LENGTH(hazards); i++)
        for (const char *const *glob = hazards[i].globs; *glob; glob++)
            if (name_glob_matches(*glob, function->name))
                return hazards[i].reason;
    return NULL;
}
