#include "output/terminal/output_relay.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "output/terminal/queued_output.h"
#include "output/terminal/terminal.h"

namespace heddle::output {
namespace {

Pipe relay_pipe_for(int fd) {
  return is_pipe_or_socket(fd) ? Pipe::open() : Pipe();
}

// When the reader has gone, the command must find its own pipe broken, as in `yes | head`.
void copy_held_bytes(Fd& from, int to) {
  if (!from || !is_readable(from.get())) return;
  int held = 0;
  ::ioctl(from.get(), FIONREAD, &held);
  do {
    const auto bytes = read_some(from.get());
    if (bytes.empty() || !write_output(to, bytes)) from.close();
    held -= static_cast<int>(bytes.size());
  } while (from && held > 0);
}

}  // namespace

OutputRelay::OutputRelay()
    : pipes_{relay_pipe_for(STDOUT_FILENO)},
      have_one_reader_(have_one_reader(STDOUT_FILENO, STDERR_FILENO)) {
  if (!have_one_reader_) pipes_[1] = relay_pipe_for(STDERR_FILENO);
}

Stdio OutputRelay::stdio() const {
  const auto& out = pipes_[0].writer;
  const auto& err = have_one_reader_ ? out : pipes_[1].writer;
  return {STDIN_FILENO, out ? out.get() : STDOUT_FILENO, err ? err.get() : STDERR_FILENO};
}

void OutputRelay::close_commands_ends() {
  for (auto& pipe : pipes_) pipe.writer.close();
}

std::vector<int> OutputRelay::descriptors() const {
  return {pipes_[0].reader.get(), pipes_[1].reader.get()};
}

void OutputRelay::pass_on() {
  copy_held_bytes(pipes_[0].reader, STDOUT_FILENO);
  copy_held_bytes(pipes_[1].reader, STDERR_FILENO);
}

}  // namespace heddle::output
