// The index's answers about jobs.

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>

#include "history/index.h"
#include "protocol/codec.h"

namespace heddle::history {
namespace {

/// Beside its latest run. Further reruns of a commit neither cost time nor move its figure much.
constexpr std::size_t kFirstRunsOfCommit = 4;

/// With the run's number, this stands for the commit of a run that had none.
constexpr std::string_view kNoCommit = "run ";

/// The condition for an `Index::Query`, whose parameters `bind_query` gives.
constexpr std::string_view kMatchesQuery =
    "key = ?1 AND (leg = ?2 OR NOT (may_have_namesake OR ?3)) AND ?4 IN ('', hardware) AND "
    "?5 IN ('', jobs.branch) AND ?6 IN ('', jobs.sha) AND jobs.uncommitted <= ?7 AND "
    "has_figures >= ?8";

void bind_query(Statement& statement, const Index::Query& query) {
  statement.with(query.key.name, query.key.leg, query.key.has_namesake, query.hardware,
                 query.branch, query.commit, !query.committed_only, query.with_figures);
}

/// Where a commit stands on its branch. No rerun changes that.
struct Position {
  /// When it was committed. It is 0 if its first journal does not tell, and so precedes all that
  /// do.
  double committed = 0;
  /// When it first ran, which orders the commits of one second.
  double first_run = 0;

  auto operator<=>(const Position&) const = default;
};

/// A row of `jobs`, without its digest.
struct IndexedJob {
  int run = 0;
  int job = 0;
  /// The same for the rows that are one job's history.
  std::string series;
  std::string commit;
  bool succeeded = false;
  bool regressed = false;
  Position position;
};

class Positions {
 public:
  explicit Positions(const Database& database)
      : query_(database.prepare("SELECT min(commit_time), min(started) FROM runs "
                                "WHERE branch = ? AND sha = ? AND NOT uncommitted")) {}

  /// Nothing if the commit has not run on that branch, or is a snapshot of uncommitted changes.
  std::optional<Position> of(const std::string& branch, const std::string& commit) {
    Position position;
    if (query_.with(branch, commit).step()) query_.read(position.committed, position.first_run);
    if (position.first_run == 0) return std::nullopt;
    // A commit that is dated in the future must not stay the newest.
    position.committed = std::min(position.committed, position.first_run);
    return position;
  }

