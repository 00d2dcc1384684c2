#include "run/sources/state_move.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <map>

#include "history/journal.h"
#include "storage/entry_directory.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"

namespace heddle::sources {
namespace {

void rename_or_throw(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) == 0) return;
  const int code = errno;
  throw_errno(cat("cannot move ", from, " to ", to), code);
}

void link_over(const std::string& from, const std::string& to) {
  ::unlink(to.c_str());
  if (::link(from.c_str(), to.c_str()) == 0) return;
  copy_tree(from, to + ".draft");
  rename_or_throw(to + ".draft", to);
}

/// Returns 0 if the cache's record is damaged.
double time_saved(const storage::EntryDirectory& entry_directory, const std::string& name) {
  try {
    return entry_directory.record(name).value_or(expr::Value())["created"].to_number();
  } catch (const Error&) {
    return 0;
  }
}

class RunMover {
 public:
  RunMover(const std::string& from_key, const std::string& to_key)
      : from_(runs_folder_of(from_key)), to_(runs_folder_of(to_key)) {
    make_directories(to_, kPrivateFolder);
    const auto numbers = run_numbers_in(to_);
    latest_ = std::max(number_in(to_ + "/latest"), numbers.empty() ? 0 : numbers.back());
  }

  /// Returns false if the run is still going on.
  bool move(int run) {
    const auto folder = cat(from_, '/', run);
    if (!is_directory(folder)) return true;
    if (history::is_being_written(folder)) return false;
    // A run that starts meanwhile may take a number first.
    do {
      latest_ = std::max(latest_ + 1, run);
      write_file(number_file(run), cat(latest_));
      renumber(folder);
    } while (!move_unless_taken(folder, cat(to_, '/', latest_)));
    remove_tree(cat(to_, '/', latest_, kOriginal));
    write_file(to_ + "/latest", cat(latest_, '\n'));
    return true;
  }

 private:
  static constexpr const char* kOriginal = "/journal.before-move";

  static int number_in(const std::string& file) {
    const auto text = read_attribute(file);
    return all_digits(text) && text.size() < 10 ? std::stoi(text) : 0;
  }

  static bool move_unless_taken(const std::string& from, const std::string& to) {
    if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0)
      return true;
    if (exists(to)) return false;
    rename_or_throw(from, to);  // NFS has no such flag
    return true;
  }

  /// Returns the file that holds a run's new number.
  [[nodiscard]] std::string number_file(int run) const { return cat(from_, '/', run, ".moved"); }

  /// Returns 0 for a run that has not been moved.
  [[nodiscard]] expr::Value new_number(const expr::Value& run) {
    const auto old = static_cast<int>(run.to_number());
    auto& known = numbers_[old];
    if (known == 0) known = number_in(number_file(old));
    return known;
  }

  [[nodiscard]] expr::Value renumbered_benchmark(const expr::Value& benchmark) {
    expr::Array runs;
    for (const auto& run : benchmark["runs"].array()) runs.push_back(new_number(run));
    auto changed = benchmark.object();
    changed.set("runs", std::move(runs));
    return changed;
  }

  [[nodiscard]] std::string renumbered(const std::string& line) {
    expr::Value json;
    try {
      json = expr::parse_json(line, expr::JsonDialect::lenient);
    } catch (const Error&) {
      return line;  // a torn or damaged record stays as it is
    }
    const auto& type = json["type"].string();
    auto record = json.object();
    if (type == history::RunStarted::kType) {
      record.set("run", latest_);
      record.set("resumes", new_number(json["resumes"]));
    } else if (type == history::JobKept::kType) {
      record.set("run", new_number(json["run"]));
    } else if (type == history::JobJudged::kType) {
      // A base run of 0 would say that there was none.
      const auto base = new_number(json["base_run"]);
      if (base.truthy()) record.set("base_run", base);
      expr::Array benchmarks;
      for (const auto& each : json["benchmarks"].array())
        benchmarks.push_back(renumbered_benchmark(each));
      record.set("benchmarks", std::move(benchmarks));
    } else {
      return line;
    }
    return expr::to_json(record);
  }

  /// This starts from the original journal, so that a second attempt does not renumber twice.
  void renumber(const std::string& folder) {
    const auto journal = folder + "/journal.jsonl";
    if (!is_file(journal)) return;
    if (!exists(folder + kOriginal)) link_over(journal, folder + kOriginal);
    auto lines = split(read_file(folder + kOriginal, SIZE_MAX), '\n');
    for (auto& line : lines) line = renumbered(line);
    write_file(journal + ".draft", join(lines, "\n"));
    rename_or_throw(journal + ".draft", journal);
  }

  std::string from_;
  std::string to_;
  int latest_ = 0;
  std::map<int, int> numbers_;
};

}  // namespace

void move_caches(const std::string& from_key, const std::vector<StoredRun>& runs,
                 const std::string& to_key) {
  const auto folder = caches_folder_of(from_key);
  if (!is_directory(folder)) return;
  const Fd lock = storage::lock_folder(parent_path(folder));
  const storage::EntryDirectory from(folder);
  const storage::EntryDirectory to(caches_folder_of(to_key));
  for (const auto& name : from.names()) {
    if (!is_file(from.data_path(name))) continue;
    // The run that had started last is the one that saved it.
    const auto next = std::ranges::upper_bound(runs, time_saved(from, name), {}, &StoredRun::time);
    const bool is_own = next == runs.begin() ? std::ranges::all_of(runs, &StoredRun::is_own)
                                             : std::prev(next)->is_own;
    if (!is_own) continue;
    if (!exists(to.record_path(name))) {
      make_directories(caches_folder_of(to_key), kPrivateFolder);
      link_over(from.data_path(name), to.data_path(name));
      link_over(from.record_path(name), to.record_path(name));
    }
    from.remove(name);
  }
  ::rmdir(folder.c_str());
}

void move_runs(EarlierRuns& earlier, const std::string& to_key) {
  RunMover mover(earlier.key, to_key);
  std::erase_if(earlier.runs, [&](int run) { return mover.move(run); });
  if (const auto folder = runs_folder_of(earlier.key); run_numbers_in(folder).empty())
    remove_tree(folder);
}

}  // namespace heddle::sources
