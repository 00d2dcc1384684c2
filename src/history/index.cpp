#include "history/index.h"

#include <fcntl.h>

#include <algorithm>

#include "protocol/codec.h"
#include "support/os/files.h"

namespace heddle::history {
namespace {

constexpr int kVersion = 2;
constexpr const char* kSchema = R"(
  CREATE TABLE IF NOT EXISTS runs (run INTEGER PRIMARY KEY, conclusion TEXT, started REAL,
    seconds REAL, event TEXT, ref TEXT, sha TEXT, uncommitted INTEGER, subject TEXT,
    resumes INTEGER, jobs INTEGER, failed TEXT, findings INTEGER, gpu_seconds REAL,
    regressions INTEGER, workflows TEXT, base TEXT, branch TEXT, commit_time REAL);
  CREATE TABLE IF NOT EXISTS jobs (run INTEGER, job INTEGER, key TEXT, leg TEXT,
    may_have_namesake INTEGER, hardware TEXT, branch TEXT, sha TEXT, uncommitted INTEGER,
    has_figures INTEGER, succeeded INTEGER, regressed INTEGER, digest TEXT, PRIMARY KEY (run, job));
  CREATE INDEX IF NOT EXISTS jobs_by_key ON jobs (key, run);
  CREATE INDEX IF NOT EXISTS runs_by_commit ON runs (branch, sha, uncommitted);)";

/// So that a long rebuild keeps no other process waiting for long.
constexpr std::size_t kRunsPerTransaction = 200;

/// Calls `use` with the members that are the columns of `runs`, in their order.
void with_columns(auto& run, const auto& use) {
  use(run.run, run.conclusion, run.started, run.seconds, run.event, run.ref, run.commit,
      run.uncommitted, run.subject, run.resumes, run.jobs, run.failed, run.findings,
      run.gpu_seconds, run.regressions, run.workflows);
}

void store_jobs(const Database& database, const RunView& view) {
  const auto& run = view.started;
  auto insert = database.prepare("INSERT OR REPLACE INTO jobs VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)");
  for (const auto& [number, job] : view.jobs) {
    if (job.host.empty() || (job.status() != Status::success && job.status() != Status::failure))
      continue;
    const auto digest = digest_of(view, number);
    const auto key = key_of(view, job);
    const bool regressed = std::ranges::count(digest.figures, "regression", &Figure::change) > 0;
    insert
        .with(run.run, number, key.name, key.leg, key.may_have_namesake, hardware_of(view, job),
              branch_of(run), digest.commit, run.uncommitted, !digest.figures.empty(),
              digest.succeeded, regressed, protocol::pack(digest))
        .step();
  }
}

void store_run(const Database& database, const RunView& view, const RunDigest& digest) {
  database.execute("SAVEPOINT run");
  store_jobs(database, view);
  with_columns(digest, [&](const auto&... columns) {
    database.prepare("INSERT OR REPLACE INTO runs VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?)")
        .with(columns..., view.started.base, branch_of(view.started), view.started.commit_time)
        .step();
  });
  database.execute("RELEASE run");
}

}  // namespace

std::vector<int> list_runs(const std::string& runs_folder) {
  const Fd folder(::open(runs_folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  std::vector<int> runs;
  for (const auto& name : folder ? names_in(folder.get()) : Strings()) {
    if (all_digits(name) && name.size() < 10 && name[0] != '0') runs.push_back(std::stoi(name));
  }
  std::ranges::sort(runs, std::greater());
  return runs;
}

bool Index::has_file() const {
  return exists(path());
}

void Index::open(const std::string& path) {
  const auto& database = database_.emplace(path);
  database.execute("PRAGMA synchronous = OFF");
  int version = 0;
  if (auto query = database.prepare("PRAGMA user_version"); query.step()) query.read(version);
  if (version == 0) {
    database.execute(
        cat("BEGIN IMMEDIATE;", kSchema, "PRAGMA user_version = ", kVersion, "; COMMIT"));
  } else if (version != kVersion) {
    throw Error("the index is of another version");
  }
}

void Index::guarded(const std::function<void(const Database&)>& work) {
  const auto attempt = [&](const std::string& file, bool from_scratch) {
    if (!database_ || from_scratch) open(file);
    if (!database_) return;
    if (from_scratch) catch_up(*database_);
    work(*database_);
  };
  try {
    attempt(path(), false);
    return;
  } catch (const Error& error) {
    database_.reset();
    const auto* failure = dynamic_cast<const DatabaseError*>(&error);
    if (failure == nullptr || !failure->is_busy) {
      remove_tree(path() + "-journal");
      remove_tree(path());
    }
  }
  try {
    attempt(path(), true);
  } catch (const Error&) {
    attempt(":memory:", true);
  }
}

std::optional<RunDigest> Index::take_in(const Database& database, int run) const {
  RunView view;
  try {
    view = RunView::load(folder_of(run));
  } catch (const Error&) {
    // It is not stored, since a later version, or a repair, may make it readable.
    return RunDigest{run, Status::unreadable, time_written(folder_of(run))};
  }
  if (view.started.run == 0) return std::nullopt;
  view.started.run = run;
  auto digest = digest_of(view);
  if (view.unfinished == Status::running) return digest;
  store_run(database, view, digest);
  return digest;
}

void Index::catch_up(const Database& database) const {
  std::set<int> known;
  for (auto query = database.prepare("SELECT run FROM runs"); query.step();) {
    int run = 0;
    query.read(run);
    known.insert(known.end(), run);
  }
  std::size_t taken = 0;
  database.execute("BEGIN");
  for (const int run : list_runs(folder_)) {
    if (known.erase(run) == 0 && take_in(database, run) && ++taken % kRunsPerTransaction == 0)
      database.execute("COMMIT; BEGIN");
  }
  for (const int gone : known)
    database.execute(
        cat("DELETE FROM runs WHERE run = ", gone, "; DELETE FROM jobs WHERE run = ", gone));
  database.execute("COMMIT");
}

void Index::add(const RunView& ended) {
  guarded([&](const Database& database) { store_run(database, ended, digest_of(ended)); });
}

void Index::refresh() {
  guarded([&](const Database& database) { catch_up(database); });
}

std::vector<RunDigest> Index::runs(std::size_t limit,
                                   const std::function<bool(const RunDigest&)>& wanted) {
  const auto numbers = list_runs(folder_);
  std::vector<RunDigest> found;
  if (numbers.empty()) return found;
  guarded([&](const Database& database) {
    found.clear();
    auto query = database.prepare("SELECT * FROM runs WHERE run <= ? ORDER BY run DESC");
    RunDigest row;
    const auto advance = [&] {
      row.run = 0;
      if (query.step()) with_columns(row, [&](auto&... columns) { query.read(columns...); });
    };
    query.with(numbers[0]);
    advance();
    for (auto run = numbers.begin(); run != numbers.end() && found.size() < limit; ++run) {
      while (row.run > *run) advance();
      if (row.run == *run) {
        if (wanted(row)) found.push_back(row);
        continue;
      }
      // A reader cannot wait for its turn to write.
      query.with(*run - 1);
      if (auto digest = take_in(database, *run); digest && wanted(*digest))
        found.push_back(std::move(*digest));
      advance();
    }
  });
  return found;
}

}  // namespace heddle::history
