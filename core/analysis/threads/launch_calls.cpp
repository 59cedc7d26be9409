#include "analysis/threads/launch_calls.h"

#include <algorithm>

#include "analysis/sends/current_send.h"
#include "analysis/sends/evaluate.h"
#include "analysis/space/thread_records.h"

namespace objcscope {
namespace {

class LaunchCallFinder {
 public:
  LaunchCallFinder(Inspector& inspector, uint32_t thread)
      : inspector_(inspector), thread_(thread) {}
  LaunchCallFinder(Inspector& inspector, std::span<const uint64_t> addresses)
      : inspector_(inspector), addresses_(addresses) {}

  std::optional<std::vector<LaunchCall>> find() {
    constexpr uint32_t kDeepest = 250;
    std::vector<LaunchCall> calls;
    for (uint32_t index = 1; at(index) != nullptr; ++index) {
      if (index == kDeepest) return calls.empty() ? std::nullopt : std::optional(calls);
      if (!in_runtime(index)) continue;
      const auto method = MethodName::parse(at(index - 1)->function);
      const auto is_named = [&](std::string_view selector) {
        return method && method->side == Side::class_ && method->selector == selector;
      };
      // objc_msgSend leaves no frame, so one that the program sent has no runtime under it.
      if (role(index) == FunctionRole::calls_initialize || is_named("initialize")) {
        calls.push_back(initialize(index, is_named("initialize") ? method : std::nullopt));
      } else if (is_named("load") ||
                 (role(index) == FunctionRole::calls_loads && is_own(index - 1))) {
        calls.push_back(load(index, is_named("load") ? method : std::nullopt));
      }
    }
    return calls;
  }

 private:
  const Frame* at(uint32_t index) {
    if (thread_) return inspector_.stacks.at({*thread_, index});
    if (index >= addresses_.size()) return nullptr;
    while (recorded_.size() <= index) {
      const uint64_t address = addresses_[recorded_.size()];
      recorded_.push_back(
          {.pc = address,
           .function = inspector_.target.symbol_at(address - 1).value_or(Symbol()).name});
    }
    return &recorded_[index];
  }
  FunctionRole role(uint32_t index) { return runtime_function(at(index)->function).role; }
  std::optional<size_t> image(uint32_t index) {
    return inspector_.images.at(inspector_.strip(at(index)->pc) - (index > 0 ? 1 : 0));
  }
  bool in_runtime(uint32_t index) { return is_runtime_image(inspector_, image(index)); }
  bool is_own(uint32_t index) {
    const auto home = image(index);
    return home && !inspector_.images.is_system(*home);
  }

  std::optional<OwnFrame> own_frame_from(uint32_t index) {
    if (!thread_) {
      while (at(index) != nullptr && !is_own(index)) ++index;
      if (at(index) == nullptr) return {};
      return recorded_frame(inspector_, index, addresses_[index]);
    }
    const std::vector<OwnFrame> frames = own_frames(inspector_, {*thread_, index});
    return frames.empty() ? std::nullopt : std::optional(frames[0]);
  }

  LaunchCall load(uint32_t caller, const std::optional<MethodName>& method) {
    constexpr uint32_t kDeepestLoader = 32;
    LaunchCall call{LaunchCallKind::load};
    if (method) call.class_ = method->cls, call.method = at(caller - 1)->function;
    for (uint32_t index = caller; index < caller + kDeepestLoader && at(index) != nullptr;
         ++index) {
      if (role(index) != FunctionRole::opens_image && role(index) != FunctionRole::maps_images)
        continue;
      call.caller = own_frame_from(index + 1);
      break;
    }
    return call;
  }

  LaunchCall initialize(uint32_t caller, const std::optional<MethodName>& method) {
    LaunchCall call{LaunchCallKind::initialize};
    if (method) call.method = at(caller - 1)->function;
    if (!thread_) {
      call.caller = own_frame_from(caller);
      return call;
    }
    const auto self = method ? self_in(inspector_, {*thread_, caller - 1}) : std::nullopt;
    const Class* cls = self ? inspector_.classes.as_class(*self) : nullptr;
    if (cls == nullptr) cls = recorded_class(method);
    if (cls != nullptr) call.class_ = cls->name;
    uint32_t index = caller;
    for (; at(index) != nullptr && in_runtime(index); ++index) {
      if (role(index) != FunctionRole::send_uncached || call.selector) continue;
      const auto send = saved_send(inspector_, {*thread_, index});
      if (!send || !send->receiver.is_object()) continue;
      call.selector = send->selector;
      call.receiver = send->receiver.name;
    }
    call.caller = own_frame_from(index);
    return call;
  }

  // The thread lists the classes that it is initializing, in no order.
  const Class* recorded_class(const std::optional<MethodName>& method) {
    std::vector<const Class*> classes;
    const auto list = PthreadList::read(inspector_);
    for (const pthread_s& record : list ? list->threads : std::vector<pthread_s>()) {
      if (thread_of(inspector_.stacks, record) != thread_) continue;
      inspector_.report.attempt("the classes that a thread is initializing", [&] {
        for (const uint64_t meta : record.initializing(inspector_))
          classes.push_back(inspector_.classes.nonmeta(inspector_.classes.at(meta)));
      });
    }
    if (classes.size() == 1) return classes[0];
    const auto named = std::ranges::find_if(classes, [&](const Class* each) {
      return each != nullptr && method && each->name == method->cls;
    });
    return named != classes.end() ? *named : nullptr;
  }

  Inspector& inspector_;
  std::optional<uint32_t> thread_;  // Absent if the frames are only recorded.
  std::span<const uint64_t> addresses_;
  std::deque<Frame> recorded_;
};

}  // namespace

std::optional<std::vector<LaunchCall>> launch_calls(Inspector& inspector, uint32_t thread) {
  return LaunchCallFinder(inspector, thread).find();
}

std::optional<std::vector<LaunchCall>> recorded_launch_calls(Inspector& inspector,
                                                             std::span<const uint64_t> addresses) {
  return LaunchCallFinder(inspector, addresses).find();
}

}  // namespace objcscope
