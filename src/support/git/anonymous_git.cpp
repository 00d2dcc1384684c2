#include "support/git/anonymous_git.h"

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "support/base/units.h"
#include "support/git/git.h"

namespace heddle::git {
namespace {

using Settings = std::vector<std::pair<std::string, std::string>>;

constexpr std::string_view kKeptVariables =
    "PATH LD_LIBRARY_PATH LANG LC_ALL TMPDIR GIT_EXEC_PATH GIT_TERMINAL_PROMPT GIT_LFS_SKIP_SMUDGE "
    "GIT_ATTR_NOSYSTEM GIT_NO_LAZY_FETCH GIT_NO_REPLACE_OBJECTS GIT_PROTOCOL_FROM_USER "
    "SSL_CERT_FILE SSL_CERT_DIR GIT_SSL_CAINFO GIT_SSL_CAPATH http_proxy https_proxy all_proxy "
    "no_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY";
constexpr const char* kKeptSettings =
    R"(^(url\..*\.insteadof|http\.(.*\.)?(proxy|sslcainfo|sslcapath|sslverify)|safe\.directory)$)";

bool is_web_url(std::string_view url) {
  return url.starts_with("https://") || url.starts_with("http://");
}

/// Returns `key`, which is "url.BASE.insteadof", without the token that a BASE often holds. Returns
/// an empty string for a rule that leads to SSH, which has no anonymous access.
std::string anonymous_rule(std::string key) {
  const auto base = without_prefix(key, "url.");
  if (base.starts_with('/') || base.starts_with("file://") || base.starts_with("git://"))
    return key;
  if (!is_web_url(base)) return {};
  const auto host = key.find("://") + 3;
  const auto at = key.rfind('@', key.find('/', host));
  return at == std::string::npos ? key : key.erase(host, at + 1 - host);
}

Settings connection_settings(const Runner& run) {
  Settings settings;
  const auto listed =
      Git::for_transfer(run, "/").attempt({"config", "--null", "--get-regexp", kKeptSettings}).out;
  for (const auto& entry : split(listed, '\0')) {
    const auto end = entry.find('\n');
    if (end == std::string::npos) continue;
    auto key = entry.substr(0, end);
    if (key.starts_with("url.")) key = anonymous_rule(std::move(key));
    if (!key.empty()) settings.emplace_back(std::move(key), entry.substr(end + 1));
  }
  return settings;
}

StringMap anonymous(const StringMap& given, Settings settings) {
  const auto inherited = inherited_environment();
  const auto count_in = [](const StringMap& variables) {
    return parse_unsigned(lookup(variables, "GIT_CONFIG_COUNT")).value_or(0);
  };
  for (auto at = count_in(inherited); at < count_in(given); ++at) {
    settings.emplace_back(lookup(given, cat("GIT_CONFIG_KEY_", at)),
                          lookup(given, cat("GIT_CONFIG_VALUE_", at)));
  }
  auto variables = given;
  std::erase_if(variables, [&](const auto& variable) {
    return !among(variable.first, kKeptVariables) &&
           lookup(inherited, variable.first) == variable.second;
  });
  // Without a HOME, curl would find .netrc through the password file.
  overlay(variables, {{"HOME", "/dev/null"},
                      {"GIT_CONFIG_NOSYSTEM", "1"},
                      {"GIT_SSH_COMMAND", "false"},
                      {"KRB5CCNAME", "FILE:/dev/null"},
                      {"GIT_CONFIG_COUNT", cat(settings.size())}});
  for (std::size_t at = 0; at < settings.size(); ++at) {
    variables[cat("GIT_CONFIG_KEY_", at)] = settings[at].first;
    variables[cat("GIT_CONFIG_VALUE_", at)] = settings[at].second;
  }
  return variables;
}

}  // namespace

Runner without_credentials(Runner run) {
  return [run = std::move(run),
          routes = std::make_shared<std::optional<Settings>>()](Command command) {
    if (!*routes) *routes = connection_settings(run);
    command.environment = anonymous(command.environment, **routes);
    return run(command);
  };
}

bool is_plain_web_url(std::string_view url) {
  return is_web_url(url) && !contains(url, "..") && !contains(url, "%");
}

}  // namespace heddle::git
