/* The table of test frameworks. */
#include "run/suites/framework.h"

#include "base/text.h"

const struct framework *const frameworks[] = {
    &framework_googletest, &framework_catch2_v2, &framework_catch2_v3,
    &framework_doctest,    &framework_libtest,   NULL,
};

const struct framework *framework_named(const char *name)
{
    const struct framework *const *framework = frameworks;
    while (*framework && !text_same((*framework)->name, name))
        framework++;
    return *framework;
}
