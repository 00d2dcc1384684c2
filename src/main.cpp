#include <cstddef>

#include "cli/cli.h"

int main(int argc, char** argv) {
  return heddle::cli::run_program({argv, static_cast<std::size_t>(argc)});
}
