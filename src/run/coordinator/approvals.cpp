#include "run/coordinator/approvals.h"

#include <unistd.h>

#include <cerrno>

#include "protocol/codec.h"
#include "support/base/digest.h"
#include "support/os/files.h"

namespace heddle::run {
namespace {

constexpr double kAnswerPollSeconds = 1;

std::string answer_path(const std::string& run_folder, int job) {
  return cat(run_folder, "/approval-", job, ".json");
}

history::ApprovalAnswered read_answer(const std::string& path) {
  try {
    return protocol::unpack<history::ApprovalAnswered>(read_file(path, kMebibyte));
  } catch (const Error&) {
    return {false, "an answer that cannot be read"};
  }
}

}  // namespace

// The link makes the file appear whole, and lets only the first answer count.
bool answer_approval(const std::string& run_folder, int job,
                     const history::ApprovalAnswered& answer) {
  const auto path = answer_path(run_folder, job);
  const auto draft = cat(path, '.', random_token());
  write_file(draft, protocol::pack(answer));
  const int code = ::link(draft.c_str(), path.c_str()) == 0 ? 0 : errno;
  remove_tree(draft);
  if (code != 0 && code != EEXIST) throw_errno(cat("cannot write ", path), code);
  return code == 0;
}

std::optional<Approvals::Answered> Approvals::next() {
  if (now() < deadline()) return std::nullopt;
  for (const auto& entry : waiting_) {
    const int job = entry.first;
    if (const auto path = answer_path(run_folder_, job); exists(path))
      return Answered{std::move(waiting_.extract(job).mapped()), read_answer(path)};
  }
  check_at_ = now() + kAnswerPollSeconds;
  return std::nullopt;
}

}  // namespace heddle::run
