#include "server/server.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "output/terminal/queued_output.h"
#include "run/setup/exit_code.h"
#include "run/setup/machine.h"
#include "server/github/webhook.h"
#include "server/queue/queue_api.h"
#include "server/state/log.h"
#include "server/state/signing.h"
#include "server/state/task_store.h"
#include "support/base/digest.h"
#include "support/os/files.h"

namespace heddle::server {
namespace {

constexpr std::string_view kWebhookPath = "/webhook";
constexpr std::size_t kLargestForm = std::size_t{256} * 1024;
/// How long a server that stops waits for its statuses to be posted, once the last run has ended.
constexpr double kLastStatusSeconds = 5;
constexpr double kTrimSeconds = 2;

Fd lock_server() {
  make_directories(serve_folder(), kPrivateFolder);
  Fd lock = open_file(serve_folder() + "/lock", O_RDWR | O_CREAT);
  // A server that has just been killed may still hold the lock.
  for (const Instant limit = now() + 2; ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0;
       wait_for_input({}, 5)) {
    if (now() > limit)
      throw InvalidInput(cat("another heddle serve is using ", serve_folder(),
                             "; stop it, or set XDG_STATE_HOME"));
  }
  return lock;
}

std::string nonempty(const config::SecretSource& source) {
  std::string value(trim(source.resolve()));
  if (value.empty()) throw InvalidInput(source.origin + ": this secret is empty");
  return value;
}

std::string dashboard_token(const config::ServeSettings& settings) {
  if (settings.token) return nonempty(*settings.token);
  const auto path = serve_folder() + "/token";
  if (read_attribute(path).empty()) write_durably(path, random_token() + '\n');
  ::chmod(path.c_str(), S_IRUSR | S_IWUSR);
  return read_attribute(path);
}

/// Removes the variables that hold secrets from what children inherit and from what /proc shows.
void wipe_secret_variables(const config::ServeSettings& settings) {
  ::prctl(PR_SET_DUMPABLE, 0);
  for (const auto& source : settings.all_secrets()) {
    char* value = source.kind == "env" ? std::getenv(source.argument.c_str()) : nullptr;
    if (value == nullptr) continue;
    std::memset(value, 0, std::strlen(value));
    ::unsetenv(source.argument.c_str());
  }
}

void log_settings(const config::ServedRepository& repository) {
  const auto say = [&](std::string_view text) { log(cat(repository.name, ": ", text)); };
  if (repository.webhook_secret) say("webhooks are accepted");
  if (repository.poll_seconds > 0)
    say("the remote is polled every " + format_duration(repository.poll_seconds));
  say(repository.token ? "commit statuses are posted"
                       : "no commit statuses are posted, because the settings give no token");
  if (repository.workflows.empty() && repository.jobs.empty())
    say("every workflow is served, because the settings list no workflows or jobs");
}

[[noreturn]] void exec_program(const Strings& arguments, const StringMap& environment,
                               const std::string& program) {
  Strings variables;
  for (const auto& [name, value] : environment) variables.push_back(cat(name, '=', value));
  const auto pointers = [](Strings& texts) {
    std::vector<char*> list;
    for (auto& text : texts) list.push_back(text.data());
    list.push_back(nullptr);
    return list;
  };
  auto words = arguments;
  ::execve(program.c_str(), pointers(words).data(), pointers(variables).data());
  throw_errno("cannot start " + program + " anew");
}

class Server {
 public:
  Server(const ServeRequest& asked, const Frontend& frontend, const StringMap& environment)
      : environment_(environment),
        config_file_(asked.config_file),
        machine_(load(config_file_)),
        lock_(lock_server()),
        processes_(machine_, config_file_, environment),
        webhook_(machine_.serve, senders(),
                 [this](Task task, std::string_view payload) {
                   return task_queue_->accept(std::move(task), payload);
                 }),
        http_(asked.listen.empty() ? machine_.serve.listen : asked.listen,
              {[](const http::Request& request) {
                 return request.path == kWebhookPath ? kLargestDelivery : kLargestForm;
               },
               [this, &frontend](http::Request request) {
                 trim_at_ = std::min(trim_at_, now() + kTrimSeconds);
                 return request.path == kWebhookPath ? webhook_.answer(std::move(request))
                                                     : frontend(request, *api_, dashboard_token_);
               }}) {
    const auto& settings = machine_.serve;
    dashboard_token_ = dashboard_token(settings);
    for (const auto& repository : settings.repositories) tokens_.emplace_back(repository.token);
    wipe_secret_variables(settings);

    const auto url = "http://" + http_.address();
    log(cat("heddle: listening on ", url, ", with the webhook at ", kWebhookPath));
    if (!settings.token) log(cat("heddle: the dashboard's token is in ", serve_folder(), "/token"));
    const auto public_url = settings.public_url.empty() ? url : settings.public_url;
    // The link goes only to a terminal, since jobs may be able to read a log file.
    if (::isatty(STDOUT_FILENO) == 1) {
      const auto expiry = static_cast<std::size_t>(wall_time()) + 600;
      log(cat("heddle: for ten minutes, this link signs you in: ", public_url,
              "/sign-in?code=", sign_in_code(dashboard_token_, expiry)));
    }
    for (const auto& repository : settings.repositories) log_settings(repository);
    task_queue_ = std::make_unique<TaskQueue>(machine_, public_url, tokens_, processes_);
    api_ = std::make_unique<QueueApi>(*task_queue_);
  }

