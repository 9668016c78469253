// The demo's library.
#pragma once

#include <string>
#include <vector>

struct Item {
    std::string description;
    long cents;
    bool is_paid;
};

// What is still to be paid of an order, in cents.
long total_due(const std::vector<Item> &items);
