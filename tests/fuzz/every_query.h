#pragma once

#include "vandal.h"

namespace objcscope::fuzz {

struct Answers {
  uint64_t digest = 0;  ///< Of every field of every result, whatever the order of the queries.
  std::vector<std::string> refusals;  ///< The Errors that queries ended in.
  size_t damage_reports = 0;          ///< Warnings and refusals that blame the target's memory.
  std::string last_damage;
};

/// Runs every query on the damage fixture. They share one Inspector, so that each structure is
/// decoded once; `random` picks their order, so that each sometimes finds its caches empty.
/// Throws std::logic_error if damage is reported without its address.
Answers run_every_query(Target& target, Random& random);

}  // namespace objcscope::fuzz
