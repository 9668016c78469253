/* The frameworks whose tests a glob has to name. They are known only so that their bookkeeping is left out.
 */
#include "suites/framework.h"

const struct framework framework_criterion = {
    .name = "Criterion",
    .marker = "CRITERION_ALWAYS_SUCCEED",
    .library = "libcriterion",
    .own_functions = (const char *const[]){"criterion_", "cri_", "bxf", NULL},
};

/* Its operator new keeps a record of each block for its leak check, and so works for the caller. */
const struct framework framework_cpputest = {
    .name = "CppUTest",
    .marker = "ran nothing, ",
    .own_functions =
        (const char *const[]){"_Z*SimpleString", "_Z*UtestShell", "_Z*TestRegistry", "_Z*TestOutput",
                              "_Z*CommandLine", "_Z*10createTestEv", "_ZN5Utest", NULL},
    .helpers = (const char *const[]){"_Zn", "_Zd", "_Z*MemoryLeak", "_Z*MemoryAllocator", "_Z*mem_leak_",
                                     "_Z*operator_", "_Z*checkedMalloc", "cpputest_", NULL},
};
