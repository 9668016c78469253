// Google Benchmark's MemoryManager, fed by countalloc. The figures are in its JSON output.
//
//   c++ -O2 memory_manager.cpp $(pkg-config --cflags --libs countalloc benchmark) -o memory_manager
//   allocdiff run --peak -- ./memory_manager --benchmark_format=json
//
// Google Benchmark starts the manager before its own set-up, so each run includes a few allocations of the
// framework's. To gate on the loop alone, give it a window, as BM_Fill does, and exclude 'memory-manager/*'.
#include <benchmark/benchmark.h>
#include <countalloc.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace
{

class CountallocManager : public benchmark::MemoryManager
{
  public:
    // Entering a name again adds to it, so each run has a name of its own.
    void Start() override
    {
        name_ = "memory-manager/" + std::to_string(++runs_);
        countalloc_begin_process(name_.c_str());
    }

    // Release 1.8 changed the pointer to a reference. One of these overrides, whichever is installed.
    void Stop(Result *result)
    {
        Stop(*result);
    }

    void Stop(Result &result)
    {
        countalloc_end(name_.c_str(), 1);
        countalloc_stats stats;
        if (countalloc_read(name_.c_str(), &stats) != 0) {
            std::fprintf(stderr, "%s was not measured\n", name_.c_str());
            std::abort();
        }
        result.num_allocs = static_cast<int64_t>(stats.allocs);
        result.total_allocated_bytes = static_cast<int64_t>(stats.bytes);
        result.net_heap_growth = stats.net_bytes;
        // The field has no value for unknown, and without --peak a zero would look like a measurement.
        result.max_bytes_used = stats.peak_bytes == UINT64_MAX ? -1 : static_cast<int64_t>(stats.peak_bytes);
    }

  private:
    std::string name_;
    unsigned runs_ = 0;
};

void BM_Fill(benchmark::State &state)
{
    const std::string name = "fill(blocks: " + std::to_string(state.range(0)) + ")";
    COUNTALLOC_SCOPE(name.c_str(), static_cast<uint64_t>(state.max_iterations));
    while (state.KeepRunning())
        for (int64_t i = 0; i < state.range(0); i++) {
            std::vector<char> block(100);
            benchmark::DoNotOptimize(block.data());
        }
}

BENCHMARK(BM_Fill)->Arg(1)->Arg(3)->Iterations(16);

} // namespace

int main(int argc, char **argv)
{
    benchmark::Initialize(&argc, argv);
    CountallocManager manager;
    if (countalloc_active())
        benchmark::RegisterMemoryManager(&manager);
    else
        std::fputs("libcountalloc.so is not preloaded, so allocations are not reported\n", stderr);
    benchmark::RunSpecifiedBenchmarks();
    benchmark::RegisterMemoryManager(nullptr);
    benchmark::Shutdown();
    return 0;
}
