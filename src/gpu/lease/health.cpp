#include "gpu/lease/health.h"

#include "gpu/devices/visibility.h"
#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/files.h"
#include "support/os/process.h"

namespace heddle::lease {

std::string run_health_check(const protocol::GpuRequest& request, const gpu::Gpu& gpu,
                             StringMap environment, const std::function<bool()>& give_up) {
  constexpr double kLimitSeconds = 600;
  const auto& check = request.health_check;
  if (check.empty()) return {};
  gpu::forget_visibility(environment);
  gpu::confine(environment, {gpu}, request.vendors);
  const Instant start = now();
  const auto result =
      capture_within(shell_command(check, std::move(environment)), kLimitSeconds, give_up);
  if (!result && now() < start + kLimitSeconds) throw Error("its health check was interrupted");
  if (!result) return cat("the health check took more than ", format_duration(kLimitSeconds));
  if (result->exit_code == 0) return {};
  const auto said = words(result->out + '\n' + result->err, "\n");
  return cat("the health check ended with exit code ", result->exit_code,
             said.empty() ? "" : ": " + printable(said.back().substr(0, 200)));
}

}  // namespace heddle::lease