  /// Serves until a signal ends that. Returns true if the program is to be executed again.
  bool run(const SignalQueue& signals) {
    for (task_queue_->advance(); !has_wound_down(); task_queue_->advance()) {
      auto watched = task_queue_->descriptors();
      watched.push_back(signals.fd());
      http_.wait(watched, std::min({task_queue_->deadline(), trim_at_, leave_at_}));
      if (now() >= trim_at_) {
        static_cast<void>(::malloc_trim(0));
        trim_at_ = task_queue_->running() > 0 ? now() + kTrimSeconds : kNever;
      }
      while (const int signal = signals.take()) {
        if (signal == SIGHUP && may_reload()) return true;
        if (signal != SIGHUP && std::exchange(is_stopping_, true)) return false;
        if (signal != SIGHUP) wind_down();
      }
    }
    return false;
  }

 private:
  static config::MachineSettings load(const std::string& config_file) {
    auto machine = run::load_settings(config_file);
    if (machine.serve.repositories.empty())
      throw InvalidInput(
          cat("there is no repository to serve; list one under serve.repositories in ",
              config_file.empty() ? config_directory() + "/config.yml" : config_file));
    return machine;
  }

  [[nodiscard]] std::vector<Webhook::Sender> senders() const {
    std::vector<Webhook::Sender> senders;
    for (const auto& repository : machine_.serve.repositories) {
      if (repository.webhook_secret)
        senders.push_back({&repository, nonempty(*repository.webhook_secret)});
    }
    return senders;
  }

  /// Throws `InvalidInput` if a reload could not read the secret. A secret's command is not tried,
  /// since it may need a wiped variable and would hold up the webhook.
  void check_secret(const std::optional<config::SecretSource>& source) const {
    if (source && source->kind == "file") static_cast<void>(nonempty(*source));
    if (source && source->kind == "env" && trim(lookup(environment_, source->argument)).empty())
      throw InvalidInput(cat(source->origin, ": the variable ", source->argument,
                             " is not set; a new one needs a restart"));
  }

  [[nodiscard]] bool may_reload() const {
    try {
      const auto settings = load(config_file_).serve;
      check_secret(settings.token);
      for (const auto& repository : settings.repositories) {
        check_secret(repository.webhook_secret);
        check_secret(repository.token);
        if (repository.token && repository.token->kind == "file")
          static_cast<void>(Token(repository.token));
      }
      return !is_stopping_;
    } catch (const Error& error) {
      log(cat("heddle: keeping the old settings: ", first_line(error.what())));
      return false;
    }
  }

  void wind_down() {
    if (const auto count = task_queue_->running())
      log(cat("heddle: cancelling ", count_of(count, "run"),
              ", to be resumed at the next start; a second signal does not wait for that"));
    task_queue_->wind_down();
  }

  bool has_wound_down() {
    if (!is_stopping_ || task_queue_->running() > 0) return false;
    leave_at_ = std::min(leave_at_, now() + kLastStatusSeconds);
    return task_queue_->unsent_statuses() == 0 || now() >= leave_at_;
  }

  /// The process's environment from before the secrets were wiped.
  const StringMap& environment_;
  std::string config_file_;
  config::MachineSettings machine_;
  Fd lock_;
  ServerProcesses processes_;
  Webhook webhook_;
  std::string dashboard_token_;
  std::list<Token> tokens_;
  std::unique_ptr<TaskQueue> task_queue_;
  std::unique_ptr<QueueApi> api_;
  http::HttpServer http_;
  Instant trim_at_ = now() + kTrimSeconds;
  Instant leave_at_ = kNever;
  bool is_stopping_ = false;
};

}  // namespace

int serve(const ServeRequest& request, const Frontend& frontend) {
  // The program is found by its path, so that a reload after an upgrade starts the new version.
  const auto program = real_path("/proc/self/exe");
  const auto environment = inherited_environment();
  const SignalQueue signals({SIGINT, SIGTERM, SIGHUP});
  {
    const output::QueuedOutput output({signals.fd()});
    if (!Server(request, frontend, environment).run(signals)) return run::kExitSuccess;
    log("heddle: starting anew; the runs go on");
  }
  exec_program(request.arguments, environment, program);
}

}  // namespace heddle::server
