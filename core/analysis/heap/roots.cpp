#include "analysis/heap/roots.h"

#include "analysis/heap/edges.h"
#include "analysis/heap/words.h"
#include "analysis/heap/written_memory.h"
#include "analysis/space/thread_records.h"
#include "objc4/AutoreleasePoolPage.h"

namespace objcscope {
namespace {

// Empty past the last.
std::string register_name(Arch arch, uint64_t number) {
  static constexpr std::array kX86{"rax", "rbx", "rcx", "rdx", "rdi", "rsi", "rbp", "r8",
                                   "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
  if (arch == Arch::x86_64) return number < kX86.size() ? kX86[number] : "";
  return number < 29 ? "x" + std::to_string(number) : "";
}

class Finder {
 public:
  Finder(Inspector& inspector, const Heap& heap, const References& references)
      : inspector_(inspector), heap_(heap), references_(references) {}

  void add_globals(const std::vector<ThreadStack>& stacks) {
    Ranges excluded = heap_.allocators_memory();
    for (const ThreadStack& each : stacks)
      excluded.push_back({each.bottom, each.end - each.bottom});
    // Where the allocations are not known, any other memory may be one, or a freed one.
    const bool exact = heap_.result().exact;
    const auto written = exact ? written_memory(inspector_, std::move(excluded)) : std::nullopt;
    if (exact && !written) {
      inspector_.report.warn(ErrorKind::caution,
                             "this debugger does not know the process's memory regions, so what "
                             "is held only from memory that was mapped by hand looks unreachable");
    }
    const Ranges ranges = written ? *written : data_sections(inspector_);
    for (size_t first = 0, end = 0; first < ranges.size(); first = end) {
      inspector_.report.poll("reading globals", first, ranges.size());
      for (uint64_t bytes = 0; end < ranges.size() && bytes < 4 << 20; ++end)
        bytes += ranges[end].size + 4 * Memory::kPageSize;
      if (end - first > 1) inspector_.memory.prefetch({&ranges[first], end - 1 - first});
      for (size_t i = first; i < end; ++i)
        scan(ranges[i].address, ranges[i].address + ranges[i].size, RootKind::global, 0);
    }
    for (HeapRoot& root : roots) {
      if (!inspector_.images.at(root.at)) root.kind = RootKind::memory;
    }
  }

  void add_associations() {
    for (const auto& [object, map] : references_.associations) {
      if (heap_.find(object) != kNone) continue;
      for (const ObjcAssociation& each : map.associations) {
        if (each.is_strong()) add(each.value, {RootKind::association, 0, map.object, each.key});
      }
    }
  }

  void add_pools() {
    for (uint32_t node = 0; node < heap_.size(); ++node) {
      if (heap_.shape(node).form != Shape::Form::pool) continue;
      inspector_.report.attempt("an autorelease pool", [&] {
        const auto page =
            AutoreleasePoolPage::at(inspector_, heap_[node].address, heap_[node].size);
        if (!page) return;
        for (const auto& entry : page->entries(inspector_))
          add(entry.object, {RootKind::pool, 0, entry.address, page->thread});
      });
    }
  }

  void add_pending_autoreleases() {
    if (!AutoreleasePoolPage::defers_latest(inspector_.layout)) return;
    const auto list = PthreadList::read(inspector_);
    if (!list) return;
    for (const pthread_s& thread : list->threads) {
      const auto pending = AutoreleasePoolPage::pending(inspector_, thread);
      if (!pending) continue;
      // A thread's record lies among the globals or on its stack.
      std::erase_if(roots, [&](const HeapRoot& root) { return root.at == pending->address; });
      add(pending->object, {RootKind::pool, 0, pending->address, thread.address});
    }
  }

  void add_thread(const ThreadStack& stack) {
    scan(stack.live, stack.end, RootKind::stack, stack.thread);
    for (uint64_t number = 0;; ++number) {
      const std::string name = register_name(inspector_.layout.arch, number);
      if (name.empty()) break;
      if (const auto word = inspector_.target.read_register({stack.thread, 0}, name))
        add(*word, {RootKind::register_, 0, number, 0, stack.thread});
    }
  }

  std::vector<HeapRoot> roots;

 private:
  bool add(uint64_t word, HeapRoot root) {
    root.node = heap_.find(inspector_.strip(word));
    if (root.node == kNone || references_.is_weak_variable(root.at)) return false;
    roots.push_back(root);
    return true;
  }

  // Of the newest root. A FILE or a std::vector keeps a buffer's end a few words after its start.
  bool is_doubtful(uint64_t word) const {
    constexpr uint64_t kNear = 64;
    const HeapRoot& root = roots.back();
    const Holder held = heap_[root.node];
    if (held.address != inspector_.strip(word)) return held.shape->is_object();
    const uint32_t before = heap_.find(held.address - 1);
    if (before == kNone || heap_.shape(before).form != Shape::Form::memory) return false;
    for (auto each = roots.rbegin(); each != roots.rend() && root.at - each->at <= kNear; ++each) {
      if (each->node == before) return true;
    }
    return false;
  }

  void scan(uint64_t start, uint64_t end, RootKind kind, uint32_t thread) {
    const auto hole = for_each_word(inspector_, start, end, [&](uint64_t at, uint64_t word) {
      if (add(word, {kind, 0, at, 0, thread})) roots.back().is_doubtful = is_doubtful(word);
    });
    if (!hole) return;
    inspector_.report.warn(ErrorKind::read_failed,
                           "memory at " + hex(*hole) + " cannot be read, and may hold references",
                           hole);
  }

  Inspector& inspector_;
  const Heap& heap_;
  const References& references_;
};

std::string in_frame(const HeapRootInfo& info) {
  const std::string thread = "thread " + std::to_string(*info.thread);
  if (!info.frame) return "the stack of " + thread;
  return info.function.value_or("a function") + " (" + thread + ", frame " +
         std::to_string(*info.frame) + ")";
}

}  // namespace

std::vector<HeapRoot> find_roots(Inspector& inspector, const Heap& heap,
                                 const References& references) {
  const std::vector<ThreadStack> stacks = thread_stacks(inspector);
  Finder finder(inspector, heap, references);
  finder.add_globals(stacks);
  finder.add_associations();
  finder.add_pools();
  for (size_t done = 0; const ThreadStack& stack : stacks) {
    inspector.report.poll("reading stacks", done++, stacks.size());
    finder.add_thread(stack);
  }
  finder.add_pending_autoreleases();
  return std::move(finder.roots);
}

HeapRootInfo describe_root(Inspector& inspector, const HeapRoot& root) {
  HeapRootInfo info{root.kind, "", root.kind < RootKind::memory && !root.is_doubtful, root.at};
  switch (root.kind) {
    case RootKind::global:
      info.name = inspector.symbol_name(root.at);
      info.image = inspector.images.name(inspector.images.at(root.at));
      info.description = info.name
                             ? *info.name + ", a global in " + info.image.value_or("")
                             : "a global at " + hex(root.at) + " in " + info.image.value_or("");
      break;
    case RootKind::association: {
      const Value holder = describe(inspector, root.at, Expect::object);
      info.address.reset();
      info.name = key_text(describe(inspector, root.key));
      info.description = "the association " + *info.name + " of " +
                         (holder.kind == ValueKind::class_ ? "the class " : "a constant ") +
                         holder.class_.value_or("object");
      break;
    }
    case RootKind::pool:
      if (const auto record = pthread_s::at(inspector, root.key))
        info.thread = thread_of(inspector.stacks, *record);
      info.description =
          "an autorelease pool" + (info.thread ? " of thread " + std::to_string(*info.thread) : "");
      break;
    case RootKind::variable:
    case RootKind::stack:
      info.thread = root.thread;
      if (const auto place = inspector.space.stack_place(root.at)) {
        info.frame = place->frame;
        info.function = place->function;
        info.name = place->variable;
      }
      info.certain = info.name && !root.is_doubtful;
      info.kind = info.name ? RootKind::variable : RootKind::stack;
      info.description =
          (info.name ? *info.name + ", a variable of " : "a word in ") + in_frame(info);
      break;
    case RootKind::register_:
      info.address.reset();
      info.thread = root.thread;
      info.name = register_name(inspector.layout.arch, root.at);
      info.description = "the register " + *info.name + " of thread " + std::to_string(root.thread);
      break;
    case RootKind::memory:
      info.description = "a word at " + hex(root.at) + ", in memory that malloc did not give out";
  }
  return info;
}

}  // namespace objcscope
