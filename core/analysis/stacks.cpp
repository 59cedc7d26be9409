#include "analysis/stacks.h"

#include <algorithm>

namespace objcscope {
namespace {

constexpr uint64_t kRedZone = 128;  // What a leaf function may use below the stack pointer.
constexpr uint64_t kMaxFrameSize = uint64_t{64} << 20;
constexpr uint64_t kDeadZone = uint64_t{64} << 10;
constexpr uint32_t kMaxScalars = 512;

}  // namespace

const std::vector<Thread>& Stacks::threads() {
  if (threads_) return *threads_;
  threads_ = runtime_.target.threads();
  std::stable_partition(threads_->begin(), threads_->end(),
                        [](const Thread& t) { return t.selected; });
  return *threads_;
}

const std::vector<Frame>& Stacks::frames(uint32_t thread) {
  const auto known = frames_.find(thread);
  if (known != frames_.end()) return known->second;
  runtime_.report.poll("reading backtraces", frames_.size(), threads().size());
  std::vector<Frame> frames = runtime_.target.frames(thread, kMaxFrames);
  // Above code that it has no unwind information for, LLDB loses the stack pointer on arm64. The
  // callee's frame record bounds it.
  for (size_t i = 1; i < frames.size(); ++i) {
    const Frame& callee = frames[i - 1];
    if (frames[i].sp == UINT64_MAX) frames[i].sp = callee.inlined ? callee.sp : callee.fp + 16;
  }
  return frames_[thread] = std::move(frames);
}

FrameId Stacks::selected() {
  if (const auto frame = runtime_.target.selected_frame()) return *frame;
  throw Error(ErrorKind::bad_input,
              "there is no stack frame; this needs a stopped process or a core");
}

const std::vector<Variable>& Stacks::variables(FrameId frame) {
  const auto [known, added] = variables_.try_emplace({frame.thread, frame.index});
  if (added) known->second = runtime_.target.variables(frame, kMaxScalars);
  return known->second;
}

std::optional<uint64_t> Stacks::argument(FrameId frame, size_t number) {
  static constexpr std::array kX86{"rdi", "rsi", "rdx", "rcx", "r8", "r9"};
  if (runtime_.layout.arch == Arch::arm64) {
    return number < 8 ? runtime_.target.read_register(frame, "x" + std::to_string(number))
                      : std::nullopt;
  }
  return number < kX86.size() ? runtime_.target.read_register(frame, kX86[number]) : std::nullopt;
}

std::optional<StackFrame> Stacks::extent(FrameId frame) {
  const std::vector<Frame>& all = frames(frame.thread);
  const auto real_from = [&](uint32_t index) {
    while (index < all.size() && all[index].inlined) ++index;
    return index;
  };
  const uint32_t index = real_from(frame.index);
  const uint32_t caller = real_from(index + 1);
  if (index >= all.size() || caller >= all.size()) return {};
  StackFrame extent{frame.thread, index, index, all[index].sp, all[caller].sp};
  if (extent.high - extent.low > kMaxFrameSize) return {};  // A signal handler's own stack.
  while (extent.first > 0 && all[extent.first - 1].inlined) --extent.first;
  for (uint32_t i = 0; extent.first == 0 && i <= index; ++i) {
    for (const Variable& variable : variables({frame.thread, i})) {
      if (variable.address && all[index].sp - *variable.address <= kRedZone) {
        extent.low = std::min(extent.low, *variable.address & ~uint64_t{7});
      }
    }
  }
  return extent;
}

std::optional<StackFrame> Stacks::owner(uint64_t address) {
  for (const Thread& thread : threads()) {
    const std::vector<Frame>& all = frames(thread.id);
    for (uint32_t i = 0; i + 1 < all.size(); ++i) {
      if (all[i].inlined || address + kRedZone < all[i].sp) continue;
      if (const auto frame = extent({thread.id, i}); frame && frame->contains(address))
        return frame;
    }
  }
  return {};
}

std::optional<uint32_t> Stacks::former_owner(uint64_t address) {
  for (const Thread& thread : threads()) {
    const std::vector<Frame>& all = frames(thread.id);
    if (!all.empty() && all[0].sp - address - 1 < kDeadZone) return thread.id;
  }
  return {};
}

}  // namespace objcscope
