#include "support/git/completed_clone.h"

#include <algorithm>

#include "support/base/clock.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/git/git.h"
#include "support/git/git_variables.h"
#include "support/os/files.h"

namespace heddle::git {
namespace {

constexpr const char* kRemoteBranches = "+refs/heads/*:refs/remotes/origin/*";
constexpr const char* kRemoteTags = "+refs/tags/*:refs/tags/*";
/// This many ids fit on a command line.
constexpr std::size_t kIdsPerFetch = 10000;
constexpr double kDefaultBranchSeconds = 24 * 3600;
constexpr double kQueryTimeoutSeconds = 15;
/// A remote that has let a query time out is not asked again for this long.
constexpr double kRetryAfterTimeoutSeconds = 600;

std::vector<Strings> in_batches(const Strings& ids) {
  std::vector<Strings> batches;
  for (const auto& id : ids) {
    if (batches.empty() || batches.back().size() == kIdsPerFetch) batches.emplace_back();
    batches.back().push_back(id);
  }
  return batches;
}

std::string kind_of_clone(const CloneFacts& clone) {
  if (clone.is_shallow) return "shallow";
  return clone.is_partial ? "partial" : "single-branch";
}

/// Guards a loop that fetches until nothing is missing.
void expect_progress(Strings& earlier, const Strings& missing) {
  if (missing == earlier)
    throw Error(cat("neither your clone nor its remote has the object ", missing[0].substr(0, 12)));
  earlier = missing;
}

}  // namespace

void CompletedClone::use(const Inputs& inputs, const std::function<void(CompletedClone&)>& work) {
  const auto format = Git::for_transfer(inputs.run, inputs.clone.folder)
                          .line({"rev-parse", "--show-object-format"});
  const std::string sample_object(format == "sha256" ? 64 : 40, '0');
  // A URL can end with a token, which must not show in a folder's name.
  const auto identity = cat("remote ", inputs.clone.url, "/remote");
  for (bool may_retry = true;; may_retry = false) {
    Mirror mirror(inputs.downloads.mirrors, identity, inputs.run, inputs.pause);
    try {
      mirror.initialize(sample_object);
      CompletedClone completion(inputs, mirror, sample_object);
      work(completion);
      return;
    } catch (const Error&) {
      mirror.unlock();
      Mirror locked(inputs.downloads.mirrors, identity, inputs.run, inputs.pause);
      if (!locked.discard_if_damaged() || !may_retry) throw;
    }
  }
}

CompletedClone::CompletedClone(const Inputs& inputs, Mirror& mirror,
                               const std::string& sample_object)
    : inputs_(inputs),
      mirror_(mirror),
      combined_(mirror.folder(),
                {inputs.clone.objects, mirror.folder() + "/objects", inputs.extra_objects},
                {inputs.clone.shallow_file, mirror.folder() + "/shallow"}, sample_object) {}

void CompletedClone::prepare_for(const Wanted& wanted) {
  Strings tips;
  Strings patterns;
  for (const auto& refspec : wanted.refspecs) {
    const auto name = source_of_refspec(refspec);
    if (is_commit_id(name)) tips.push_back(name);
    if (name.ends_with("/*")) patterns.push_back(name.substr(0, name.size() - 1));
  }
  if (!patterns.empty()) {
    auto refs = collect_refs(patterns, wanted.depth);
    std::erase_if(refs, [&](const auto& ref) {
      return std::ranges::none_of(patterns,
                                  [&](const auto& start) { return ref.first.starts_with(start); });
    });
    combined_.set_refs(refs);
    for (const auto& [name, object] : refs) tips.push_back(object);
  }
  fetch_commits(combined_.absent(tips), wanted.depth);
  auto history = combined_.history(tips, wanted.depth);
  for (Strings earlier; !history.missing.empty(); history = combined_.history(tips, wanted.depth)) {
    expect_progress(earlier, history.missing);
    fetch_commits(history.missing, history.missing_depth);
  }
  add_content(history.commits, true);
  mirror_.unlock();
}

void CompletedClone::add_commits(const Strings& ids) {
  fetch_commits(combined_.absent(ids), 1);
  static_cast<void>(combined_.history(ids, 1));  // for git to learn where they end
}

void CompletedClone::add_history_between(const std::string& one, const std::string& other) {
  add_commits({one, other});
  Strings earlier;
  // Most branches are short, so a little history is tried before all of it.
  for (int depth = 32;; depth = depth == 32 ? 1024 : 0) {
    const auto missing = combined_.missing_between(one, other);
    if (missing.empty()) return;
    expect_progress(earlier, missing);
    fetch_commits(missing, depth);
  }
}

void CompletedClone::add_content(const Strings& commits, bool with_files) {
  for (Strings earlier;;) {
    const auto missing = combined_.missing_content(commits, with_files);
    if (missing.empty()) return;
    expect_progress(earlier, missing);
    add_objects(missing);
  }
}

void CompletedClone::add_objects(const Strings& ids) {
  for (const auto& batch : in_batches(combined_.absent(ids))) fetch({batch, Wanted::kKeepDepth});
}

std::string CompletedClone::find_on_remote(const std::string& ref) {
  if (!ref.starts_with("refs/") || ref.find_first_of(std::string_view("*:^\0", 4)) != kNotFound)
    throw Error(cat(quote(ref), " is no name of a branch or tag"));
  const auto own = "refs/heddle/names/" + to_hex(sha256(ref));
  refresh({{cat('+', ref, ':', own)}, 1});
  return mirror_.git().line({"rev-parse", "--verify", own});
}

std::string CompletedClone::default_branch() {
  const auto note = mirror_.folder() + "/heddle-default-branch";
  const auto timed_out = mirror_.folder() + "/heddle-unanswered";
  const auto known = read_attribute(note);
  if (inputs_.downloads.offline || inputs_.clone.url.empty() ||
      (!known.empty() && wall_time() - time_written(note) < kDefaultBranchSeconds) ||
      wall_time() - time_written(timed_out) <
          (known.empty() ? kRetryAfterTimeoutSeconds : kDefaultBranchSeconds))
    return read_attribute(note);
  const auto briefly = [&](const Command& command) {
    auto answer = capture_within(command, kQueryTimeoutSeconds);
    if (!answer) write_file(timed_out, "\n");
    return std::move(answer).value_or(Captured{1});
  };
  const auto listing = Git::for_transfer(briefly, "/", remote_variables())
                           .attempt({"ls-remote", "--symref", "--", inputs_.clone.url, "HEAD"});
  if (const auto branch = default_branch_in(listing.out); !branch.empty()) write_file(note, branch);
  return read_attribute(note);
}

StringMap CompletedClone::collect_refs(const Strings& patterns, int depth) {
  const auto& clone = inputs_.clone;
  const Strings prefixes = {"refs/heads", "refs/tags", "refs/remotes/origin"};
  auto refs = Git::for_transfer(inputs_.run, clone.folder, without_lazy_fetch()).refs(prefixes);
  try {
    refresh({patterns == Strings{"refs/tags/"} ? Strings{kRemoteTags}
                                               : Strings{kRemoteBranches, kRemoteTags},
             depth});
  } catch (const Error&) {
    // Any other clone has the whole history of its own branches and tags.
    if (clone.is_shallow) throw;
  }
  refs.merge(mirror_.git().refs(prefixes));
  return refs;
}

void CompletedClone::refresh(const Wanted& wanted) {
  const auto stamp = cat(mirror_.folder(), "/heddle-fetched-",
                         to_hex(sha256(cat(wanted.depth, join(wanted.refspecs)))));
  if (exists(stamp) && time_written(stamp) >= inputs_.downloads.fresh_after) return;
  try {
    fetch(wanted);
  } catch (const Error&) {
    if (!exists(stamp) || mirror_.is_damaged()) throw;
  }
  write_file(stamp, "\n");
}

void CompletedClone::fetch_commits(const Strings& ids, int depth) {
  for (auto batch : in_batches(ids)) {
    // In later fetches, these refs show the remote which objects it need not send again.
    for (auto& id : batch) id = cat('+', id, ":refs/heddle/commits/", id);
    fetch({batch, depth});
  }
}

void CompletedClone::fetch(const Wanted& wanted) {
  const auto& clone = inputs_.clone;
  const auto refuse = [&](std::string_view reason) {
    return Error(cat("the ", kind_of_clone(clone), " clone in ", printable(clone.folder),
                     " lacks a part of what is needed, and ", reason));
  };
  if (clone.url.empty()) throw refuse("it has no remote; add one with git remote add");
  if (inputs_.downloads.offline) throw refuse("--action-offline-mode forbids asking its remote");
  try {
    fetch_objects(inputs_.run, mirror_.folder(), {"--", clone.url}, wanted, remote_variables());
  } catch (const Error& error) {
    const auto message = hide_credentials(error.what(), clone.url);
    throw refuse(cat("its remote does not give that (", printable(first_line(message)),
                     "); see that git fetch works there"));
  }
}

const StringMap& CompletedClone::remote_variables() {
  if (!remote_variables_) remote_variables_ = inputs_.clone.remote_variables(inputs_.run);
  return *remote_variables_;
}

}  // namespace heddle::git
