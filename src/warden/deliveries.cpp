#include "warden/deliveries.h"

#include <fcntl.h>

#include <cstdio>

#include "base/error.h"
#include "base/files.h"

namespace heddle::warden {

Deliveries::Deliveries(const protocol::JobSpec& spec, const Workspace& workspace, Runner run,
                       worker::JobLog& log)
    : workspace_(workspace),
      cache_(spec.downloads, spec.program.contexts["github"]["token"].string(), std::move(run),
             [&log](std::string warning) { log.warn(std::move(warning)); }),
      inbox_(open_file(workspace.inbox(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW)) {}

std::string Deliveries::action(const protocol::FetchAction& wanted) {
  const auto original = cache_.fetch(wanted.repository, wanted.ref);
  // Actions write into their own folders.
  const auto draft = cat(new_draft(), '-', file_name(wanted.repository));
  copy_tree(original, draft);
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
