/* libFuzzer's own mutations seldom leave JSON whole, so half of the time a number is swapped for another. */
#include <ctype.h>
#include <stdint.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    static const char *const numbers[8] = {
        "0", "1", "2", "5", "1000", "4294967296", "4611686018427387904", "9223372036854775807"};
    const char *number = numbers[seed / 2 % 8];
    const size_t length = strlen(number);
    size_t start = size > 0 ? seed / 16 % size : 0;
    while (start < size && !(start > 0 && strchr(":,[ ", data[start - 1]) && isdigit(data[start])))
        start++;
    size_t end = start;
    while (end < size && isdigit(data[end]))
        end++;
    if (seed % 2 || start == end || size - (end - start) + length > capacity)
        return LLVMFuzzerMutate(data, size, capacity);
    memmove(data + start + length, data + end, size - end);
    for (size_t i = 0; i < length; i++)
        data[start + i] = (uint8_t)number[i];
    return size - (end - start) + length;
}
