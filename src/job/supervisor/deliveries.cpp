#include "job/supervisor/deliveries.h"

#include <fcntl.h>

#include <cstdio>

#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::warden {

Deliveries::Deliveries(const protocol::JobSpec& spec, const Workspace& workspace,
                       const supply::Line* line, const supply::Line::Patience& patience,
                       worker::JobLog& log)
    : workspace_(workspace),
      line_(line),
      wait_(patience.wait),
      cache_(spec.downloads, spec.program.contexts["github"]["token"].string(), patience.run,
             [&log](std::string warning) { log.warn(std::move(warning)); }),
      inbox_(spec.program.uses_actions()
                 ? open_file(workspace.inbox(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW)
                 : Fd()) {}

std::string Deliveries::action(const protocol::FetchAction& wanted) {
  auto& known = actions_[cat(ascii_lower(wanted.repository), '@', wanted.ref)];
  try {
    if (known.folder.empty() && known.failure.empty()) known.folder = fetch(wanted);
  } catch (const Error& error) {
    known.failure = error.what();
  }
  if (!known.failure.empty()) throw Error(known.failure);
  return known.folder;
}

std::string Deliveries::fetch(const protocol::FetchAction& wanted) {
  // Actions write into their own folders.
  const auto draft = cat(new_draft(), '-', file_name(wanted.repository));
  if (line_ != nullptr) {
    line_->fetch_action(wanted.repository, wanted.ref, draft, wait_);
  } else {
    copy_tree(cache_.fetch(wanted.repository, wanted.ref), draft);
  }
  return deliver(draft);
}

std::string Deliveries::new_draft() {
  make_directories(workspace_.drafts());
  return cat(workspace_.drafts(), '/', ++drafts_);
}

std::string Deliveries::deliver(const std::string& draft) const {
  if (::renameat(AT_FDCWD, draft.c_str(), inbox_.get(), file_name(draft).c_str()) != 0)
    throw_errno("cannot move files into the job's folder");
  return cat(workspace_.inbox(), '/', file_name(draft));
}

}  // namespace heddle::warden
