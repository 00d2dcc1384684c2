#include "support/http/url.h"

#include <arpa/inet.h>
#include <http_parser.h>

#include <algorithm>
#include <array>

#include "support/base/error.h"
#include "support/base/text.h"
#include "support/base/units.h"
#include "support/http/http_fields.h"

namespace heddle::http {
namespace {

constexpr int kHttpPort = 80;
constexpr int kHttpsPort = 443;
/// http-parser counts in 16 bits.
constexpr std::size_t kLongestUrl = 65'535;

/// `block` is as "10.0.0.0/8".
bool lies_in_block(const std::string& host, std::string_view block) {
  const auto parts = split(block, '/');
  const auto bits = parse_unsigned(parts.back());
  const int family = contains(host, ":") ? AF_INET6 : AF_INET;
  std::array<unsigned char, 16> address{};
  std::array<unsigned char, 16> network{};
  if (!bits || *bits > address.size() * 8 ||
      ::inet_pton(family, host.c_str(), address.data()) != 1 ||
      ::inet_pton(family, parts.front().c_str(), network.data()) != 1)
    return false;
  for (std::size_t bit = 0; bit < *bits; ++bit) {
    if (((address.at(bit / 8) ^ network.at(bit / 8)) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

bool is_exempted_by(const Url& url, std::string_view entry) {
  if (entry == "*") return true;
  if (contains(entry, "/")) return lies_in_block(url.host, entry);
  const auto domain = cat('.', without_prefix(without_prefix(entry, "*"), "."));
  return cat('.', url.host).ends_with(domain) || cat('.', url.host_and_port()).ends_with(domain);
}

}  // namespace

std::optional<Url> Url::parse(std::string_view text) {
  http_parser_url parsed{};
  if (text.empty() || text.size() > kLongestUrl || std::ranges::any_of(text, is_space) ||
      ::http_parser_parse_url(text.data(), text.size(), 0, &parsed) != 0)
    return std::nullopt;
  const auto part = [&](http_parser_url_fields field) {
    return text.substr(parsed.field_data[field].off, parsed.field_data[field].len);
  };
  const auto scheme = ascii_lower(part(UF_SCHEMA));
  if (scheme != "http" && scheme != "https") return std::nullopt;
  const bool secure = scheme == "https";
  const int usual_port = secure ? kHttpsPort : kHttpPort;
  auto credentials = percent_decoded(part(UF_USERINFO));
  if (!credentials.empty() && !contains(credentials, ":")) credentials += ':';
  return Url{secure, credentials, ascii_lower(part(UF_HOST)),
             parsed.port == 0 ? usual_port : parsed.port,
             cat(part(UF_PATH).empty() ? "/" : part(UF_PATH), part(UF_QUERY).empty() ? "" : "?",
                 part(UF_QUERY))};
}

std::string Url::host_and_port() const {
  return contains(host, ":") ? cat('[', host, "]:", port) : cat(host, ':', port);
}

std::string Url::host_header() const {
  const auto whole = host_and_port();
  return port == (secure ? kHttpsPort : kHttpPort) ? whole.substr(0, whole.rfind(':')) : whole;
}

std::optional<Url> proxy_for(const Url& url, const StringMap& environment) {
  const auto variable = [&](std::string_view name) {
    const auto lower = lookup(environment, name);
    return std::string(trim(lower.empty() ? lookup(environment, ascii_upper(name)) : lower));
  };
  std::string_view name = url.secure ? "https_proxy" : "http_proxy";
  if (variable(name).empty()) name = "all_proxy";
  const auto setting = variable(name);
  const auto exempts = [&](const std::string& entry) { return is_exempted_by(url, entry); };
  if (setting.empty() ||
      std::ranges::any_of(words(ascii_lower(variable("no_proxy")), ", "), exempts))
    return std::nullopt;
  auto proxy = Url::parse(contains(setting, "://") ? setting : "http://" + setting);
  if (!proxy || proxy->secure)
    throw Error(cat(name, " must be of the form http://[NAME:PASSWORD@]HOST[:PORT]"));
  return proxy;
}

}  // namespace heddle::http
