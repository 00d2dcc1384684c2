#include "support/http/http_client.h"

#include <http_parser.h>

#include <utility>

#include "support/base/digest.h"
#include "support/http/connection.h"
#include "support/http/http_fields.h"
#include "support/os/files.h"

namespace heddle::http {
namespace {

constexpr std::size_t kLargestBody = 64 * kMebibyte;

class ResponseReader {
 public:
  /// The answers to HEAD and CONNECT have no body, whatever their headers say.
  explicit ResponseReader(bool has_body) : has_body_(has_body) {}

  ClientResponse read(Connection& connection) {
    static const http_parser_settings settings = callbacks();
    http_parser parser{};
    ::http_parser_init(&parser, HTTP_RESPONSE);
    parser.data = this;
    for (;;) {
      const auto bytes = connection.read();
      ::http_parser_execute(&parser, &settings, bytes.data(), bytes.size());
      if (has_ended_) return std::move(response_);
      if (bytes.empty()) throw ConnectionError("the connection was closed before a whole answer");
      if (const auto fault = HTTP_PARSER_ERRNO(&parser); fault != HPE_OK)
        throw Error(cat("the answer is not HTTP: ", ::http_errno_description(fault)));
      if (response_.body.size() > kLargestBody)
        throw Error(cat("the answer has more than ", kLargestBody / kMebibyte, " MiB"));
    }
  }

 private:
  static ResponseReader& of(http_parser* parser) {
    return *static_cast<ResponseReader*>(parser->data);
  }

  static http_parser_settings callbacks() {
    http_parser_settings settings{};
    collect_headers<ResponseReader, &ResponseReader::headers_>(settings);
    settings.on_headers_complete = [](http_parser* parser) {
      of(parser).response_.headers = of(parser).headers_.take();
      of(parser).response_.status = parser->status_code;
      return of(parser).has_body_ ? 0 : 1;
    };
    settings.on_body = [](http_parser* parser, const char* bytes, std::size_t count) {
      of(parser).response_.body.append(bytes, count);
      return 0;
    };
    settings.on_message_complete = [](http_parser* parser) {
      auto& reader = of(parser);
      reader.has_ended_ = reader.response_.status >= 200;
      if (!reader.has_ended_) reader.response_ = {};  // the real answer follows
      return reader.has_ended_ ? 1 : 0;
    };
    return settings;
  }

  bool has_body_;
  ClientResponse response_;
  HeaderCollector headers_;
  bool has_ended_ = false;
};

void add_credentials(StringMap& headers, const std::string& name, const Url& url) {
  if (!url.credentials.empty()) headers.try_emplace(name, "Basic " + to_base64(url.credentials));
}

std::string request_head(std::string_view method, std::string_view target,
                         const StringMap& headers) {
  if (!is_identifier(method)) throw Error(cat(quote(method), " is no HTTP method"));
  return cat(method, ' ', target, " HTTP/1.1\r\n", header_lines(headers), "\r\n");
}

void open_tunnel(Connection& connection, const Url& proxy, const Url& url) {
  StringMap headers = {{"Host", url.host_and_port()}};
  add_credentials(headers, "Proxy-Authorization", proxy);
  connection.write(request_head("CONNECT", url.host_and_port(), headers));
  const auto status = ResponseReader(false).read(connection).status;
  const auto refusal = cat("the proxy answered with status ", status);
  if (status >= 500) throw ConnectionError(refusal);
  if (status >= 300) throw Error(refusal);
}

}  // namespace

ClientResponse send(const ClientRequest& request, const StringMap& environment,
                    const StopCheck& check_for_stop) {
  const auto url = Url::parse(request.url);
  if (!url) throw Error("the address is not a well-formed http:// or https:// URL");
  const auto proxy = proxy_for(*url, environment);

  auto headers = request.headers;
  headers.try_emplace("User-Agent", "heddle");
  add_credentials(headers, "Authorization", *url);
  headers["Host"] = url->host_header();
  headers["Connection"] = "close";
  if (!request.body.empty() || !among(request.method, "GET HEAD"))
    headers["Content-Length"] = cat(request.body.size());
  auto target = url->target;
  if (proxy && !url->secure) {
    add_credentials(headers, "Proxy-Authorization", *proxy);
    target = cat("http://", url->host_header(), target);
  }
  const auto head = request_head(request.method, target, headers);

  Connection connection(proxy.value_or(*url), proxy ? "the proxy" : "the server",
                        request.timeout_seconds, check_for_stop);
  if (proxy && url->secure) open_tunnel(connection, *proxy, *url);
  if (url->secure) connection.secure(url->host, environment);
  connection.write(head + request.body);
  return ResponseReader(request.method != "HEAD").read(connection);
}

}  // namespace heddle::http
