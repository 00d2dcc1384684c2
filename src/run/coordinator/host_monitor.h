#pragma once

#include <map>
#include <optional>

#include "hosts/dispatch/dispatcher.h"
#include "run/coordinator/child_processes.h"
#include "run/coordinator/recorder.h"

namespace heddle::run {

/// Reports the state of each host that the dispatcher has asked about. A remote proxy watches each
/// other host, and also copies heddle there before any job needs it.
class HostMonitor {
 public:
  HostMonitor(ChildProcesses& children, Recorder& recorder, const hosts::Hosts& hosts,
              hosts::Dispatcher& dispatcher, const StringMap& environment,
              std::size_t concurrent_jobs)
      : children_(children),
        recorder_(recorder),
        hosts_(hosts),
        dispatcher_(dispatcher),
        environment_(environment),
        concurrent_jobs_(concurrent_jobs) {}

  void begin(std::size_t host);
  /// Sends no job to the host for a while, and tells the user. `why` starts with the host's name.
  void give_up_on(std::size_t host, const std::string& why);
  void end(std::size_t host);
  void end_all();

  /// Does what is due by the `deadline`.
  void tick();
  [[nodiscard]] Instant deadline() const;

 private:
  struct Watch {
    ChildProcesses::Id proxy = 0;
    Instant since = now();
    bool answered = false;
  };

  void lose(std::size_t host, const std::string& why);

  ChildProcesses& children_;
  Recorder& recorder_;
  const hosts::Hosts& hosts_;
  hosts::Dispatcher& dispatcher_;
  const StringMap& environment_;
  std::size_t concurrent_jobs_;
  std::map<std::size_t, Watch> watches_;
  /// When each host that is down may be tried again.
  std::map<std::size_t, Instant> down_;
  hosts::HostReport local_;
  Instant local_due_ = kNever;
};

}  // namespace heddle::run
