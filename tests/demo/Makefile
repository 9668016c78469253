CXXFLAGS := -g

tests: orders_test.o orders.o
	$(CXX) -o $@ $^ -lgtest_main -lgtest -pthread
