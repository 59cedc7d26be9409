// A process that tests/damage/recording.py saved, as a Target whose memory can be changed.
#pragma once

#include <array>
#include <map>
#include <set>
#include <unordered_map>

#include "target/memory.h"
#include "target/target.h"

namespace objcscope::fuzz {

class Recording : public Target {
 public:
  struct Page {
    std::array<uint8_t, Memory::kPageSize> bytes;
    bool mapped = true;
  };

  explicit Recording(const std::string& path);

  /// Null if the process had none there.
  Page* page(uint64_t address);

  size_t read(uint64_t address, std::span<uint8_t> out) override;
  Arch arch() override { return arch_; }
  std::vector<Image> images() override;
  std::vector<Section> sections(size_t image) override { return sections_[image]; }
  std::optional<size_t> image_at(uint64_t address) override;
  std::vector<uint64_t> find_symbols(const std::string& name, std::optional<size_t> image) override;
  std::optional<Symbol> symbol_at(uint64_t address) override;
  std::vector<Thread> threads() override { return {{1, thread_id_}}; }
  std::optional<uint64_t> read_register(FrameId frame, const std::string& name) override;
  std::vector<Frame> frames(uint32_t thread, uint32_t limit) override;
  std::string stop_signal(uint32_t /*thread*/) override {
    return crash.functions.empty() ? "" : "SIGSEGV";
  }
  std::optional<FrameId> selected_frame() override { return FrameId{1, 0}; }
  std::vector<Variable> variables(FrameId frame, uint32_t limit) override;
  std::optional<Variable> variable(FrameId frame, const std::vector<std::string>& path) override;

  struct StagedCrash {
    std::vector<std::string> functions;  ///< Frames of libobjc, on top of the recorded ones.
    uint64_t argument = 0;               ///< What every other register holds.
  } crash;
  /// Whether the images' files are offered, as evidence for swizzles.
  bool has_files = true;
  /// Every read after this many fails, as if the process had exited.
  uint64_t reads_left = UINT64_MAX;
  /// While set, only single pages can be read, and their addresses are noted here.
  std::set<uint64_t>* pages_read = nullptr;

 private:
  struct Placed {
    size_t image;
    uint64_t address;
    uint64_t size;
    std::string name;
  };

  Arch arch_ = Arch::x86_64;
  uint64_t thread_id_ = 1;
  std::vector<Image> images_;
  std::vector<std::vector<Section>> sections_;
  std::map<uint64_t, Placed> sections_by_address_;
  std::map<uint64_t, Placed> symbols_by_address_;
  std::unordered_multimap<std::string, Placed> symbols_;
  std::vector<Frame> frames_;
  std::vector<Variable> variables_;
  std::unordered_map<uint64_t, Page> pages_;
};

}  // namespace objcscope::fuzz
