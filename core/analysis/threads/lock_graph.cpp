#include "analysis/threads/lock_graph.h"

#include <algorithm>
#include <functional>

#include "analysis/space/thread_records.h"
#include "analysis/threads/launch_calls.h"
#include "analysis/values/receiver.h"
#include "objc4/functions.h"

namespace objcscope {
namespace {

// A failed objc_sync_try_enter leaves the same note in a thread's record that a wait does.
bool may_be_entering(Inspector& inspector, uint32_t thread, const SyncData& lock) {
  // The wait is a few frames from the top, so going no deeper hides nothing.
  constexpr uint32_t kDeepest = 32;
  bool reaches_own_code = false;
  for (uint32_t index = 0; index < kDeepest; ++index) {
    const Frame* frame = inspector.stacks.at({thread, index});
    if (frame == nullptr) break;
    if (runtime_function(frame->function).role == FunctionRole::enters_sync) return true;
    const auto image = inspector.images.at(inspector.strip(frame->pc));
    reaches_own_code |= image && !inspector.images.is_system(*image);
  }
  // A backtrace that ends early proves nothing.
  return !reaches_own_code && lock.is_marked_as_wanted();
}

// Of several such notes, at most one is a wait, and their order does not say which.
void drop_failed_tries(std::vector<SyncData>& wanted) {
  const auto keep = [&](auto fits) {
    if (std::ranges::any_of(wanted, fits)) std::erase_if(wanted, std::not_fn(fits));
  };
  keep([](const SyncData& each) { return each.kind == SyncKind::initialize; });
  keep([](const SyncData& each) { return each.is_marked_as_wanted(); });
}

LockInfo describe_lock(Inspector& inspector, const SyncData& data) {
  LockInfo lock{.kind = data.kind, .address = data.object, .held = data.owner != 0};
  lock.entries = lock.held ? data.entries : 0;
  if (data.kind == SyncKind::initialize) {
    const Class* meta = inspector.classes.as_class(data.object);
    const Class* cls = meta != nullptr ? inspector.classes.nonmeta(*meta) : nullptr;
    lock.is_class = true;
    if (cls != nullptr) lock.class_ = cls->name, lock.address = cls->address;
  } else if (const auto object = probe([&] { return identify(inspector, data.object); });
             object && object->is_object()) {
    lock.class_ = object->name;
    lock.is_class = object->side == Side::class_;
  }
  return lock;
}

class LockFinder {
 public:
  LockFinder(Inspector& inspector, const std::optional<PthreadList>& list)
      : inspector_(inspector), list_(list) {}

  void add_table(const std::vector<SyncData>& table) {
    for (const SyncData& data : table) {
      if (list_) {
        lock_for(data);
      } else if (data.kind == SyncKind::synchronized) {
        lock_for(data).unknown_waiters = data.threads - (data.owner != 0 ? 1 : 0);
      }
    }
  }

  void add_thread(const pthread_s& record) {
    std::vector<SyncData> wanted;
    for (const SyncData& data : SyncData::of_thread(inspector_, record)) {
      lock_for(data);
      if (!data.is_held_by(record)) wanted.push_back(data);
    }
    if (wanted.empty()) return;
    drop_failed_tries(wanted);
    const SyncData& first = wanted.front();
    const auto thread = thread_of(inspector_.stacks, record);
    if (!thread) {
      ++lock_for(first).unknown_waiters;
      warn_of_unlisted(record);
      return;
    }
    if (first.kind != SyncKind::initialize && !may_be_entering(inspector_, *thread, first)) return;
    if (wanted.size() == 1) {
      lock_for(first).waiters.push_back(*thread);
    } else {
      inspector_.report.warn(ErrorKind::unsupported,
                             "thread " + std::to_string(*thread) +
                                 " waits for a lock, but has tried others with "
                                 "objc_sync_try_enter, and its record does not say which is which");
    }
  }

