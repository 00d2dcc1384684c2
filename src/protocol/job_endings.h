#pragma once

#include <string>
#include <utility>

#include "protocol/events.h"

// Named constructors for the result of a job that ends for a reason outside its steps.
namespace heddle::protocol {

[[nodiscard]] inline JobFinished job_failed(std::string message) {
  return {.result = Result::failure, .message = std::move(message)};
}

[[nodiscard]] inline JobFinished job_cancelled(std::string message = {}) {
  return {.result = Result::cancelled, .message = std::move(message)};
}

[[nodiscard]] inline JobFinished job_timed_out(std::string message) {
  return {.result = Result::cancelled, .timed_out = true, .message = std::move(message)};
}

[[nodiscard]] inline JobFinished job_without_host(std::string reason) {
  return {.result = Result::skipped, .message = std::move(reason), .no_host = true};
}

}  // namespace heddle::protocol
