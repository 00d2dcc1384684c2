#include "worker/workspace.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/error.h"
#include "base/files.h"

namespace heddle::worker {

Workspace::Workspace(const protocol::JobSpec& spec)
    : scratch_(scratch_directory(spec.token)), kept_(spec.workspace.reuse) {
  claim(spec.workspace);
  const auto name = file_name(spec.program.contexts["github"]["repository"].string());
  const bool usable = !name.empty() && name != "." && name != ".." && name != "_temp";
  path_ = spec.workspace.bound;
  if (path_.empty()) {
    path_ = usable ? cat(root_, '/', name, '/', name) : root_ + "/repository/repository";
    make_directories(path_);
  }
  make_directories(temp());
  make_directories(spec.workspace.tool_cache);
  if (::mkdir(scratch_.c_str(), S_IRWXU) != 0)
    throw_errno("cannot create a folder for the job's scripts");
}

void Workspace::claim(const protocol::WorkspaceSpec& spec) {
  make_directories(spec.folder);
  for (int number = 0;; ++number) {
    root_ = cat(spec.folder, '/', number);
    lock_ = open_file(root_ + ".lock", O_RDWR | O_CREAT);
    if (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
      if (errno != EWOULDBLOCK) throw_errno("cannot lock a workspace");
    } else if (remove_tree(spec.reuse ? temp()
                                      : root_)) {  // a job that used sudo may have spoilt it
      return;
    }
  }
}

Workspace::~Workspace() {
  remove_tree(scratch_);
  if (!kept_) remove_tree(root_);
}

}  // namespace heddle::worker