 private:
  Statement query_;
};

Statement select_jobs(const Database& database, std::string_view condition) {
  return database.prepare(
      cat("SELECT run, job, key || iif(may_have_namesake, leg, '') || hardware || jobs.branch || "
          "jobs.uncommitted, jobs.sha, succeeded, regressed, jobs.branch, started "
          "FROM jobs JOIN runs USING (run) WHERE ",
          condition));
}

/// The rows of `select_jobs`: the newest commit first, and of each commit the latest run first.
std::vector<IndexedJob> in_commit_order(const Database& database, Statement& selection) {
  std::vector<IndexedJob> rows;
  Positions positions(database);
  std::map<std::string, Position> known;
  while (selection.step()) {
    auto& row = rows.emplace_back();
    std::string branch;
    double started = 0;
    selection.read(row.run, row.job, row.series, row.commit, row.succeeded, row.regressed, branch,
                   started);
    if (row.commit.empty()) row.commit = cat(kNoCommit, row.run);
    const auto [entry, is_new] = known.try_emplace(branch + row.commit);
    if (is_new)
      entry->second = positions.of(branch, row.commit).value_or(Position{started, started});
    row.position = entry->second;
  }
  std::ranges::sort(rows, [](const IndexedJob& a, const IndexedJob& b) {
    return std::tie(b.position, b.commit, b.run, a.job) <
           std::tie(a.position, a.commit, a.run, b.job);
  });
  return rows;
}

/// The rows that count, of the first `limit` commits of one job's `rows`.
std::vector<IndexedJob> runs_that_count(std::vector<IndexedJob> rows, std::size_t limit) {
  std::vector<IndexedJob> chosen;
  for (auto first = rows.begin(); first != rows.end() && limit-- > 0;) {
    const auto end = std::find_if(first, rows.end(),
                                  [&](const auto& row) { return row.commit != first->commit; });
    chosen.push_back(*first);
    std::span<IndexedJob> earlier(std::exchange(first, end) + 1, end);
    const int first_run = std::prev(end)->run;
    std::ranges::sort(earlier, {}, [&](const auto& row) {
      return std::pair(row.regressed && row.run != first_run, row.run);
    });
    earlier = earlier.first(std::min(earlier.size(), kFirstRunsOfCommit));
    std::ranges::sort(earlier, std::greater(), &IndexedJob::run);
    chosen.insert(chosen.end(), earlier.begin(), earlier.end());
  }
  return chosen;
}

/// Only the commits that could be among the first `query.limit` are asked about.
void drop_rewritten_failures(std::vector<IndexedJob>& rows, const Index::Query& query) {
  const auto went_wrong = [](const IndexedJob& row) { return !row.succeeded || row.regressed; };
  std::set<std::string> sound;
  std::set<std::string> doubtful;
  for (const auto& row : rows) {
    if (sound.size() == query.limit && !sound.contains(row.commit)) break;
    if (!went_wrong(row)) {
      sound.insert(row.commit);
    } else if (!row.commit.starts_with(kNoCommit)) {
      doubtful.insert(row.commit);
    }
  }
  const auto gone = query.rewritten({doubtful.begin(), doubtful.end()});
  std::erase_if(rows, [&](const auto& row) { return went_wrong(row) && has(gone, row.commit); });
}

std::vector<JobDigest> read_digests(const Database& database, const std::vector<IndexedJob>& rows) {
  std::vector<JobDigest> digests;
  auto query = database.prepare("SELECT digest FROM jobs WHERE run = ? AND job = ?");
  for (const auto& row : rows) {
    if (!query.with(row.run, row.job).step()) continue;
    std::string digest;
    query.read(digest);
    digests.push_back(protocol::unpack<JobDigest>(digest));
  }
  return digests;
}

}  // namespace

std::vector<JobDigest> Index::jobs(const Query& query) {
  std::vector<JobDigest> found;
  guarded([&](const Database& database) {
    found.clear();
    auto rows = database.prepare(
        cat("SELECT digest FROM jobs WHERE ", kMatchesQuery, " ORDER BY run DESC"));
    bind_query(rows, query);
    for (std::string digest; found.size() < query.limit && rows.step();) {
      rows.read(digest);
      found.push_back(protocol::unpack<JobDigest>(digest));
    }
  });
  return found;
}

std::vector<JobDigest> Index::jobs_by_commit(const Query& query) {
  std::vector<JobDigest> found;
  guarded([&](const Database& database) {
    auto selection = select_jobs(database, kMatchesQuery);
    bind_query(selection, query);
    auto rows = in_commit_order(database, selection);
    const auto own = Positions(database).of(query.branch, query.judged_commit);
    std::erase_if(rows, [&](const IndexedJob& row) {
      if (row.commit == query.judged_commit) return !row.succeeded;
      // Both must agree, so that a committer's wrong clock takes no baseline away.
      return own && row.position > *own && row.position.first_run > own->first_run;
    });
    if (query.rewritten) drop_rewritten_failures(rows, query);
    found = read_digests(database, runs_that_count(std::move(rows), query.limit));
  });
  return found;
}

std::vector<JobDigest> Index::latest_figures(const std::string& branch, std::size_t limit) {
  std::vector<JobDigest> found;
  guarded([&](const Database& database) {
    auto selection = select_jobs(database, "has_figures AND jobs.branch = ?");
    selection.with(branch);
    std::vector<IndexedJob> latest;
    std::set<std::string> seen;
    for (auto& row : in_commit_order(database, selection)) {
      if (latest.size() < limit && seen.insert(row.series).second) latest.push_back(std::move(row));
    }
    found = read_digests(database, latest);
  });
  return found;
}

std::set<int> Index::baselines(std::size_t depth) {
  std::set<int> found;
  guarded([&](const Database& database) {
    auto selection = select_jobs(
        database, "has_figures AND jobs.branch IN (SELECT base FROM runs WHERE base != '')");
    std::map<std::string, std::vector<IndexedJob>> by_series;
    for (const auto& row : in_commit_order(database, selection))
      by_series[row.series].push_back(row);
    for (auto& [series, rows] : by_series) {
      for (const auto& row : runs_that_count(std::move(rows), depth)) found.insert(row.run);
    }
  });
  return found;
}

}  // namespace heddle::history
