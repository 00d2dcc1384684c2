#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/job_spec.h"
#include "support/os/locked_file.h"

// A ledger lists things that must be undone later, as a folder with one file for each. The process
// in charge of a record locks its file, so a file without a lock belongs to a dead process.
// docs/reference/ledger.md gives the format.
namespace heddle::ledger {

constexpr int kFormat = 1;

struct Record {
  int format = kFormat;
  std::string kind;
  /// The data that is specific to the record's `kind`.
  expr::Value details;
  protocol::Owner owner;
  /// Seconds since 1970.
  double since = 0;

  // The remaining members come from the file's name, its further lines and its lock.
  std::string name;
  Strings notes;
  /// Whether a living process is in charge of the record.
  bool held = false;
  /// Why the record cannot be read; empty if it can.
  std::string damage;

  static void fields(auto& self, auto&& field) {
    field("format", self.format);
    field("kind", self.kind);
    field("details", self.details);
    field("owner", self.owner);
    field("since", self.since);
  }
};

/// Returns a folder's records in the order of their names.
[[nodiscard]] std::vector<Record> list(const std::string& folder);
/// Adds a line to a record, if the record exists. The caller need not hold it.
void add_note(const std::string& folder, const std::string& name, std::string_view note);

[[nodiscard]] protocol::Owner this_process();
[[nodiscard]] bool is_alive(const protocol::Owner& owner);

/// A record that this process is in charge of. The record stays until `settle` removes it.
class Entry {
 public:
  /// Creates the record. With `durable` it is on the disk when this returns. Throws `Error`.
  Entry(const std::string& folder, const Record& record, bool durable);
  /// Returns nothing if the record is gone, or if its holder keeps it for `seconds`.
  [[nodiscard]] static std::optional<Entry> take_over(const std::string& folder,
                                                      const std::string& name, double seconds);

  /// Returns the record as the file has it.
  [[nodiscard]] Record read() const;
  /// Replaces the record's details. Only a record without notes may change. Throws `Error`.
  void set_details(expr::Value details) const;
  [[nodiscard]] const std::string& path() const { return file_.path(); }
  [[nodiscard]] int descriptor() const { return file_.descriptor(); }
  void settle() { file_.remove(); }

 private:
  explicit Entry(LockedFile file) : file_(std::move(file)) {}

  LockedFile file_;
};

/// Takes over the records that nobody is in charge of. With `wait`, a holder whose owner has died
/// gets a minute to finish; the records that stay held are added to `unfinished`.
[[nodiscard]] std::vector<Entry> take_abandoned(const std::string& folder, bool wait,
                                                Strings& unfinished);

}  // namespace heddle::ledger
