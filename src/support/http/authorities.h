#pragma once

#include <string>
#include <string_view>

#include "support/os/files.h"

// Where the certificates of trusted authorities are. libcurl's own default is wrong for a
// copy of it in another distribution's container.
namespace heddle::http {

/// The path of the host's certificates in a container. Many images have none of their own.
constexpr std::string_view kHostAuthorities = "/__heddle/heddle/authorities.pem";

/// Returns this system's file of certificates, or an empty string.
[[nodiscard]] inline std::string system_authorities() {
  for (const char* path : {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                           "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (is_file(path)) return path;
  }
  return {};
}

}  // namespace heddle::http
