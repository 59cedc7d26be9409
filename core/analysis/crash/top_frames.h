// The innermost frames of a thread, under the names by which the system's functions are known.
#pragma once

#include "analysis/threads/thread_place.h"

namespace objcscope {

class TopFrames {
 public:
  /// Crash reporters put frames of their own among the system's, but not as many as this.
  static constexpr uint32_t kDepth = 32;

  TopFrames(Inspector& inspector, uint32_t thread);

  uint32_t size() const { return static_cast<uint32_t>(frames_.size()); }
  FrameId id(uint32_t index) const { return {thread, index}; }
  /// With no leading underscores, arguments or suffix, which differ between debuggers and releases:
  /// "___forwarding___.cold.4" is "forwarding___".
  std::string_view name(uint32_t index) const { return frames_[index].name; }
  std::optional<size_t> image(uint32_t index) const { return frames_[index].image; }
  bool in_libobjc(uint32_t index) const { return image(index) == inspector_.libobjc.image; }

  /// The outermost frame before `end` whose name starts with one of `names`.
  std::optional<uint32_t> last_named(std::initializer_list<std::string_view> names,
                                     uint32_t end = kDepth) const;
  /// The first frame from `start` on whose code is not the system's, or else size().
  uint32_t first_own(uint32_t start = 0) const;
  /// The words of these frames' stack, bounded, from the innermost.
  std::vector<uint64_t> words(uint32_t first, uint32_t last) const;
  /// What the registers that survive a call hold in this frame.
  std::vector<uint64_t> saved_registers(uint32_t index) const;

  const uint32_t thread;

 private:
  struct Entry {
    std::string_view name;
    std::optional<size_t> image;
  };

  Inspector& inspector_;
  std::vector<Entry> frames_;
};

}  // namespace objcscope
