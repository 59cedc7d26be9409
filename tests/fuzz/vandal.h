#pragma once

#include "recording.h"

namespace objcscope::fuzz {

/// SplitMix64: the same numbers from a seed with any standard library.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}
  uint64_t next() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return mixed ^ mixed >> 31;
  }
  uint64_t below(uint64_t limit) { return next() % limit; }
  uint64_t among(std::span<const uint64_t> values) { return values[below(values.size())]; }

 private:
  uint64_t state_;
};

/// Damages a recording in the ways that bugs do, and puts it right again.
class Vandal {
 public:
  /// Aims at the data in `pages`, which should be those that the queries read.
  Vandal(Recording& recording, const std::set<uint64_t>& pages);

  void strike(Random& random);
  void restore();

 private:
  uint64_t word(uint64_t address);
  void write(uint64_t address, uint64_t value);
  uint64_t wrong_word(Random& random, uint64_t address);

  Recording& recording_;
  std::vector<uint64_t> targets_;   // Addresses of words.
  std::vector<uint64_t> pointers_;  // Values, signatures and all.
  std::vector<uint64_t> edges_;     // Addresses at which readable memory ends.
  std::vector<std::pair<uint64_t, uint64_t>> overwritten_;
  std::vector<Recording::Page*> unmapped_;
};

}  // namespace objcscope::fuzz
