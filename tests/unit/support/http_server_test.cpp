#include "support/http/http_server.h"

#include <gmock/gmock.h>
#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "support/base/error.h"
#include "support/base/text.h"
#include "support/os/fd.h"
#include "support/os/files.h"
#include "support/os/process.h"

namespace heddle::http {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::string_view kGet = "GET /a HTTP/1.1\r\n\r\n";

/// The server and its clients take turns in one thread.
class Serving : public testing::Test {
 protected:
  void start(const HttpLimits& limits = {}) {
    server_ = std::make_unique<HttpServer>(
        "127.0.0.1:0",
        HttpServer::Handlers{[this](const Request&) { return body_limit; },
                             [this](const Request& call) { return answer(call); }},
        limits);
  }

  void turn() { server_->wait({}, now() + 0.001); }

  Fd connect(std::string_view first_bytes = {}) {
    if (!server_) start();
    const auto port = std::stoi(split(server_->address(), ':').back());
    const sockaddr_in address{
        AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
    Fd client(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    EXPECT_EQ(::connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
              0);
    make_nonblocking(client.get());
    send(client, first_bytes);
    return client;
  }

  void send(const Fd& client, std::string_view bytes) {
    do {
      const auto count = ::send(client.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      ASSERT_TRUE(count >= 0 || errno == EAGAIN);
      if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
      turn();
    } while (!bytes.empty());
    turn();
  }

  /// Until `end` has come, or else until the connection is closed.
  std::string receive(const Fd& client, std::string_view end = {}) {
    std::string text;
    while (end.empty() || !text.ends_with(end)) {
      while (!is_readable(client.get())) turn();
      const auto piece = read_some(client.get());
      if (piece.empty()) break;
      text += piece;
    }
    return text;
  }

  std::string exchange(std::string_view request) {
    const auto client = connect(request);
    ::shutdown(client.get(), SHUT_WR);
    return receive(client);
  }

  std::size_t body_limit = 10;
  std::function<Response(const Request&)> answer = [](const Request& call) {
    return Response::text(200, cat(call.method, ' ', call.path, " <", call.body, '>'));
  };

 private:
  std::unique_ptr<HttpServer> server_;
};

TEST_F(Serving, GivesTheSameCallHoweverItsBytesArrive) {
  Request seen;
  answer = [&](const Request& call) {
    seen = call;
    return Response::text(202, "taken");
  };
  const auto client = connect();
  for (const char byte : std::string_view(
           "POST /a%20b?x=1+%2B2&flag&odd=%4 HTTP/1.1\r\nX-Twice: 1\r\nEmpty:\r\nx-twice:  2 \r\n"
           "Cookie: a=1\r\nCookie: b=2\r\nTransfer-Encoding: chunked\r\n\r\n"
           "3\r\nabc\r\n2\r\nde\r\n0\r\nLate: header\r\n\r\n"))
    send(client, {&byte, 1});
  EXPECT_THAT(receive(client, "taken\n"), StartsWith("HTTP/1.1 202 Accepted\r\n"));
  EXPECT_EQ(cat(seen.method, ' ', seen.path, ' ', seen.body), "POST /a%20b abcde");
  EXPECT_EQ(seen.query, (StringMap{{"x", "1 +2"}, {"flag", ""}, {"odd", "%4"}}));
  EXPECT_EQ(seen.headers, (StringMap{{"x-twice", "1, 2"},
                                     {"empty", ""},
                                     {"cookie", "a=1; b=2"},
                                     {"transfer-encoding", "chunked"}}));
}

TEST_F(Serving, AnswersRequestsOfOneConnectionInOrder) {
  const auto answers = receive(connect(
      cat("HEAD /h HTTP/1.1\r\n\r\n", kGet,
          "PUT /u HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: h2c\r\nContent-Length: 2\r\n\r\nhi",
          "GET /old HTTP/1.0\r\n\r\n", kGet)));
  EXPECT_THAT(answers, AllOf(HasSubstr("Length: 11\r\nConnection: keep-alive\r\n\r\nHTTP/1.1 200"),
                             HasSubstr("GET /a <>\nHTTP"), HasSubstr("PUT /u <hi>\nHTTP"),
                             EndsWith("Connection: close\r\n\r\nGET /old <>\n")));
}

TEST_F(Serving, SendsAFileOfMoreThanItMayHold) {
  std::string content;
  for (int line = 0; content.size() < kMebibyte; ++line) content += cat(line, '\n');
  const MemoryFile file(content);
  answer = [&](const Request&) {
    return Response{.body = "<", .file = std::make_shared<Fd>(::dup(file.fd()))};
  };
  start({.buffered_bytes = kMebibyte / 2});
  const auto head = cat("HTTP/1.1 200 OK\r\nContent-Length: ", content.size() + 1,
                        "\r\nConnection: keep-alive\r\n\r\n");
  EXPECT_TRUE(exchange(cat(kGet, "HEAD /a HTTP/1.1\r\n\r\n", kGet)) ==
              cat(head, '<', content, head, head, '<', content));
}

TEST_F(Serving, AsksOnlyForABodyThatItWillTake) {
  const std::string head = "POST / HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: ";
  const auto client = connect(head + "10\r\n\r\n");
  EXPECT_EQ(receive(client, "\r\n\r\n"), "HTTP/1.1 100 Continue\r\n\r\n");
  send(client, "0123456789");
  EXPECT_THAT(receive(client, ">\n"), EndsWith("<0123456789>\n"));
  EXPECT_THAT(receive(connect(head + "11\r\n\r\n")),
              AllOf(StartsWith("HTTP/1.1 413 "), HasSubstr("has 11 bytes, and at most 10")));
}

TEST_F(Serving, LetsAClientThatSendsTooMuchReadWhyItIsRefused) {
  const std::string body(8 * kMebibyte, 'x');
  EXPECT_THAT(exchange(cat("POST / HTTP/1.1\r\nContent-Length: ", body.size(), "\r\n\r\n", body)),
              StartsWith("HTTP/1.1 413 "));
  EXPECT_THAT(exchange("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n800000\r\n" + body),
              AllOf(StartsWith("HTTP/1.1 413 "), HasSubstr("more than the 10 bytes")));
}

TEST_F(Serving, SaysWhatIsWrongWithARequest) {
  for (const auto& [request, cause] : StringMap{
           {"\x16\x03\x01", "bad method"},
           {"GET / HTTP/1.1\r\nno colon\r\n\r\n", "bad field"},
           {"POST / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", "Content-Length"},
           {"POST / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
            "Transfer-Encoding"},
           {"POST / HTTP/1.1\r\nTransfer-Encoding: gzip\r\n\r\n", "is not chunked"},
           {"POST / HTTP/1.1\r\nTransfer-Encoding: chunked;x, identity\r\n\r\n", "is not chunked"},
           {"POST / HTTP/1.1\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n", "Content-Length"},
           {"POST / HTTP/1.1\r\nContent-Length: 5\r\n\r\nab", "cut short"}}) {
    EXPECT_THAT(exchange(request), AllOf(StartsWith("HTTP/1.1 400 "), HasSubstr(cause)));
  }
  EXPECT_THAT(exchange("GET /" + std::string(100'000, 'a')), StartsWith("HTTP/1.1 431 "));
}

TEST_F(Serving, LimitsAHeadThatComesALineAtATime) {
  const auto client = connect("GET / HTTP/1.1\r\n");
  for (int line = 0; line < 100; ++line) send(client, cat("A: ", std::string(1000, 'a'), "\r\n"));
  send(client, "\r\n");
  EXPECT_THAT(receive(client, "\n"), StartsWith("HTTP/1.1 431 "));
}

TEST_F(Serving, TakesAnEmptyChunkedBodyAByteAtATime) {
  const auto client = connect("\r\nPOST /e HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n");
  for (const char byte : std::string_view("0\r\n\r\n")) send(client, {&byte, 1});
  EXPECT_THAT(receive(client, ">\n"), EndsWith("POST /e <>\n"));
}

TEST_F(Serving, AnswersAHandlersFaultWith500) {
  answer = [](const Request&) -> Response { throw Error("the disk is full"); };
  EXPECT_THAT(exchange(kGet), AllOf(StartsWith("HTTP/1.1 500 "), EndsWith("the disk is full\n")));
  for (const auto* value : {"/a\r\nSet-Cookie: x", "/a\nSet-Cookie: x", "/a\rSet-Cookie: x"}) {
    answer = [&](const Request&) { return Response{303, {{"Location", value}}}; };
    EXPECT_THAT(exchange(kGet), AllOf(StartsWith("HTTP/1.1 500 "), Not(HasSubstr("Set-Cookie"))));
  }
}

TEST_F(Serving, GoesOnWhileSlowAnswersAreMade) {
  start({.backlog = 1});
  auto gate = Pipe::open();
  std::atomic<int> begun = 0;
  const auto slow = [&]() -> Response {
    ++begun;
    wait_for_input({gate.reader.get()}, -1);
    throw Error("at last");
  };
  answer = [&](const Request& call) {
    return call.path == "/a" ? Response{.later = slow} : Response::text(200, "at once");
  };
  std::vector<Fd> waiting;
  for (int count = 1; count <= 3; ++count) {
    waiting.push_back(connect(kGet));
    while (begun < std::min(count, 2)) turn();
  }
  EXPECT_THAT(exchange(kGet), StartsWith("HTTP/1.1 503 "));
  EXPECT_THAT(exchange("GET /b HTTP/1.1\r\n\r\n"), EndsWith("at once\n"));
  gate.writer.close();
  for (const auto& client : waiting)
    EXPECT_THAT(receive(client, "at last\n"), StartsWith("HTTP/1.1 500 "));
}

TEST_F(Serving, GivesUpOnClientsThatStall) {
  start({.idle_seconds = 0.2, .head_seconds = 0.2, .transfer_seconds = 0.2});
  const auto silent = connect();
  const auto idle = connect(kGet);
  const auto in_head = connect("GET / HT");
  const auto in_body = connect("POST / HTTP/1.1\r\nContent-Length: 5\r\n\r\nab");
  EXPECT_EQ(receive(silent), "");
  EXPECT_THAT(receive(idle), EndsWith("GET /a <>\n"));
  EXPECT_THAT(receive(in_head), AllOf(StartsWith("HTTP/1.1 408 "), HasSubstr("head did not")));
  EXPECT_THAT(receive(in_body), AllOf(StartsWith("HTTP/1.1 408 "), HasSubstr("body did not")));
}

TEST_F(Serving, GivesUpOnAClientThatDoesNotRead) {
  start({.transfer_seconds = 0, .bytes_per_second = kNever});
  answer = [](const Request&) { return Response{.body = std::string(32 * kMebibyte, 'x')}; };
  EXPECT_LT(receive(connect(kGet)).size(), 32 * kMebibyte);
}

TEST_F(Serving, DropsTheStalestConnectionThoughItDrips) {
  start({.connections = 2});
  const auto stalest = connect("GET /");
  const auto newer = connect("GET /");
  send(stalest, "x");
  EXPECT_THAT(exchange(kGet), EndsWith("GET /a <>\n"));
  EXPECT_EQ(receive(stalest), "");
  send(newer, " HTTP/1.0\r\n\r\n");
  EXPECT_THAT(receive(newer), EndsWith("GET / <>\n"));
}

TEST_F(Serving, DropsTheStalestOfThoseThatFillItsMemory) {
  start({.connections = 10, .buffered_bytes = 50'000});
  body_limit = 40'000;
  const auto most = "POST / HTTP/1.0\r\nContent-Length: 30001\r\n\r\n" + std::string(30'000, 'x');
  const auto small = connect("GET /");
  const auto stalest = connect(most);
  const auto newest = connect(most);
  EXPECT_EQ(receive(stalest), "");
  send(newest, "y");
  EXPECT_THAT(receive(newest), EndsWith("xy>\n"));
  send(small, " HTTP/1.0\r\n\r\n");
  EXPECT_THAT(receive(small), EndsWith("GET / <>\n"));
}

TEST_F(Serving, MakesRoomWhenTheProcessHasNoDescriptorLeft) {
  const auto stalest = connect("GET /");
  rlimit before{};
  ::getrlimit(RLIMIT_NOFILE, &before);
  const rlimit few{64, before.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &few);
  std::vector<Fd> taken;
  while (Fd one{::dup(stalest.get())}) taken.push_back(std::move(one));
  taken.pop_back();  // for the client
  const auto answered = exchange(kGet);
  ::setrlimit(RLIMIT_NOFILE, &before);
  EXPECT_THAT(answered, EndsWith("GET /a <>\n"));
  EXPECT_EQ(receive(stalest), "");
}

TEST(Listening, SaysWhyAnAddressCannotBeUsed) {
  const HttpServer first("localhost:0", {});
  EXPECT_TRUE(first.is_loopback());
  EXPECT_FALSE(HttpServer(":0", {}).is_loopback());
  for (const auto& [address, cause] : StringMap{{first.address(), "another program listens"},
                                                {"8470", "write HOST:PORT"},
                                                {"::1:80", "[IPV6]:PORT"},
                                                {"127.0.0.1:65536", "up to 65535"}}) {
    // NOLINTNEXTLINE(modernize-type-traits): it sees a trait inside the standard library
    EXPECT_THAT([&] { const HttpServer refused(address, {}); },
                testing::ThrowsMessage<InvalidInput>(HasSubstr(cause)));
  }
}

}  // namespace
}  // namespace heddle::http
