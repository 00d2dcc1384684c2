#include "config/secret_source.h"

#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::config {

std::string SecretSource::resolve(const Runner& run) const {
  std::string value;
  try {
    if (kind == "env") {
      if (!inherited_environment().contains(argument))
        throw Error(cat("the variable ", argument, " is not set"));
      return get_variable(argument.c_str());
    }
    if (kind == "file") {
      value = read_text_file(argument, kMebibyte);
    } else {
      const auto result = run({"", {"sh", "-c", argument}, inherited_environment(), ""});
      if (result.exit_code != 0)
        throw Error(cat("its command ended with exit code ", result.exit_code));
      value = result.out;
    }
  } catch (const Error& error) {
    throw InvalidInput(cat(origin, ": cannot get this secret: ", error.what()));
  }
  while (value.ends_with('\n')) value.pop_back();
  return value;
}

}  // namespace heddle::config
