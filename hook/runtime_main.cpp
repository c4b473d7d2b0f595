#include "app/routes.hpp"

int main(int argc, char** argv) { return accel::runtime_command({argv + std::min(argc, 1), argv + argc}); }
