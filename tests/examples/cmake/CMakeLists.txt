#   cmake -B build && cmake --build build && ctest --test-dir build --output-on-failure
#   cmake --build build --target countalloc-update      creates budget.json, or tightens it
cmake_minimum_required(VERSION 3.18)
project(words C)

find_package(countalloc 0.1 REQUIRED)
enable_testing()

add_executable(words words.c)
target_compile_options(words PRIVATE -g) # so that a failure names its line
target_link_libraries(words PRIVATE countalloc::countalloc)

countalloc_add_test(NAME words-allocations TARGET words BUDGET budget.json ARGS "the quick brown fox")
