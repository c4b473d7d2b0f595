#include "app/routes.hpp"

int main(int argc, char** argv) {
  return accel::runtime_command(argc > 0 ? argv[0] : "", {argv + std::min(argc, 1), argv + argc});
}
