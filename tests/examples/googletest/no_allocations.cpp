// A zero-allocation assertion for GoogleTest. Without the shim it is skipped, because nothing was measured.
//
//   c++ no_allocations.cpp $(pkg-config --cflags --libs countalloc gtest_main) -o no_allocations
//   allocdiff run -- ./no_allocations
//
// Set REGRESS in its environment (allocdiff run --env REGRESS=1) to see it fail.
#include <countalloc.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <vector>

namespace
{

// Succeeds if step() no longer allocates once it is warm.
template <typename Step> testing::AssertionResult AllocatesNothing(const char *name, Step step)
{
    countalloc_stats stats;
    const auto call = [](void *arg) { (*static_cast<Step *>(arg))(); };
    if (countalloc_probe(name, call, &step, nullptr, &stats) != 0)
        return testing::AssertionFailure() << name << " was not measured";
    if (stats.allocs != 0)
        return testing::AssertionFailure()
               << name << " made " << stats.allocs << " allocations in " << stats.ops << " calls";
    return testing::AssertionSuccess();
}

class Allocations : public testing::Test
{
  protected:
    void SetUp() override
    {
        if (!countalloc_active())
            GTEST_SKIP() << "libcountalloc.so is not preloaded";
    }
};

TEST_F(Allocations, RefillingKeepsTheCapacity)
{
    const bool regress = std::getenv("REGRESS") != nullptr;
    std::vector<int> samples;
    const auto refill = [&] {
        samples.clear();
        if (regress)
            samples.shrink_to_fit();
        samples.resize(100);
    };
    EXPECT_TRUE(AllocatesNothing("samples/refill", refill));
}

} // namespace
