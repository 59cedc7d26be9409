#include "analysis/threads/thread_place.h"

namespace objcscope {

ThreadPlace place_of_thread(Inspector& inspector, uint32_t thread, bool is_main,
                            bool waits_in_libobjc) {
  constexpr size_t kMostOwnFrames = 4;
  constexpr uint32_t kDeepest = 200;
  ThreadPlace place{thread, is_main};
  const Frame* callee = nullptr;
  for (uint32_t index = 0;
       index < kDeepest && (waits_in_libobjc || place.frames.size() < kMostOwnFrames); ++index) {
    const Frame* frame = inspector.stacks.at({thread, index});
    if (frame == nullptr) break;
    const auto named = [](const Frame* each) {
      return each == nullptr || each->function.empty() ? std::nullopt
                                                       : std::optional(each->function);
    };
    if (index == 0) place.calling = named(frame);
    const uint64_t pc = inspector.strip(frame->pc) - (index > 0 ? 1 : 0);
    const auto image = inspector.images.at(pc);
    if (waits_in_libobjc && image == inspector.libobjc.image) {
      waits_in_libobjc = false;
      place.frames.clear();
    } else if (image && !inspector.images.is_system(*image)) {
      if (place.frames.empty()) place.calling = named(callee);
      // The line of an address is that of the innermost function inlined there.
      const bool has_line = callee == nullptr || !callee->inlined;
      place.frames.push_back({index, named(frame),
                              has_line ? inspector.block_source(pc).line : std::nullopt,
                              inspector.images.name(image)});
    }
    if (frame->function == "main") break;
    callee = frame;
  }
  return place;
}

}  // namespace objcscope
