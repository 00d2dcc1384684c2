// Checks or times MUL_MAT, and prints a line of JSON for each shape, with the keys that the HRX
// pipeline has for llama.cpp's test-backend-ops.

#include <iostream>
#include <sstream>
#include <stdexcept>

#include "device/program.h"
#include "mul_mat/problem.h"

namespace {

constexpr long long kLongestSide = 65536;

Shape parse_shape(const std::string& text) {
  std::istringstream stream(text);
  const auto side = [&](int next) {
    long long length = 0;
    if (!(stream >> length) || length < 1 || length > kLongestSide || stream.get() != next) {
      throw std::invalid_argument('"' + text + "\" is no shape; write MxNxK, each from 1 to " +
                                  std::to_string(kLongestSide));
    }
    return static_cast<std::size_t>(length);
  };
  return {side('x'), side('x'), side(std::istringstream::traits_type::eof())};
}

/// ggml lists four dimensions, beginning with the length of a row.
std::string dimensions(std::size_t columns, std::size_t rows, const std::string& between) {
  return std::to_string(columns) + between + std::to_string(rows) + between + '1' + between + '1';
}

/// The start of a record, with the keys that both kinds have.
std::string record_of(Shape shape) {
  const auto [m, n, k] = shape;
  return R"({"backend": ")" + std::string(device::backend()) + R"(0", "case": "MUL_MAT_f32_)" +
         dimensions(m, n, "x") + "_f16_" + dimensions(k, m, "x") + "_f16_" + dimensions(k, n, "x") +
         R"(", "op": "MUL_MAT", "type": "f32", "ne": [)" + dimensions(m, n, ", ") +
         R"(], "src0_type": "f16", "src0_ne": [)" + dimensions(k, m, ", ") +
         R"(], "src1_type": "f16", "src1_ne": [)" + dimensions(k, n, ", ") + "], ";
}

bool test(Shape shape) {
  const double error = Problem(shape).largest_error();
  const bool passed = error <= 1;
  const auto status = passed ? "OK" : "the error is " + std::to_string(error) + " times its bound";
  std::cout << record_of(shape) << R"("supported": true, "passed": )" << std::boolalpha << passed
            << R"(, "status": ")" << status << "\"}\n";
  return passed;
}

void perf(Shape shape) {
  const Problem problem(shape);
  const auto timing = device::measure(problem.stream(), [&] { problem.launch(); });
  const std::size_t operations = 2 * shape.m * shape.n * shape.k;
  std::cout << record_of(shape) << R"("runs": )" << timing.runs << R"(, "time_us": )"
            << timing.microseconds << R"(, "flops_per_run": )" << operations << R"(, "flops": )"
            << static_cast<double>(operations) / timing.microseconds * 1e6 << "}\n";
}

bool run(const device::Arguments& arguments) {
  if (arguments.size() < 2 || (arguments[0] != "test" && arguments[0] != "perf"))
    throw std::invalid_argument("give test or perf, and then shapes such as 37x53x129");
  bool passed = true;
  for (std::size_t at = 1; at < arguments.size(); ++at) {
    const auto shape = parse_shape(arguments[at]);
    if (arguments[0] == "perf") {
      perf(shape);
    } else if (!test(shape)) {
      passed = false;
    }
  }
  return passed;
}

}  // namespace

int main(int argc, char** argv) {
  return device::run_program(argc, argv, run);
}
