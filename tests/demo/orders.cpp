#include "orders.h"

long total_due(const std::vector<Item> &items)
{
    long cents = 0;
    for (const Item &item : items)
        if (!item.is_paid)
            cents += item.cents;
    return cents;
}
