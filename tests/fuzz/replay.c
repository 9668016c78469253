/* Stands in for libFuzzer: gives the target each file that is named, once, and prints its name first. */
#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        struct stat status;
        FILE *file = fopen(argv[i], "rb");
        REQUIRE(file && fstat(fileno(file), &status) == 0);
        const size_t size = (size_t)status.st_size;
        uint8_t *data = malloc(size);
        REQUIRE(data && fread(data, 1, size, file) == size);
        fclose(file);
        LLVMFuzzerTestOneInput(data, size);
        free(data);
    }
    return 0;
}
