#include "base/digest.h"
#include "base/files.h"
#include "sources/repository.h"

namespace heddle::sources {

std::string Repository::key() const {
  return folder_name_for(file_name(root), root);
}

}  // namespace heddle::sources
