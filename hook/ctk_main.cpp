#include "ctk/command_line.hpp"

int main(int argc, char** argv) { return accel::ctk::run(argc, argv); }
