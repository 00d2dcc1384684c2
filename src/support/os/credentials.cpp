#include "support/os/credentials.h"

#include <algorithm>

#include "support/base/text.h"

namespace heddle {
namespace {

bool names_credential(std::string_view name) {
  // Digits separate words too, as in GH_TOKEN2.
  const auto parts = words(ascii_upper(name), "_-.0123456789");
  if (name.starts_with("GIT_CONFIG_KEY_")) return false;
  if (name == "BW_SESSION" || name.starts_with("OP_SESSION_")) return true;  // password managers
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const auto& part = parts[at];
    // These words are often joined to another word, as in PGPASSWORD.
    for (const auto& ending :
         words("TOKEN SECRET SECRETS PASSWORD PASSWORDS PASSWD PASSPHRASE APIKEY ACCESSKEY "
               "SECRETKEY PRIVATEKEY CREDENTIAL CREDENTIALS")) {
      if (part.ends_with(ending)) return true;
    }
    if (among(part, "KEY PAT AUTH AUTHORIZATION CREDS JWT COOKIE WEBHOOK BEARER SSHPASS DBPASS"))
      return true;
    // The following words have other meanings too, as in PWD, MAX_TOKENS and LLVM_PASS_PLUGIN.
    const auto before = at == 0 ? "" : parts[at - 1];
    if (among(part, "KEYS TOKENS") && among(before, "API ACCESS PRIVATE SIGNING DEPLOY"))
      return true;
    if (part == "PASS" && !among(parts[0], "LLVM MLIR TRITON XLA TORCH")) return true;
    if (at > 0 && among(part, "PWD PW DSN")) return true;
  }
  return false;
}

bool holds_url_with_password(std::string_view value) {
  for (auto at = value.find("://"); at != kNotFound; at = value.find("://", at + 1)) {
    const auto rest = value.substr(at + 3);
    const auto authority = rest.substr(0, rest.find_first_of("/ \t\n"));
    const auto user_end = authority.rfind('@');
    if (user_end == kNotFound) continue;
    // On the web, a token can take the place of the user's name.
    const auto scheme = value.substr(0, at);
    if (contains(authority.substr(0, user_end), ":") || scheme.ends_with("http") ||
        scheme.ends_with("https"))
      return true;
  }
  return false;
}

bool holds_credential(std::string_view value) {
  constexpr std::size_t kShortestToken = 20;
  if (value.size() >= kShortestToken && value.find_first_of(" /") == kNotFound) {
    for (const char* prefix :
         {"ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "hf_", "xoxb-", "xoxp-", "sk-",
          "sk_live_", "pypi-", "nvapi-", "AKIA", "ASIA"}) {
      if (value.starts_with(prefix)) return true;
    }
  }
  const auto lower = ascii_lower(value);
  return contains(value, "PRIVATE KEY-----") || holds_url_with_password(value) ||
         contains(lower, "token=") || contains(lower, "&sig=") ||
         contains(lower, "authorization:") || contains(lower, "authorization=") ||
         contains(lower, "password=") || contains(lower, "accountkey=") ||
         contains(lower, "://hooks.slack.com/");
}

}  // namespace

bool looks_like_credential(std::string_view name, std::string_view value) {
  // A switch such as HF_HUB_DISABLE_IMPLICIT_TOKEN=1 holds no credential.
  if (value.empty() || among(ascii_lower(value), "0 1 true false")) return false;
  return names_credential(name) || holds_credential(value);
}

bool is_proxy_variable(std::string_view name) {
  return among(ascii_lower(name), "http_proxy https_proxy all_proxy ftp_proxy");
}

Strings proxy_passwords() {
  Strings passwords;
  for (const auto& [name, url] : inherited_environment()) {
    const auto end = url.rfind('@');
    if (!is_proxy_variable(name) || end == kNotFound) continue;
    const auto scheme = url.find("://");
    const auto colon = url.find(':', scheme < end ? scheme + 3 : 0);
    if (colon < end) passwords.push_back(url.substr(colon + 1, end - colon - 1));
  }
  return passwords;
}

StringMap environment_for_jobs() {
  StringMap kept;
  bool lacks_git_setting = false;
  for (auto& [name, value] : inherited_environment()) {
    if (is_proxy_variable(name) || !looks_like_credential(name, value)) {
      kept.emplace(name, std::move(value));
    } else if (name.starts_with("GIT_CONFIG_")) {
      lacks_git_setting = true;
    }
  }
  // git refuses to start if a setting that GIT_CONFIG_COUNT counts is missing.
  if (lacks_git_setting) kept.erase("GIT_CONFIG_COUNT");
  return kept;
}

}  // namespace heddle
