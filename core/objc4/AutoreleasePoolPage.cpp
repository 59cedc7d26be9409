#include "objc4/AutoreleasePoolPage.h"

#include <algorithm>

namespace objcscope {
namespace {

constexpr uint32_t kMagic = 0xa1a1a1a1;
constexpr uint64_t kPageHeaderSize = 56;
constexpr uint64_t kLargestSize = 16384;  // In 756.2 on arm64.
constexpr uint64_t kEmptyPoolPlaceholder = 1;
constexpr uint32_t kMaxPoolPages = 1 << 17;

}  // namespace

std::optional<AutoreleasePoolPage> AutoreleasePoolPage::at(Runtime& runtime, uint64_t address,
                                                           uint64_t size) {
  if (address % kSmallestSize != 0 || size < kSmallestSize || runtime.memory.u32(address) != kMagic)
    return {};
  const AutoreleasePoolPage page{address, runtime.pointer(address + 16),
                                 runtime.pointer(address + 24), runtime.pointer(address + 32),
                                 runtime.memory.u32(address + 48)};
  const uint64_t used = page.next - address;
  if (used < kPageHeaderSize || used > std::min(size, kLargestSize) || used % 8 != 0) return {};
  return page;
}

std::vector<AutoreleasePoolPage::Entry> AutoreleasePoolPage::entries(Runtime& runtime) const {
  std::vector<Entry> found;
  for (uint64_t at = address + kPageHeaderSize; at < next; at += 8) {
    const uint64_t word = runtime.memory.u64(at);
    found.push_back({at, runtime.strip(word << 16 >> 16), static_cast<uint32_t>(word >> 48) + 1});
  }
  return found;
}

void AutoreleasePoolPage::of_thread(Runtime& runtime, const pthread_s& thread,
                                    std::vector<AutoreleasePoolPage>& pages) {
  uint64_t address = runtime.pointer(thread.slot(pthread_s::Slot::hot_page));
  if (address == kEmptyPoolPlaceholder) return;
  // The depth falls by one at each step, so the chain cannot loop.
  for (std::optional<uint32_t> depth; address != 0; address = pages.back().parent) {
    runtime.report.step("reading pools", pages.size(), 0);
    const auto page = at(runtime, address, kLargestSize);
    if (!page || page->thread != thread.address || page->depth > kMaxPoolPages ||
        page->depth != depth.value_or(page->depth) || (page->depth == 0) != (page->parent == 0)) {
      corrupt(address, "pool page", "is not the next of its thread's");
    }
    depth = page->depth - 1;
    pages.push_back(*page);
  }
}

bool AutoreleasePoolPage::has_only_empty_pool(Runtime& runtime, const pthread_s& thread) {
  return runtime.memory.u64(thread.slot(pthread_s::Slot::hot_page)) == kEmptyPoolPlaceholder;
}

bool AutoreleasePoolPage::defers_latest(const Layout& layout) {
  return layout.arch == Arch::arm64 && parse_version(layout.release->tag) >= parse_version("866.9");
}

std::optional<AutoreleasePoolPage::Entry> AutoreleasePoolPage::pending(Runtime& runtime,
                                                                       const pthread_s& thread) {
  if (!defers_latest(runtime.layout)) return {};
  const uint64_t slot = thread.slot(pthread_s::Slot::pending_autorelease);
  const uint64_t word = runtime.memory.u64(slot);
  // All ones switch this off. Without bit 0, the thread has no reference to give up.
  if (word == UINT64_MAX || (word & 1) == 0 || word < 4) return {};
  return Entry{slot, runtime.strip(word & ~uint64_t{3}), 1};
}

}  // namespace objcscope
