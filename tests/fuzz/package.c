/* Any bytes as a file that is both a module with split DWARF and that module's .dwp package. */
#include "load/symbols/package.h"
#include "base/memory.h"
#include "fuzz.h"

#include <fcntl.h>
#include <unistd.h>

static void find_units(struct package *package, Dwarf *skeletons)
{
    Dwarf_Off next;
    size_t header_size;
    for (Dwarf_Off at = 0; dwarf_nextcu(skeletons, at, &next, &header_size, NULL, NULL, NULL) == 0;
         at = next) {
        Dwarf_Die skeleton, unit = {0};
        if (dwarf_offdie(skeletons, at + header_size, &skeleton) &&
            package_find_unit(package, &skeleton, &unit))
            REQUIRE(unit.cu != skeleton.cu);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena scratch = {0};
    USE_ARENA(&scratch);
    const char *path = fuzz_file(data, size);
    const int fd = open(path, O_RDONLY);
    Dwarf *skeletons = dwarf_begin(fd, DWARF_C_READ);
    if (skeletons) {
        struct package *package = package_open(path, skeletons);
        find_units(package, skeletons);
        package_close(package);
    }
    dwarf_end(skeletons);
    close(fd);
    arena_clear(&scratch);
    return 0;
}
