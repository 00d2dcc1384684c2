#include "hosts/rented/instance_address.h"

#include "support/base/error.h"
#include "workflow/expr/json.h"

namespace heddle::hosts {

// Tools that the command calls may print before the object.
std::optional<InstanceAddress> InstanceAddress::parse(std::string_view output) {
  expr::Value given;
  const auto text = cat('\n', trim(output));
  for (auto at = text.find("\n{"); at != std::string::npos && !given.is_object();
       at = text.find("\n{", at + 1)) {
    try {
      given = expr::parse_json(std::string_view(text).substr(at), expr::JsonDialect::standard);
    } catch (const Error&) {
      given = {};
    }
  }
  InstanceAddress address{{"", given["ssh"].string()},
                          given["host"].string(),
                          given["id"].string(),
                          given["region"].string()};
  const auto& arguments = given["ssh-args"];
  for (const auto& each : arguments.array()) address.access.ssh_args.push_back(each.to_string());
  if (address.access.ssh.empty() == address.host.empty() || address.access.ssh.starts_with('-') ||
      !(arguments.is_array() || arguments.is_null()))
    return std::nullopt;
  return address;
}

}  // namespace heddle::hosts
