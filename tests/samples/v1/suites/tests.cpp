/* The GoogleTest suite whose dumps lie beside it. Head is built with a larger BLOCKS. */
#include <cstdlib>
#include <gtest/gtest.h>

#ifndef BLOCKS
#define BLOCKS 2
#endif

TEST(Blocks, Several)
{
    for (int i = 0; i < BLOCKS; i++) {
        void *volatile block = std::malloc(100);
        std::free(block);
    }
}

TEST(Blocks, Skipped)
{
    GTEST_SKIP();
}

TEST(Blocks, None)
{
}
