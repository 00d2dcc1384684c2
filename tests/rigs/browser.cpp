#include "rigs/browser.h"

#include <unistd.h>

#include <csignal>

#include "support/base/error.h"
#include "workflow/expr/json.h"

namespace heddle::test {

Browser::Browser() {
  auto requests = Pipe::open();
  auto answers = Pipe::open();
  // It reads descriptor 3 and writes 4.
  const auto script =
      cat("exec chromium --headless --disable-gpu --disable-quic --no-first-run "
          "--disable-background-networking --disable-component-update --disable-sync "
          "--remote-debugging-pipe --user-data-dir=\"$HOME\" ",
          ::geteuid() == 0 ? "--no-sandbox " : "", "about:blank 3<&0 4>&1 </dev/null >/dev/null");
  // The profile's path has an accent, on which its storage service keeps crashing in the C locale.
  pid_ = spawn(
      shell_command(
          script, {{"PATH", get_variable("PATH")}, {"HOME", profile_.path()}, {"LANG", "C.UTF-8"}}),
      {requests.reader.get(), answers.writer.get()}, Grouping::own_group);
  to_browser_ = std::move(requests.writer);
  from_browser_ = std::move(answers.reader);
  answers.writer.close();
  const auto tab = ask("Target.createTarget", {{"url", "about:blank"}})["targetId"];
  session_ =
      ask("Target.attachToTarget", {{"targetId", tab}, {"flatten", true}})["sessionId"].string();
}

Browser::~Browser() {
  ::kill(-pid_, SIGKILL);
  wait_for_exit(pid_);
}

expr::Value Browser::ask(const std::string& method, const expr::Object& parameters) {
  expr::Object request{{"id", ++last_id_}, {"method", method}, {"params", parameters}};
  if (!session_.empty()) request.set("sessionId", session_);
  if (!write_all(to_browser_.get(), expr::to_json(request) + '\0')) throw_errno("Chromium");
  for (;;) {
    while (unread_.find('\0') == std::string::npos) {
      const auto more = read_some(from_browser_.get());
      if (more.empty()) throw Error("Chromium has ended");
      unread_ += more;
    }
    const auto end = unread_.find('\0');
    const auto message = expr::parse_json(unread_.substr(0, end), expr::JsonDialect::standard);
    unread_.erase(0, end + 1);
    if (message["id"].to_number() == last_id_) return message["result"];
  }
}

void Browser::open(const std::string& url) {
  const auto failure = ask("Page.navigate", {{"url", url}})["errorText"].string();
  if (!failure.empty()) throw Error(cat(url, ": ", failure));
  await("document.readyState === 'complete'");
}

expr::Value Browser::evaluate(const std::string& expression) {
  return ask("Runtime.evaluate",
             {{"expression", expression}, {"returnByValue", true}})["result"]["value"];
}

void Browser::await(const std::string& expression) {
  if (eventually([&] { return evaluate(expression).truthy(); })) return;
  throw Error(cat("never true: ", expression, "\non ",
                  evaluate("location.href + '\\n' + document.body.innerText").string()));
}

void Browser::await_text(const std::string& selector, const std::string& text) {
  await(cat("document.querySelector(", expr::to_json(selector), ").innerText.includes(",
            expr::to_json(text), ')'));
}

void Browser::press(const std::string& label) {
  await(
      cat("document.readyState === 'complete' && ([...document.querySelectorAll('main a, main "
          "button')].find(each => each.textContent === ",
          expr::to_json(label), ").click(), true)"));
}

}  // namespace heddle::test
