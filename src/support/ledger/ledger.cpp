#include "support/ledger/ledger.h"

#include <unistd.h>

#include "protocol/codec.h"
#include "support/base/clock.h"
#include "support/os/files.h"
#include "support/os/process_tree.h"

namespace heddle::ledger {
namespace {

constexpr double kWindingUpSeconds = 60;

std::string first_line_of(Record record) {
  record.since = wall_time();
  return protocol::pack(record) + '\n';
}

Record parse_record(const std::string& text, std::string name) {
  Record record;
  try {
    record = protocol::unpack<Record>(first_line(text));
    if (record.format > kFormat) record.damage = "a newer heddle wrote it";
  } catch (const Error& error) {
    record.damage = cat("it is damaged: ", error.what());
  }
  record.name = std::move(name);
  record.notes = words(std::string_view(text).substr(first_line(text).size()), "\n");
  return record;
}

}  // namespace

std::vector<Record> list(const std::string& folder) {
  std::vector<Record> records;
  for (const auto& file : list_locked_files(folder))
    records.emplace_back(parse_record(file.content, file.name)).held = file.is_locked;
  return records;
}

void add_note(const std::string& folder, const std::string& name, std::string_view note) {
  append_line(cat(folder, '/', name), note);
}

protocol::Owner this_process() {
  return {::getpid(), inspect_process(::getpid()).value_or(ProcessInfo()).start_time};
}

bool is_alive(const protocol::Owner& owner) {
  const auto process = inspect_process(owner.pid);
  return process && !process->zombie && process->start_time == owner.start_time;
}

Entry::Entry(const std::string& folder, const Record& record, bool durable)
    : file_(cat(folder, '/', record.name), first_line_of(record), durable) {}

std::optional<Entry> Entry::take_over(const std::string& folder, const std::string& name,
                                      double seconds) {
  auto file = LockedFile::take_over(cat(folder, '/', name), seconds);
  return file ? std::optional(Entry(std::move(*file))) : std::nullopt;
}

Record Entry::read() const {
  return parse_record(file_.read(), file_name(path()));
}

void Entry::set_details(expr::Value details) const {
  auto record = read();
  record.details = std::move(details);
  file_.overwrite(protocol::pack(record) + '\n');
}

std::vector<Entry> take_abandoned(const std::string& folder, bool wait, Strings& unfinished) {
  std::vector<Entry> entries;
  const Instant deadline = wait ? now() + kWindingUpSeconds : 0;
  for (const auto& record : list(folder)) {
    if (record.held && (!wait || is_alive(record.owner))) continue;
    if (auto entry = Entry::take_over(folder, record.name, deadline - now())) {
      entries.push_back(std::move(*entry));
    } else if (wait && exists(cat(folder, '/', record.name))) {
      unfinished.push_back(record.name);
    }
  }
  return entries;
}

}  // namespace heddle::ledger