  // Before 906, +initialize has no lock: a thread lists its classes, and only a backtrace shows a
  // wait. Without the threads' records, the backtraces have to show both.
  void add_initializers() {
    std::vector<Initializing> classes;
    std::map<uint64_t, std::optional<uint32_t>> holders;
    if (!list_) classes = initializing_classes(inspector_);
    for (const pthread_s& record : list_ ? list_->threads : std::vector<pthread_s>()) {
      inspector_.report.attempt("the classes that a thread is initializing", [&] {
        for (const uint64_t meta : record.initializing(inspector_)) {
          const Class* cls = inspector_.classes.nonmeta(inspector_.classes.at(meta));
          if (cls == nullptr) corrupt(meta, "metaclass", "has no class");
          if (holders.emplace(cls->address, thread_of(inspector_.stacks, record)).second)
            classes.push_back(Initializing::of(inspector_, *cls));
        }
      });
    }
    const std::vector<ThreadInInitialize> threads = threads_in_initialize(inspector_, classes);
    for (LockInfo& lock : initialize_locks(classes, threads)) {
      if (const auto holder = holders[lock.address.value]) lock.holder = holder;
      locks.push_back(std::move(lock));
    }
    for (const ThreadInInitialize& thread : threads) {
      if (!thread.waiting || thread.waits_for != nullptr) continue;
      inspector_.report.warn(ErrorKind::unsupported,
                             "thread " + std::to_string(thread.id) +
                                 " waits for a +initialize, but its backtrace does not say whose");
    }
  }

  // The runtime's own locks are built on the system's, so their waiters are known already.
  std::map<uint32_t, Wait> add_other_waits() {
    std::map<uint32_t, Wait> waits;
    for (const LockInfo& lock : locks) {
      for (const uint32_t waiter : lock.waiters)
        waits.emplace(waiter, Wait{WaitKind::lock, first_in_libobjc(inspector_, waiter)});
    }
    const std::vector<Thread>& threads = inspector_.stacks.threads();
    for (size_t done = 0; const Thread& thread : threads) {
      inspector_.report.poll("reading waits", done++, threads.size());
      if (waits.contains(thread.id) || is_idle_worker(inspector_, thread.id)) continue;
      inspector_.report.attempt("what thread " + std::to_string(thread.id) + " waits for", [&] {
        auto wait = wait_of(inspector_, thread.id, list_);
        if (!wait) return;
        recognise_load_lock(thread.id, *wait);
        if (wait->lock) add_wanted(thread.id, *wait->lock);
        waits.emplace(thread.id, std::move(*wait));
      });
    }
    return waits;
  }

  std::vector<LockInfo> locks;

 private:
  bool is_in_load(uint32_t thread) {
    const auto calls = launch_calls(inspector_, thread);
    return calls && std::ranges::count(*calls, LaunchCallKind::load, &LaunchCall::kind) > 0;
  }

  // The loader and the runtime each hold a lock for as long as a +load runs.
  void recognise_load_lock(uint32_t thread, Wait& wait) {
    const TopFrames top(inspector_, thread);
    const uint32_t own = top.first_own(wait.frame + 1);
    if (!top.last({FunctionRole::calls_loads, FunctionRole::opens_image, FunctionRole::maps_images},
                  own) ||
        is_in_load(thread)) {
      return;
    }
    if (wait.lock && wait.lock->holder) {
      if (is_in_load(*wait.lock->holder)) wait.lock->kind = SyncKind::load;
      return;
    }
    // Only one thread at a time can be running them.
    if (!top.last({FunctionRole::calls_loads}, own) || !inspector_.libobjc.image) return;
    for (const uint32_t other :
         inspector_.stacks.threads_that_may_run({&*inspector_.libobjc.image, 1})) {
      if (!is_in_load(other)) continue;
      wait.kind = WaitKind::lock;
      wait.lock = {.kind = SyncKind::load, .holder = other};
    }
  }

  void add_wanted(uint32_t thread, const WantedLock& wanted) {
    if (!wanted.doubt.empty()) {
      inspector_.report.warn(ErrorKind::unsupported, "whom thread " + std::to_string(thread) +
                                                         " waits for could not be told, because " +
                                                         wanted.doubt);
    }
    auto known = std::ranges::find_if(locks, [&](const LockInfo& each) {
      return each.kind == wanted.kind && each.address == wanted.address &&
             each.holder == wanted.holder && (wanted.address != 0 || wanted.holder);
    });
    if (known == locks.end()) {
      known = locks.insert(known, {.kind = wanted.kind,
                                   .address = wanted.address,
                                   .held = wanted.held,
                                   .holder = wanted.holder,
                                   .entries = wanted.held ? 1U : 0U,
                                   .name = wanted.label,
                                   .suspended = wanted.suspended});
    }
    known->waiters.push_back(thread);
  }

