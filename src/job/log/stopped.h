#pragma once

namespace heddle::job {

/// Thrown out of work that was stopped by a cancel or a timeout. It is no `Error`, so that nothing
/// takes it for a failure of that work.
struct Stopped {};

}  // namespace heddle::job
