/* Finds the slots from the module's relocations, and lifts RELRO protection for each write. */
#include "elf/got.h"

#include "elf/loaded.h"

#include <sys/auxv.h>
#include <sys/mman.h>

struct redirection {
    const struct module *module;
    void *(*choose)(const char *, void *);
    void *arg;
    bool has_failed;
};

/* The protection that the loader gave to the page of `address`. */
static int protection_at(const struct module *module, uintptr_t address, uintptr_t page_size)
{
    size_t count;
    const Elf64_Phdr *segments = modules_program_headers(module->map, &count);
    int protection = PROT_READ;
    for (size_t i = 0; i < count; i++) {
        const uintptr_t start = module->bias + segments[i].p_vaddr, end = start + segments[i].p_memsz;
        const uint32_t flags = segments[i].p_flags;
        if (segments[i].p_type == PT_GNU_RELRO && address >= (start & -page_size) &&
            address < (end & -page_size))
            return PROT_READ;
        if (segments[i].p_type == PT_LOAD && address >= start && address < end)
            protection |= (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

static void redirect(const struct relocation *relocation, void *arg)
{
    struct redirection *redirection = arg;
    const uintptr_t address = (uintptr_t)relocation->place;
    if (!relocation_is_address(relocation) || relocation->addend != 0 || address % sizeof address != 0)
        return;
    const uintptr_t target = (uintptr_t)redirection->choose(relocation->name, redirection->arg);
    if (!target || *relocation->place == target)
        return;
    const uintptr_t page_size = getauxval(AT_PAGESZ), page = address & -page_size;
    const int protection = protection_at(redirection->module, address, page_size);
    const bool is_protected = !(protection & PROT_WRITE);
    if (is_protected && SYS(mprotect, page, page_size, protection | PROT_WRITE) < 0) {
        redirection->has_failed = true;
        return;
    }
    STORE_RELEASE(*relocation->place, target);
    if (is_protected)
        SYS(mprotect, page, page_size, protection);
}

bool got_redirect(const struct module *module, void *(*choose)(const char *, void *), void *arg)
{
    struct redirection redirection = {module, choose, arg, false};
    loaded_each_relocation(module, redirect, &redirection);
    return !redirection.has_failed;
}