  LockInfo& lock_for(const SyncData& data) {
    const auto [known, added] = indices_.try_emplace(data.address, locks.size());
    if (!added) return locks[known->second];
    LockInfo& lock = locks.emplace_back(describe_lock(inspector_, data));
    if (!list_ || !lock.held) return lock;
    const auto owner = std::ranges::find_if(
        list_->threads, [&](const pthread_s& record) { return data.is_held_by(record); });
    if (owner == list_->threads.end()) {
      lock.abandoned = list_->complete;
    } else {
      lock.holder = thread_of(inspector_.stacks, *owner);
      if (!lock.holder) warn_of_unlisted(*owner);
    }
    return lock;
  }

  void warn_of_unlisted(const pthread_s& record) {
    inspector_.report.warn(ErrorKind::unsupported,
                           "the thread whose pthread_t is " + hex(record.address) +
                               " uses a lock, but is not one that the debugger lists",
                           record.address);
  }

  Inspector& inspector_;
  const std::optional<PthreadList>& list_;
  std::unordered_map<uint64_t, size_t> indices_;
};

}  // namespace

LockGraph::LockGraph(Inspector& inspector) {
  const auto list = PthreadList::read(inspector);
  const auto table = SyncData::all(inspector);
  LockFinder finder(inspector, list);
  if (table) finder.add_table(*table);
  if (list) {
    for (const pthread_s& record : list->threads)
      inspector.report.attempt("a thread's locks", [&] { finder.add_thread(record); });
    if (!list->threads.empty()) main_thread = thread_of(inspector.stacks, list->threads.front());
  } else {
    inspector.report.warn(
        ErrorKind::missing_symbol,
        std::string(table ? "who holds and who waits for @synchronized" : "@synchronized locks") +
            ": unavailable, because libpthread's list of threads was not found" +
            inspector.advice_on_gaps());
  }
  if (!list || !SyncData::locks_initialize(inspector.layout)) finder.add_initializers();
  waits = finder.add_other_waits();
  locks = std::move(finder.locks);
  for (LockInfo& lock : locks) std::ranges::sort(lock.waiters);
  std::ranges::sort(locks, {}, [](const LockInfo& lock) {
    const auto waiting = static_cast<int64_t>(lock.waiters.size()) + lock.unknown_waiters;
    return std::tuple(-waiting, lock.holder, lock.class_, lock.address.value);
  });
}

std::vector<LockInfo> initialize_locks(const std::vector<Initializing>& classes,
                                       const std::vector<ThreadInInitialize>& threads) {
  std::vector<LockInfo> locks;
  for (const Initializing& each : classes) {
    LockInfo lock{SyncKind::initialize, each.cls->name, each.cls->address, true};
    for (const ThreadInInitialize& thread : threads) {
      if (!lock.holder && thread.is_inside(each.cls)) lock.holder = thread.id;
      if (thread.waits_for == each.cls) lock.waiters.push_back(thread.id);
    }
    locks.push_back(std::move(lock));
  }
  return locks;
}

std::vector<Deadlock> deadlocks_among(const std::vector<LockInfo>& locks) {
  std::map<uint32_t, uint32_t> wanted;  // A thread waits for one lock at most.
  for (uint32_t index = 0; index < locks.size(); ++index) {
    for (const uint32_t waiter : locks[index].waiters) wanted[waiter] = index;
  }
  std::vector<Deadlock> found;
  std::map<uint32_t, std::optional<size_t>> fate;  // The deadlock that a thread's wait ends in.
  for (const auto& [start, lock] : wanted) {
    std::vector<uint32_t> path;
    std::optional<uint32_t> at = start;
    for (; at && wanted.contains(*at) && fate.try_emplace(*at).second;
         at = locks[wanted[*at]].holder) {
      path.push_back(*at);
    }
    if (!at || !wanted.contains(*at)) continue;
    const auto cycle = std::ranges::find(path, *at);
    const auto end = cycle != path.end() ? found.size() : fate[*at];
    if (cycle != path.end()) {
      Deadlock& deadlock = found.emplace_back(Deadlock{{cycle, path.end()}});
      std::ranges::rotate(deadlock.threads, std::ranges::min_element(deadlock.threads));
      for (const uint32_t thread : deadlock.threads) deadlock.locks.push_back(wanted[thread]);
    }
    if (!end) continue;
    found[*end].behind.insert(found[*end].behind.end(), path.begin(), cycle);
    for (const uint32_t thread : path) fate[thread] = end;
  }
  for (Deadlock& deadlock : found) std::ranges::sort(deadlock.behind);
  return found;
}

}  // namespace objcscope
