#include "support/git/combined_repository.h"

#include <algorithm>
#include <set>

#include "support/base/units.h"
#include "support/git/git.h"
#include "support/git/git_variables.h"
#include "support/git/source.h"

namespace heddle::git {
namespace {

constexpr std::size_t kLongestShallowFile = 256 * kMebibyte;

void append_all(Strings& list, const Strings& more) {
  list.insert(list.end(), more.begin(), more.end());
}

Strings without_repeats(Strings list) {
  std::ranges::sort(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
  return list;
}

}  // namespace

CombinedRepository::CombinedRepository(const std::string& parent, const Strings& object_folders,
                                       Strings shallow_files, std::string_view sample_object)
    : folder_(parent + "/combined-"), shallow_files_(std::move(shallow_files)) {
  initialize_repository(run_plainly, folder(), sample_object, {"--bare"});
  std::string alternates;
  for (const auto& objects : object_folders) {
    if (is_directory(objects)) alternates += quoted_for_git(objects) + '\n';
  }
  write_file(folder() + "/objects/info/alternates", alternates);
}

std::string CombinedRepository::git(Strings arguments, const Strings& lines) const {
  return Git::of_heddle(run_plainly, folder())
      .run(std::move(arguments), lines.empty() ? "" : join(lines, "\n") + '\n');
}

void CombinedRepository::set_refs(const StringMap& refs) const {
  std::string lines;
  for (const auto& [name, object] : refs) lines += cat(object, ' ', name, '\n');
  write_file(folder() + "/packed-refs", lines);
}

Strings CombinedRepository::absent(const Strings& objects) const {
  Strings missing;
  if (objects.empty()) return missing;
  for (const auto& line : words(git({"cat-file", "--batch-check"}, objects), "\n")) {
    if (line.ends_with(" missing")) missing.push_back(words(line)[0]);
  }
  return without_repeats(std::move(missing));
}

std::map<std::string, Strings> CombinedRepository::read_parents(const Strings& revisions) const {
  Strings commits;
  for (const auto& revision : revisions) commits.push_back(revision + "^{commit}");
  const auto output = git({"cat-file", "--batch=%(objectname) %(objectsize)"}, commits);
  std::map<std::string, Strings> parents;
  for (std::string_view rest = output; !rest.empty();) {
    const auto header = words(first_line(rest));
    rest.remove_prefix(std::min(first_line(rest).size() + 1, rest.size()));
    const auto size = parse_unsigned(header.back());
    if (!size) continue;  // it is missing, or no commit
    auto& own = parents[header[0]] = {};
    for (const auto& line : split(rest.substr(0, std::min(*size, rest.find("\n\n"))), '\n')) {
      if (line.starts_with("parent ")) own.emplace_back(without_prefix(line, "parent "));
    }
    rest.remove_prefix(std::min(*size + 1, rest.size()));
  }
  return parents;
}

Strings CombinedRepository::mark_ends(const Strings& tips) {
  Strings commits;
  for (const auto& [commit, parents] : read_parents(tips)) commits.push_back(commit);
  append_all(tips_, commits);
  auto candidates = tips_ = without_repeats(std::move(tips_));
  for (const auto& file : shallow_files_) {
    if (exists(file)) append_all(candidates, words(read_file(file, kLongestShallowFile), "\n"));
  }
  ends_ = read_parents(candidates);
  Strings all_parents;
  for (const auto& [commit, parents] : ends_) append_all(all_parents, parents);
  const auto missing = absent(all_parents);
  std::string lines;
  for (auto& [commit, parents] : ends_) {
    std::erase_if(parents,
                  [&](const auto& parent) { return !std::ranges::binary_search(missing, parent); });
    if (!parents.empty()) lines += commit + '\n';
  }
  std::erase_if(ends_, [](const auto& end) { return end.second.empty(); });
  remove_tree(folder() + "/shallow");
  if (!lines.empty()) write_file(folder() + "/shallow", lines);
  return commits;
}

CombinedRepository::History CombinedRepository::history(const Strings& tips, int depth) {
  auto generation = mark_ends(tips);
  std::map<std::string, Strings> parents;
  if (depth != 1 && !generation.empty()) {
    for (const auto& line : words(git({"rev-list", "--parents", "--stdin"}, generation), "\n")) {
      const auto ids = words(line);
      parents[ids[0]].assign(ids.begin() + 1, ids.end());
    }
  }
  History history;
  std::set<std::string> seen(generation.begin(), generation.end());
  for (int level = 1; !generation.empty(); ++level) {
    append_all(history.commits, generation);
    if (level == depth) break;
    Strings next;
    for (const auto& commit : generation) {
      if (const auto end = ends_.find(commit); end != ends_.end()) {
        append_all(history.missing, end->second);
        history.missing_depth = std::max(history.missing_depth, depth - level);
      }
      for (const auto& parent : parents[commit]) {
        if (seen.insert(parent).second) next.push_back(parent);
      }
    }
    generation = std::move(next);
  }
  history.missing = without_repeats(std::move(history.missing));
  return history;
}

Strings CombinedRepository::missing_between(const std::string& one, const std::string& other) {
  mark_ends({one, other});
  Strings missing;
  for (const auto& commit : words(git({"rev-list", cat(one, "...", other), "--"}), "\n")) {
    if (const auto end = ends_.find(commit); end != ends_.end()) append_all(missing, end->second);
  }
  return without_repeats(std::move(missing));
}

Strings CombinedRepository::missing_content(const Strings& commits, bool with_files) const {
  if (commits.empty()) return {};
  auto arguments = words("rev-list --objects --no-walk --quiet --missing=print --stdin");
  if (!with_files) arguments.emplace_back("--filter=blob:none");
  return words(git(std::move(arguments), commits), "?\n");
}

}  // namespace heddle::git
