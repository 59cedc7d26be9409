#include "vandal.h"

#include <algorithm>

namespace objcscope::fuzz {
namespace {

constexpr uint64_t kPage = Memory::kPageSize;
constexpr uint64_t kGuestAddress = (uint64_t{1} << 36) - 1;

// Zero, the marks of dead buckets, flag bits, and counts on both sides of each limit.
constexpr auto kNotable = std::to_array<uint64_t>({0,
                                                   0,
                                                   1,
                                                   2,
                                                   3,
                                                   8,
                                                   0xff,
                                                   0x400,
                                                   0xffff,
                                                   0x10000,
                                                   0x3ffff,
                                                   0x40000,
                                                   0xfffff,
                                                   0x7fffff,
                                                   0x800000,
                                                   0x7fffffff,
                                                   0x80000000,
                                                   0xffffffff,
                                                   uint64_t{1} << 63,
                                                   ~uint64_t{0},
                                                   ~uint64_t{1}});
// Scribbled memory, an escape sequence, and bytes that are not UTF-8.
constexpr auto kFillers = std::to_array<uint64_t>(
    {0, ~uint64_t{0}, 0x5555555555555555, 0xaaaaaaaaaaaaaaaa, 0x4a325b1b4a325b1b});

}  // namespace

Vandal::Vandal(Recording& recording, const std::set<uint64_t>& pages) : recording_(recording) {
  std::vector<Section> unread;  // They share pages with data, but no query looks at them.
  for (size_t image = 0; image < recording.images().size(); ++image) {
    for (const Section& section : recording.sections(image)) {
      for (const char* name : {".text", ".eh_frame", ".rela", ".dynsym", ".gnu", ".plt", ".got"}) {
        if (section.name.starts_with(name)) unread.push_back(section);
      }
    }
  }
  for (const uint64_t page : pages) {
    for (uint64_t at = page; at < page + kPage; at += 8) {
      const auto covers = [&](const Section& each) { return at - each.address < each.size; };
      if ((word(at - 8) | word(at) | word(at + 8)) == 0 || std::ranges::any_of(unread, covers)) {
        continue;
      }
      targets_.push_back(at);
      const uint64_t value = word(at);
      if (recording.page(value) != nullptr || recording.page(value & kGuestAddress) != nullptr) {
        pointers_.push_back(value);
        targets_.insert(targets_.end(), 2, at);  // Text is plentiful, and matters less.
      }
    }
    uint64_t edge = page;
    while (recording.page(edge) != nullptr) edge += kPage;
    edges_.push_back(edge);
  }
}

uint64_t Vandal::word(uint64_t address) {
  uint64_t value = 0;
  if (const auto* page = recording_.page(address)) {
    std::memcpy(&value, &page->bytes[address % kPage], 8);
  }
  return value;
}

void Vandal::write(uint64_t address, uint64_t value) {
  auto* page = recording_.page(address);
  if (page == nullptr) return;
  overwritten_.emplace_back(address, word(address));
  std::memcpy(&page->bytes[address % kPage], &value, 8);
}

uint64_t Vandal::wrong_word(Random& random, uint64_t address) {
  const uint64_t old = word(address);
  switch (random.below(10)) {
    case 0:
      return random.next();
    case 1:
      return old ^ uint64_t { 1 } << random.below(64);
    case 2:
      return old + random.below(129) - 64;
    case 3:
      return random.among(kNotable);
    case 4:  // A count or a flags field: one half of the word.
      return old >> 32 << 32 | (random.among(kNotable) & 0xffffffff);
    case 5:
      return (old & 0xffffffff) | random.among(kNotable) << 32;
    case 6:  // The structure that holds it, which makes a cycle.
      return address - random.below(6) * 8;
    case 7:  // The same field of a neighbour, which is often of the same type.
      return word(address + (random.below(17) - 8) * (random.below(6) + 1) * 8);
    case 8:  // Half mapped.
      return random.among(edges_) - random.below(9) * 8;
    default:
      return random.among(pointers_);
  }
}

void Vandal::strike(Random& random) {
  const uint64_t address = random.among(targets_);
  const uint64_t kind = random.below(200);
  if (kind == 0) {
    recording_.reads_left = random.below(40);
  } else if (kind <= 3) {
    unmapped_.emplace_back(recording_.page(address))->mapped = false;
  } else if (kind <= 20) {  // An overrun, or memory that was freed and used again.
    const uint64_t words = uint64_t{2} << random.below(kind <= 6 ? 9 : 4);
    const uint64_t source = random.among(targets_);
    const uint64_t filler = random.among(kFillers);
    for (uint64_t i = 0; i < words; ++i) {
      write(address + i * 8, kind % 2 == 0 ? filler : word(source + i * 8));
    }
  } else {
    write(address, wrong_word(random, address));
  }
}

void Vandal::restore() {
  for (; !overwritten_.empty(); overwritten_.pop_back()) {
    const auto& [address, value] = overwritten_.back();
    std::memcpy(&recording_.page(address)->bytes[address % kPage], &value, 8);
  }
  for (Recording::Page* page : unmapped_) page->mapped = true;
  unmapped_.clear();
  recording_.reads_left = UINT64_MAX;
}

}  // namespace objcscope::fuzz
