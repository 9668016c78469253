// An ordinary GoogleTest suite, which knows nothing of countalloc.
#include "orders.h"

#include <gtest/gtest.h>

TEST(Orders, Empty)
{
    EXPECT_EQ(total_due({}), 0);
}

TEST(Orders, PartlyPaid)
{
    EXPECT_EQ(total_due({{"Cast iron frying pan", 3499, false}, {"Olive wood spatula", 899, true}}), 3499);
}

TEST(Orders, Large)
{
    const std::vector<Item> items(100, {"Stoneware serving plate", 1250, false});
    EXPECT_EQ(total_due(items), 125000);
}
