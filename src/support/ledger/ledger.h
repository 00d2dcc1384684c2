#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/job_spec.h"
#include "support/os/fd.h"

// Things that someone must undo: a folder with a file for each. The process in charge of one locks
// its file, so a file without a lock is a dead process's. docs/guides/instances.md gives the
// format.
namespace heddle::ledger {

constexpr int kFormat = 1;

struct Record {
  int format = kFormat;
  std::string kind;
  /// What its kind needs to know.
  expr::Value details;
  protocol::Owner owner;
  /// Seconds since 1970.
  double since = 0;

  // The rest is told by the file's name, its further lines and the kernel.
  std::string name;
  Strings notes;
  /// A living process is in charge of it.
  bool held = false;
  /// Why it cannot be read; empty if it can.
  std::string damage;

  static void fields(auto& self, auto&& field) {
    field("format", self.format);
    field("kind", self.kind);
    field("details", self.details);
    field("owner", self.owner);
    field("since", self.since);
  }
};

/// In the order of their names.
[[nodiscard]] std::vector<Record> list(const std::string& folder);
/// Adds a line to a record that is there. Anyone may.
void add_note(const std::string& folder, const std::string& name, std::string_view note);

[[nodiscard]] protocol::Owner this_process();
[[nodiscard]] bool is_alive(const protocol::Owner& owner);

/// A record that this process is in charge of. It stays unless it is settled.
class Entry {
 public:
  /// With `durable` it is on the disk when this returns. Throws `Error`.
  Entry(const std::string& folder, Record record, bool durable);
  /// Nothing if it is gone, or if its holder does not let go within `wait_hooks` seconds.
  [[nodiscard]] static std::optional<Entry> take_over(const std::string& folder,
                                                      const std::string& name, double wait_hooks);

  /// As the file has it now.
  [[nodiscard]] Record read() const;
  [[nodiscard]] const std::string& path() const { return path_; }
  void settle();

 private:
  Entry(std::string path, Fd file) : path_(std::move(path)), file_(std::move(file)) {}

  std::string path_;
  Fd file_;
};

/// The records that nobody is in charge of. With `wait`, a holder whose owner has died gets a
/// minute to finish; the names of those that do not are added to `unfinished`.
[[nodiscard]] std::vector<Entry> take_abandoned(const std::string& folder, bool wait,
                                                Strings& unfinished);

}  // namespace heddle::ledger
