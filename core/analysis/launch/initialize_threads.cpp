#include "analysis/launch/initialize_threads.h"

#include "analysis/sends/evaluate.h"
#include "analysis/space/thread_records.h"
#include "objc4/SyncData.h"
#include "objc4/functions.h"

namespace objcscope {
namespace {

using Candidates = std::vector<Initializing>;

template <class Test>
void narrow(Candidates& candidates, Test fits) {
  if (candidates.size() > 1 && std::ranges::any_of(candidates, fits)) {
    std::erase_if(candidates, [&](const Initializing& each) { return !fits(each); });
  }
}

// The runtime's frame still needs the class after its call returns, so it holds it: in a register
// that calls preserve, or failing that on its stack. False if it holds none of the candidates.
bool narrow_by_frame(Inspector& inspector, FrameId frame, Candidates& candidates) {
  std::unordered_set<uint64_t> held;
  const auto is_held = [&](const Initializing& each) { return held.contains(each.cls->address); };
  const bool x86 = inspector.layout.arch == Arch::x86_64;
  for (int i = x86 ? 11 : 19; i <= (x86 ? 15 : 28); ++i) {
    const std::string name = i == 11 ? "rbx" : (x86 ? "r" : "x") + std::to_string(i);
    held.insert(inspector.target.read_register(frame, name).value_or(0));
  }
  const bool in_register = std::ranges::any_of(candidates, is_held);
  narrow(candidates, is_held);
  held.clear();
  const auto extent = inspector.stacks.extent(frame);
  for (uint64_t at = extent ? extent->low : 0; extent && at < extent->high && held.size() < 512;
       at += 8) {
    if (!inspector.memory.readable(at)) break;
    held.insert(inspector.memory.u64(at & ~uint64_t{7}));
  }
  narrow(candidates, is_held);
  return in_register || std::ranges::any_of(candidates, is_held);
}

FunctionRole role_of(const Frame& frame) { return runtime_function(frame.function).role; }

// If the runtime's frame `caller` is calling +initialize, the classes that it may be for.
std::optional<Candidates> initializing_in(Inspector& inspector, FrameId caller,
                                          Candidates candidates) {
  const std::deque<Frame>& frames = inspector.stacks.frames(caller.thread);
  const FrameId callee{caller.thread, caller.index - 1};
  const auto function = inspector.target.symbol_at(inspector.strip(frames[callee.index].pc) -
                                                   (callee.index > 0 ? 1 : 0));
  const auto runs_it = [&](const Initializing& each) {
    return function && each.imp == function->address;
  };
  if (role_of(frames[caller.index]) != FunctionRole::calls_initialize &&
      !std::ranges::any_of(candidates, runs_it))
    return {};
  narrow(candidates, runs_it);
  const auto self = candidates.size() > 1 ? self_in(inspector, callee) : std::nullopt;
  narrow(candidates, [&](const Initializing& each) { return each.cls->address == self; });
  narrow_by_frame(inspector, {caller.thread, caller.index + 1}, candidates);
  return candidates;
}

// `candidates` are the classes that other threads are initializing.
void find_wait(Inspector& inspector, Candidates candidates, bool others_are_inside,
               ThreadInInitialize& thread) {
  const std::deque<Frame>& frames = inspector.stacks.frames(thread.id);
  for (uint32_t i = 0; i < frames.size() && !thread.waiting; ++i) {
    const FunctionRole role = role_of(frames[i]);
    if (role == FunctionRole::calls_initialize) return;
    if (role == FunctionRole::waits_for_initialize) {
      narrow_by_frame(inspector, {thread.id, i + 1}, candidates);
      narrow_by_frame(inspector, {thread.id, i}, candidates);
      thread.waiting = true;
    } else if (role == FunctionRole::initializes_class) {
      // From 906 on the wait is for the class's lock, in a tail call that leaves no frame. A thread
      // that is about to call +initialize looks the same, unless another is inside one.
      if (!others_are_inside || !narrow_by_frame(inspector, {thread.id, i}, candidates)) return;
      thread.waiting = true;
    }
  }
  if (thread.waiting && candidates.size() == 1) thread.waits_for = candidates[0].cls;
}

// False if the records are not there to say.
bool find_waits_in_records(Inspector& inspector, const Candidates& classes,
                           std::vector<ThreadInInitialize>& threads) {
  if (!SyncData::locks_initialize(inspector.layout)) return false;
  const auto list = PthreadList::read(inspector);
  if (!list || !list->complete) return false;
  return inspector.report.attempt("the threads' locks", [&] {
    for (const pthread_s& record : list->threads) {
      for (const SyncData& lock : SyncData::of_thread(inspector, record)) {
        if (lock.kind != SyncKind::initialize || lock.is_held_by(record)) continue;
        const auto id = thread_of(inspector.stacks, record);
        const auto thread = std::ranges::find(threads, id, &ThreadInInitialize::id);
        const auto cls = std::ranges::find(classes, lock.object, [](const Initializing& each) {
          return each.cls->data ? each.cls->data->isa : 0;
        });
        if (thread == threads.end() || cls == classes.end()) continue;
        thread->waiting = true;
        thread->waits_for = cls->cls;
      }
    }
  });
}

void find_waits_in_backtraces(Inspector& inspector, const Candidates& classes,
                              std::vector<ThreadInInitialize>& threads) {
  for (ThreadInInitialize& thread : threads) {
    const bool others = std::ranges::any_of(
        threads, [&](const auto& each) { return &each != &thread && !each.inside.empty(); });
    Candidates candidates = classes;
    std::erase_if(candidates, [&](const Initializing& each) { return thread.is_inside(each.cls); });
    if (!candidates.empty()) find_wait(inspector, candidates, others, thread);
  }
}

// A class stays initializing, with no thread inside, until its superclass is done. Any other has a
// thread, so not finding it means that a backtrace broke off or the call is only about to be made.
void note_unfound_threads(Inspector& inspector, Candidates unclaimed,
                          const std::vector<ThreadInInitialize>& threads) {
  std::erase_if(unclaimed, [&](const Initializing& each) {
    const auto levels = inspector.classes.chain(*each.cls, Side::instance).levels;
    return levels.size() > 1 && is_initializing(inspector, *levels[1].cls);
  });
  size_t unnamed = 0;
  for (const ThreadInInitialize& thread : threads)
    unnamed += static_cast<size_t>(std::ranges::count(thread.inside, nullptr));
  if (unclaimed.size() <= unnamed) return;
  for (const Initializing& each : unclaimed) {
    inspector.report.warn(ErrorKind::not_searched,
                          "no backtrace shows which thread is initializing " + each.cls->name +
                              ", so a deadlock could be missed",
                          each.cls->address);
  }
}

}  // namespace

Lookup initialize_of(Inspector& inspector, const Class& cls) {
  return inspector.methods.lookup(inspector.classes.chain(cls, Side::class_), "initialize");
}

Initializing Initializing::of(Inspector& inspector, const Class& cls) {
  const Lookup lookup = initialize_of(inspector, cls);
  return {&cls, lookup.winner() != nullptr ? inspector.methods.imp(*lookup.winner()) : 0};
}

bool is_initializing(Inspector& inspector, const Class& cls) {
  bool initializing = false;
  inspector.report.attempt(cls.name, [&] {
    const objc_class* meta = inspector.classes.side(cls, Side::class_);
    initializing = meta != nullptr && !meta->has(class_rw_t::RW_INITIALIZED) &&
                   meta->has_reached(inspector, class_rw_t::RW_INITIALIZING);
  });
  return initializing;
}

std::vector<Initializing> initializing_classes(Inspector& inspector) {
  const std::vector<const Class*>& all = inspector.classes.all();
  std::vector<uint64_t> metaclasses;
  for (const Class* cls : all) {
    if (cls->data && cls->data->is_realized()) metaclasses.push_back(cls->data->isa);
  }
  objc_class::prefetch(inspector, metaclasses);
  std::vector<Initializing> found;
  for (const Class* cls : all) {
    if (inspector.classes.is_realized(*cls) && is_initializing(inspector, *cls))
      found.push_back(Initializing::of(inspector, *cls));
  }
  return found;
}

std::vector<ThreadInInitialize> threads_in_initialize(Inspector& inspector,
                                                      const Candidates& classes) {
  std::vector<ThreadInInitialize> found;
  if (classes.empty()) return found;
  Candidates unclaimed = classes;
  bool nameless = false;
  for (const uint32_t thread :
       inspector.stacks.threads_that_may_run({&*inspector.libobjc.image, 1})) {
    const std::deque<Frame>& frames = inspector.stacks.frames(thread);
    ThreadInInitialize& state = found.emplace_back(ThreadInInitialize{thread});
    for (uint32_t i = 1; i < frames.size(); ++i) {
      if (inspector.images.at(inspector.strip(frames[i].pc)) != inspector.libobjc.image) continue;
      nameless |= frames[i].function.empty();
      const auto candidates = initializing_in(inspector, {thread, i}, unclaimed);
      if (!candidates) continue;
      const Class* cls = candidates->size() == 1 ? candidates->front().cls : nullptr;
      state.inside.push_back(cls);
      std::erase_if(unclaimed, [&](const Initializing& each) { return each.cls == cls; });
    }
  }
  const bool recorded = found.size() < 2 || find_waits_in_records(inspector, classes, found);
  if (!recorded) find_waits_in_backtraces(inspector, classes, found);
  if (!recorded && nameless) {
    inspector.report.warn(ErrorKind::missing_symbol,
                          "waiting threads and deadlocks: unavailable, because libobjc's frames "
                          "have no names; load the device's symbols");
  }
  note_unfound_threads(inspector, unclaimed, found);
  std::erase_if(found, [](const auto& each) { return !each.waiting && each.inside.empty(); });
  std::ranges::sort(found, {}, &ThreadInInitialize::id);
  return found;
}

}  // namespace objcscope
