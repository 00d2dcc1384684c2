#pragma once

#include <sys/types.h>

#include <string>

#include "rigs/project.h"

namespace heddle::test {

/// One tab of a headless Chromium, driven through its DevTools protocol on a pair of pipes.
/// Methods throw if the browser ends or a wait takes too long.
class Browser {
 public:
  Browser();
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;
  ~Browser();

  void open(const std::string& url);
  /// The value of a JavaScript expression; null if it throws, or its page is gone.
  expr::Value evaluate(const std::string& expression);
  /// Until the expression is true, also across pages.
  void await(const std::string& expression);
  /// Waits until the element of that selector shows `text`.
  void await_text(const std::string& selector, const std::string& text);
  /// Waits for a link or button with that text, and clicks it.
  void press(const std::string& label);

 private:
  expr::Value ask(const std::string& method, const expr::Object& parameters);

  TemporaryFolder profile_;
  Fd to_browser_;
  Fd from_browser_;
  pid_t pid_ = 0;
  std::string unread_;
  std::string session_;
  int last_id_ = 0;
};

}  // namespace heddle::test
