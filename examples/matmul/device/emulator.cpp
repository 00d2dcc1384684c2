#include "device/emulator.h"

#include <ucontext.h>

#include <stdexcept>
#include <vector>

// valgrind takes a switch between stacks that it does not know for one large call frame.
#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_STACK_REGISTER(start, end) 0U
#define VALGRIND_STACK_DEREGISTER(id) static_cast<void>(id)
#endif

namespace device {
namespace {

void check(int status) {
  if (status != 0) throw std::runtime_error("CPU cannot switch to a kernel's thread");
}

/// One thread of a block.
class Fiber {
 public:
  Fiber() : stack_id_(VALGRIND_STACK_REGISTER(stack_.data(), stack_.data() + stack_.bytes())) {}
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() { VALGRIND_STACK_DEREGISTER(stack_id_); }

  void prepare(const std::function<void()>& kernel) {
    kernel_ = &kernel;
    check(getcontext(&own_));
    own_.uc_stack.ss_sp = stack_.data();
    own_.uc_stack.ss_size = stack_.bytes();
    own_.uc_link = &caller_;
    makecontext(&own_, [] { (*running->kernel_)(); }, 0);
  }

  /// True if it has come to a barrier, and false if to its end.
  bool advance() {
    running = this;
    is_waiting_ = false;
    check(swapcontext(&caller_, &own_));
    return is_waiting_;
  }

  void wait() {
    is_waiting_ = true;
    check(swapcontext(&own_, &caller_));
  }

  static inline thread_local Fiber* running = nullptr;

 private:
  Buffer<char> stack_{Memory::host, std::size_t{64} * 1024};
  unsigned stack_id_;
  const std::function<void()>* kernel_ = nullptr;
  ucontext_t own_{};
  ucontext_t caller_{};
  bool is_waiting_ = false;
};

/// Takes every thread of the block to its next barrier. False if all have ended instead.
bool advance_all(std::vector<Fiber>& threads, dim3 block) {
  std::size_t waiting = 0;
  for (unsigned index = 0; index < threads.size(); ++index) {
    threadIdx = {index % block.x, index / block.x};
    if (threads[index].advance()) ++waiting;
  }
  if (waiting != 0 && waiting != threads.size())
    throw std::runtime_error("some threads of a block have ended while others wait at a barrier");
  return waiting != 0;
}

}  // namespace

void run_grid(dim3 grid, dim3 block, const std::function<void()>& kernel) {
  std::vector<Fiber> threads(std::size_t{block.x} * block.y);
  for (blockIdx.y = 0; blockIdx.y < grid.y; ++blockIdx.y) {
    for (blockIdx.x = 0; blockIdx.x < grid.x; ++blockIdx.x) {
      for (auto& thread : threads) thread.prepare(kernel);
      while (advance_all(threads, block)) {
      }
    }
  }
}

}  // namespace device

void __syncthreads() {
  device::Fiber::running->wait();
}
