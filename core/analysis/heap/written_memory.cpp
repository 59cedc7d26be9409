#include "analysis/heap/written_memory.h"

#include <algorithm>

namespace objcscope {
namespace {

constexpr size_t kMaxRegions = 1 << 20;
// Anything larger is address space that has been set aside, as a sanitizer or WebKit does.
constexpr uint64_t kLargestRegion = uint64_t{1} << 30;
// A page that is not dirty may have been written and then compressed, and only reading it tells.
// These bound what that may cost over a cable.
constexpr uint64_t kMostIdleInRegion = uint64_t{256} << 20;
constexpr uint64_t kMostIdle = uint64_t{1} << 30;

bool holds_variables(std::string_view section) {
  return section == "data" || section == "bss" || section == "common";
}

// The compiler and the linker fill these, and no program keeps an object in them.
bool is_usual(std::string_view section) {
  static constexpr std::array<std::string_view, 15> kPrefixes{
      "text",        "stub",     "auth_",      "const",        "cstring",
      "ustring",     "cfstring", "objc_",      "swift",        "got",
      "unwind_info", "eh_frame", "gcc_except", "init_offsets", "la_symbol_ptr"};
  return std::ranges::any_of(kPrefixes, [&](auto each) { return section.starts_with(each); });
}

// The pages of a Mach-O image from its header to the end of the sections that follow its code
// without a break. A section that starts a page may start the next segment, so it ends them.
std::optional<Memory::Range> code_of(ImageSet& images, size_t image) {
  constexpr uint64_t kPage = Memory::kPageSize;
  const std::vector<Section>& sections = images.sections(image);
  const uint64_t header = images[image].header;
  if (sections.empty() || sections[0].name != "text" || sections[0].address < header) return {};
  uint64_t end = sections[0].address + sections[0].size;
  for (const Section& each : std::span(sections).subspan(1)) {
    if (each.address % kPage == 0 || each.address - end >= kPage) break;
    end = each.address + each.size;
  }
  return Memory::Range{header, (end - header + kPage - 1) / kPage * kPage};
}

}  // namespace

std::vector<std::pair<std::string, uint64_t>> general_registers(Inspector& inspector,
                                                                uint32_t thread) {
  static constexpr std::array kX86{"rax", "rbx", "rcx", "rdx", "rdi", "rsi", "rbp", "r8",
                                   "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
  const bool x86 = inspector.layout.arch == Arch::x86_64;
  std::vector<std::pair<std::string, uint64_t>> registers;
  for (size_t number = 0; number < (x86 ? kX86.size() : 29); ++number) {
    std::string name = x86 ? kX86[number] : "x" + std::to_string(number);
    const uint64_t word = inspector.target.read_register({thread, 0}, name).value_or(0);
    registers.emplace_back(std::move(name), word);
  }
  return registers;
}

WrittenMemory::WrittenMemory(Inspector& inspector) : inspector_(inspector) {
  list_sections();
  list_stacks();
}

bool WrittenMemory::knows_regions() {
  list_regions({});
  return !regions_.empty();
}

Ranges WrittenMemory::globals(bool with_system) {
  Ranges ranges = with_system ? variables : app_variables_;
  for (const Memory::Range& each : unusual_) {
    const auto region = inspector_.target.region_at(each.address);
    if (!region || region->writable) ranges.push_back(each);
  }
  return merged(std::move(ranges));
}

void WrittenMemory::list_sections() {
  constexpr uint64_t kPage = Memory::kPageSize;
  for (size_t image = 0; image < inspector_.images.size(); ++image) {
    inspector_.report.poll("listing sections", image, inspector_.images.size());
    images.push_back({inspector_.images[image].header, kPage});
    if (const auto code = code_of(inspector_.images, image)) code_.push_back(*code);
    for (const Section& section : inspector_.images.sections(image)) {
      (holds_variables(section.name) ? variables : constants_)
          .push_back({section.address, section.size});
      if (!inspector_.images.is_system(image) && holds_variables(section.name)) {
        app_variables_.push_back({section.address, section.size});
      } else if (!inspector_.images.is_system(image) && !is_usual(section.name)) {
        unusual_.push_back({section.address, section.size});
      }
      const uint64_t start = section.address / kPage * kPage;
      images.push_back(
          {start, (section.address + section.size - start + kPage - 1) / kPage * kPage});
    }
  }
  code_ = merged(std::move(code_));
  variables = merged(std::move(variables));
  constants_ = merged(std::move(constants_));
  images = merged(std::move(images));
}

void WrittenMemory::list_stacks() {
  for (const Thread& thread : inspector_.stacks.threads()) {
    inspector_.report.poll("reading stacks", stacks.size(), inspector_.stacks.threads().size());
    const auto lost = [&](uint64_t address) {
      inspector_.report.warn(ErrorKind::read_failed,
                             "the stack of thread " + std::to_string(thread.id) + " was not found",
                             address);
    };
    const auto sp = inspector_.stacks.pointer({thread.id, 0}, "sp");
    if (!sp) {
      lost(0);
      continue;
    }
    ThreadStack stack{thread.id, *sp - kRedZone, *sp - kRedZone, *sp};
    const auto bounds = inspector_.target.stack_of(thread.id, *sp);
    if (bounds) {
      stack.bottom = bounds->start;
      stack.live = std::max(stack.live, bounds->start);
      stack.end = bounds->end;
    }
    // Only a thread that has crashed can stand below its stack.
    const bool below = !bounds || bounds->start > *sp;
    const bool overflowed = bounds && below && !inspector_.target.stop_signal(thread.id).empty();
    if (below && !overflowed && !inspector_.target.region_at(*sp) && knows_regions()) lost(*sp);
    // Not every debugger knows the mappings, and a core may hold one stack in several pieces.
    const uint64_t fp = inspector_.stacks.pointer({thread.id, 0}, "fp").value_or(0);
    if (fp >= *sp && fp - *sp < kLargestRegion)
      stack.end = std::max(stack.end, last_frame_record(inspector_, fp, *sp + kLargestRegion) + 16);
    stacks.push_back(stack);
  }
}

void WrittenMemory::list_regions(const Ranges& excluded) {
  if (std::exchange(has_listed_, true)) return;
  // What would not be read in any case needs no question. A core's regions cost nothing.
  const Ranges known = inspector_.target.run_id() ? joined(code_, excluded) : Ranges();
  uint64_t at = 0;
  for (size_t asked = 0; at != UINT64_MAX; ++asked) {
    inspector_.report.poll("listing memory regions", asked, 0);
    if (const Memory::Range* skipped = range_at(known, at)) {
      regions_.push_back({at, skipped->address + skipped->size});
      at = regions_.back().end;
    }
    auto region = inspector_.target.region_from(at);
    if (!region || region->end <= at) break;
    if (inspector_.report.capped(asked, kMaxRegions, "regions of memory")) return;
    region->start = std::max(region->start, at);
    at = region->end;
    if (region->mapped) regions_.push_back(std::move(*region));
  }
  for (const uint64_t page : pages_met_) check_page(page);
  if (regions_.empty()) {
    unseen.emplace_back("this debugger does not know the process's memory regions");
    return;
  }
  // The variables are known by another road, so a list that stops short is noticed.
  if (!variables.empty() && variables.back().address >= at) {
    inspector_.report.warn(ErrorKind::read_failed,
                           "the debugger did not list the memory above " + hex(at), at);
  }
  Ranges listed;
  for (const Region& each : regions_) listed.push_back({each.start, each.end - each.start});
  Ranges absent = without(variables, merged(std::move(listed)));
  if (inspector_.images.size() > 0) absent.push_back({inspector_.images[0].header, 1});
  if (std::ranges::any_of(absent, [&](const Memory::Range& each) {
        return inspector_.target.was_never_written(each.address);
      })) {
    unseen.emplace_back(
        "this core leaves out pages that may have been written and then compressed, which "
        "`process save-core --style full` would keep");
  }
}

void WrittenMemory::check_page(uint64_t page) {
  constexpr int kTriesInHole = 4;  // Each is a round trip, and most such words are only numbers.
  const auto above = std::ranges::upper_bound(regions_, page, {}, &Region::end);
  if (above == regions_.end() || above->contains(page) || range_at(images, page) != nullptr ||
      tries_by_hole_[above->start]++ >= kTriesInHole) {
    return;
  }
  // Linux lets a debugger read a guard page, as zeros. So may a mapping begin, but it goes on.
  constexpr uint64_t kLargestGuard = 64 << 10;
  std::array<uint8_t, Memory::kPageSize> bytes{};
  bool blank = true;
  for (uint64_t at = page; blank && at <= page + kLargestGuard; at += bytes.size()) {
    inspector_.report.poll("listing memory regions", 0, 0);
    if (at >= above->start || inspector_.target.read(at, bytes) < bytes.size()) return;
    blank = std::ranges::all_of(bytes, [](uint8_t each) { return each == 0; });
  }
  // It also grows the main thread's stack when a debugger reads below that.
  if (blank && !stacks.empty() && above->contains(stacks.front().live)) return;
  inspector_.report.warn(
      ErrorKind::not_searched,
      "the memory at " + hex(page) + " was not searched, because the debugger does not list it",
      page);
}

Ranges WrittenMemory::whole_stacks() const {
  Ranges ranges;
  for (const ThreadStack& each : stacks) ranges.push_back({each.bottom, each.end - each.bottom});
  return merged(std::move(ranges));
}

// All of `own`, unless that is far more than the process is known to have written.
Ranges WrittenMemory::pages_to_read(const Region& region, Ranges own) {
  const auto dirty = inspector_.target.dirty_pages(region.start);
  Ranges idle = own;
  if (dirty && dirty->size > 0) {
    Ranges pages;
    for (const uint64_t page : dirty->starts) pages.push_back({page, dirty->size});
    idle = without(own, merged(std::move(pages)));
    if (size_of(idle) <= kMostIdleInRegion && idle_bytes_ + size_of(idle) <= kMostIdle) {
      idle_bytes_ += size_of(idle);
      return own;
    }
  } else {
    std::erase_if(idle, [](const Memory::Range& each) { return each.size <= kLargestRegion; });
    if (idle.empty()) return own;
  }
  unseen.push_back("the " + std::to_string((size_of(idle) + (1 << 20) - 1) >> 20) + " MiB at " +
                   hex(idle[0].address) + " were too much to read");
  return without(own, idle);
}

Ranges WrittenMemory::less(const Ranges& excluded) {
  list_regions(excluded);
  // LLDB calls every region of a Mach-O core read-only.
  const bool knows_access = std::ranges::any_of(regions_, &Region::writable);
  const Ranges skipped = knows_access ? excluded : joined(excluded, constants_);
  Ranges ranges = without(variables, excluded);
  for (const Region& region : regions_) {
    if (knows_access && !region.writable) continue;
    if (!region.readable && !region.writable) continue;
    Ranges own = without({{region.start, region.end - region.start}}, skipped);
    // The shared cache also maps the data of thousands of libraries that are not loaded.
    if (!own.empty() && inspector_.has_shared_cache() &&
        inspector_.in_shared_cache(region.start) == true)
      own = without(own, without(own, images));
    if (own.empty()) continue;
    own = pages_to_read(region, std::move(own));
    ranges.insert(ranges.end(), own.begin(), own.end());
  }
  return merged(std::move(ranges));
}

}  // namespace objcscope
