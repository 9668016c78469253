/* Opens each file with libdwfl, which also finds its separate debug file. */
#include "load/functions/module_files.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static bool has_build_id(Dwfl_Module *file, const char *wanted)
{
    const unsigned char *bytes;
    GElf_Addr address;
    const int length = dwfl_module_build_id(file, &bytes, &address);
    if (length <= 0 || !wanted)
        return length <= 0 && !wanted;
    const char *found = "";
    for (int i = 0; i < length; i++)
        found = text_format("%s%02x", found, bytes[i]);
    return strcmp(found, wanted) == 0;
}

static void visit_file(const struct module *module, module_visitor *visit, void *arg)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct stat status;
    if (stat(module->path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *file = dwfl_report_elf(session, module_name(module), module->path, -1, 0, true);
    dwfl_report_end(session, NULL, NULL);
    if (file && has_build_id(file, module->build_id))
        visit(module, file, arg);
    dwfl_end(session);
}

void module_files_each(const struct run *run, bool just_ran, module_visitor *visit, void *arg)
{
    /* A gate must not wait on a server, or depend on what it answers. */
    const char *servers = text_copy(getenv("DEBUGINFOD_URLS"));
    unsetenv("DEBUGINFOD_URLS");
    EACH(each, run->modules) {
        const struct module *module = *each;
        const bool is_decoder = text_starts(module_name(module), "libZy");
        if (!module_is_runtime(module) && !is_decoder && (module->build_id || just_ran))
            visit_file(module, visit, arg);
    }
    if (servers)
        setenv("DEBUGINFOD_URLS", servers, true);
}
