#include "results/tests/backend_ops.h"

namespace heddle::results {
namespace {

constexpr std::size_t kMostNames = 200'000;

/// Returns "f16_64x8x1x1" for the first "type=f16,ne=[64,8,1,1]" in `text`, or "" if there is none.
std::string tensor_in(std::string_view text) {
  const auto type = text.find("type=");
  const auto shape = text.find(",ne=[", type);
  const auto end = text.find(']', shape);
  if (end == std::string_view::npos) return "";
  return cat(text.substr(type + 5, shape - type - 5), '_',
             replace_all(replace_all(text.substr(shape + 5, end - shape - 5), " ", ""), ",", "x"));
}

std::string source_in(std::string_view parameters, int number) {
  const auto at = parameters.find(cat("src", number, "={"));
  return at == std::string_view::npos ? cat("nosrc", number, "_none")
                                      : tensor_in(parameters.substr(at));
}

std::string on_backend(std::string_view backend, std::string_view name) {
  return cat(backend, backend.empty() ? "" : "/", name);
}

}  // namespace

BackendOps::Case BackendOps::case_of(std::string_view backend, std::string_view op,
                                     std::string_view parameters) {
  const bool has_sources = contains(parameters, ",sources=") || contains(parameters, ",src0={");
  const auto result = has_sources ? tensor_in(parameters) : "";
  if (result.empty()) return {on_backend(backend, cat(op, '(', parameters, ')'))};
  return {on_backend(backend, cat(op, '_', result, '_', source_in(parameters, 0), '_',
                                  source_in(parameters, 1))),
          true};
}

bool BackendOps::is_record(const expr::Value& record) {
  return record["case"].is_string() &&
         (record.object().find("time_us") != nullptr || record["passed"].is_boolean());
}

void BackendOps::add_record(const expr::Value& record, protocol::Results& into) {
  const Case which{on_backend(record["backend"].string(), record["case"].string()), true};
  const auto& status = record["status"].string();
  const bool is_unsupported = record["supported"].is_boolean() && !record["supported"].truthy();
  if (is_unsupported) {
    add_test(which, "unsupported", std::string(trim(status)), into);
    return;
  }
  if (record["passed"].is_boolean())
    add_test(which, record["passed"].truthy() ? "passed" : "failed", status == "FAIL" ? "" : status,
             into);
  if (const auto* time = record.object().find("time_us")) add_time(which, number_of(*time), into);
}

void BackendOps::add_test(const Case& which, std::string status, std::string message,
                          protocol::Results& into) {
  auto name = which.name;
  if (which.is_from_file && uses_.size() < kMostNames) {
    const int use = ++uses_[std::hash<std::string>()(name)];
    if (use > 1) name += cat(" #", use);
  }
  (which.is_from_file ? from_file_ : built_in_)
      .add({.name = std::move(name), .status = std::move(status), .message = std::move(message)},
           into);
}

void BackendOps::add_time(const Case& which, double microseconds, protocol::Results& into) {
  (which.is_from_file ? from_file_ : built_in_).add_time(which.name, microseconds / 1e6, into);
}

void BackendOps::finish(protocol::Results& into) {
  (from_file_.size() > 0 ? from_file_ : built_in_).finish(into);
  *this = {};
}

}  // namespace heddle::results
