#pragma once

#include "analysis/threads/thread_place.h"

namespace objcscope {

struct PooledClass {
  std::string name;      ///< The class, or "(unreadable)" for objects that could not be read.
  uint64_t count = 0;    ///< The releases that wait. An object that was autoreleased twice has two.
  uint64_t objects = 0;  ///< How many different objects those are for.
  uint64_t bytes = 0;    ///< The size that their class declares, without what they hold.
  Address example;       ///< The newest of them.
  OBJCSCOPE_FIELDS(PooledClass, name, count, objects, bytes, example)
};

/// Draining the pool will release it once more.
struct FreedInPool {
  Address address;
  std::optional<std::string> class_;  ///< What it was, if its memory still says.
  OBJCSCOPE_FIELDS(FreedInPool, address, class_)
};

struct ThreadPools {
  std::optional<uint32_t> thread;  ///< The debugger's number for the thread, if that is known.
  uint64_t pools = 0;              ///< How many are open, one inside another.
  uint64_t count = 0;              ///< The releases that wait in all of them.
  uint64_t objects = 0;            ///< How many different objects those are for.
  /// The releases that wait in each pool, outermost first, for as many as 100 pools.
  std::vector<uint64_t> counts;
  uint64_t without_pool = 0;  ///< Those that were made with no pool open, and wait for its exit.
  bool piled_up = false;      ///< It has 10,000 objects or more.
  std::vector<PooledClass> classes;  ///< The class with most objects first.
  std::vector<FreedInPool> freed;    ///< Up to 100 entries whose objects are no longer alive.
  std::optional<ThreadPlace> place;  ///< Where it stands, if it is `piled_up`.
  OBJCSCOPE_FIELDS(ThreadPools, thread, pools, count, objects, counts, without_pool, piled_up,
                   classes, freed, place)
};

struct PoolsResult {
  /// Each thread that has a pool or an autoreleased object, the one with most objects first.
  std::vector<ThreadPools> threads;
  OBJCSCOPE_FIELDS(PoolsResult, threads)
};
PoolsResult query_pools(Inspector& inspector);

}  // namespace objcscope
