#pragma once

#include <mutex>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include "job/actions_api/http_exchange.h"

namespace heddle::actions_api {

/// A socket that listens on a free port of 127.0.0.1.
struct Listener {
  Fd socket;
  /// Without a slash at the end.
  std::string url;

  [[nodiscard]] static Listener open();
};

/// Answers requests from as many threads as have been busy at once, and one to spare.
class HttpServer {
 public:
  /// `handler` throws nothing but `Refusal`.
  HttpServer(const Listener& listener, Handler handler);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  /// Cuts the connections that are open.
  ~HttpServer();

 private:
  void serve();
  /// False if the server is stopping.
  bool admit(int connection);
  void add_thread();

  int listener_;
  Handler handler_;
  std::mutex mutex_;
  bool stopping_ = false;
  std::set<int> connections_;
  std::vector<std::thread> threads_;
};

}  // namespace heddle::actions_api
