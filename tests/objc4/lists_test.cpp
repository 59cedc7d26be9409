// Method lists and what holds them.
#include "process.h"

namespace objcscope::test {
namespace {

constexpr uint32_t kSmall = 0x8000000c;
constexpr uint32_t kDirect = 0x40000000;
constexpr uint64_t kImp = Process::kApp + 16;

// One entry. Its name is `target` counted from `origin`, or else from the entry.
uint64_t small_list(Process& process, uint32_t header, uint64_t target, uint64_t origin = 0) {
  const uint64_t types = process.text("v16@0:8");
  const uint64_t entry = process.here() + 8;
  return process.words({halves(header, 1),
                        halves(target - (origin != 0 ? origin : entry), types - (entry + 4)),
                        halves(kImp - (entry + 8), 0)});
}

void mark_shared_cache(Process& process) {
  process.global("dataSegmentsRanges", {Process::kLibobjc, Process::kApp, 0, 0});
}

void expect_method(Process& process, uint64_t list, MethodFormat format) {
  Runtime runtime(process, {});
  const auto decoded = method_list_t::read(runtime, list);
  ASSERT_EQ(decoded.format, format);
  const method_t method = decoded.method(runtime, 0);
  EXPECT_EQ(method.name, "run");
  EXPECT_EQ(runtime.text(method.types), "v16@0:8");
  EXPECT_EQ(method.imp, kImp);
}

TEST(Trap1, AnAppsSmallMethodsGoThroughASelectorReference) {
  for (const Version version : {Version{787, 1}, {818, 2}, {951, 1}}) {
    Process process(version);
    mark_shared_cache(process);
    const uint64_t reference = process.words({process.text("run")});
    expect_method(process, small_list(process, kSmall, reference), MethodFormat::relative_selref);
  }
}

TEST(Trap1, In818TheSharedCacheNamesTheSelectorItself) {
  Process process({818, 2});
  mark_shared_cache(process);
  process.zone(Process::kLibobjc);
  expect_method(process, small_list(process, kSmall, process.text("run")),
                MethodFormat::relative_direct);
}

TEST(Trap1, From838TheSharedCacheCountsFromTheSelectorBase) {
  for (const bool local_symbols : {true, false}) {
    Process process({838});
    if (local_symbols) mark_shared_cache(process);
    process.zone(Process::kLibobjc);
    const uint64_t base = process.selector_base();
    const uint32_t header = local_symbols ? kSmall : kSmall | kDirect;
    const uint64_t list = small_list(process, header, process.text("run"), base);
    expect_method(process, list, MethodFormat::relative_base);
    process.put(base, 'x');
    Runtime runtime(process, {});
    EXPECT_EQ(failure_of([&] { method_list_t::read(runtime, list).method(runtime, 0); }),
              ErrorKind::corrupt);
  }
}

TEST(Trap9, TheSharedCacheRangeMayBeSplitIntoGlobalsThatAreNotNeighbours) {
  Process process({951, 1});
  process.global("dataSegmentsRanges.1", {Process::kApp});
  process.global("dataSegmentsRanges.0", {Process::kLibobjc, kOnes});
  const uint64_t reference = process.words({process.text("run")});
  expect_method(process, small_list(process, kSmall, reference), MethodFormat::relative_selref);
  process.zone(Process::kLibobjc);
  const uint64_t base = process.selector_base();
  expect_method(process, small_list(process, kSmall, process.text("run"), base),
                MethodFormat::relative_base);
}

TEST(Trap1, ASwizzledSmallMethodIsInTheSideMap) {
  Process process({951, 1}, Cpu::arm64e);
  const uint64_t list = small_list(process, kSmall, process.words({process.text("run")}));
  const uint64_t cls = process.cls("Foo", process.sign(list));
  process.global("_ZN4objcL17smallMethodIMPMapE",
                 process.dense_map({{(list + 8) | 1, process.sign(kImp + 4)}}, 1, false));
  Inspector inspector(process, {});
  const Lookup lookup = inspector.methods.find(inspector.classes.at(cls), Side::instance, "run");
  ASSERT_NE(lookup.winner(), nullptr);
  EXPECT_EQ(inspector.methods.imp(*lookup.winner()), kImp + 4);
}

// Image 1 is not loaded. There is an empty list and an all-zero entry too.
uint64_t list_of_lists(Process& process) {
  process.put(process.symbols["objc_debug_headerInfoRWs"], process.words({halves(3, 8), 1, 0, 1}));
  const std::pair<uint64_t, uint64_t> lists[] = {{2, process.big_list({"first"})},
                                                 {1, process.big_list({"unloaded"})},
                                                 {2, process.words({0})},
                                                 {0, 0},
                                                 {0, process.big_list({"own"})}};
  const uint64_t header = process.words({halves(8, 5)});
  for (const auto& [image, list] : lists) {
    process.words({list == 0 ? 0 : (list - process.here()) << 16 | image});
  }
  return header;
}

TEST(Trap2, AListOfListsIsTagged1InTheRoAnd2InTheExt) {
  for (const Cpu cpu : {Cpu::x86_64, Cpu::arm64e}) {
    Process process({906}, cpu);
    const uint64_t lists = process.sign(list_of_lists(process));
    const Words classes{process.cls("A", lists | 1), process.cls("B", lists | 1),
                        process.cls("C", lists | 1)};
    process.realize(classes[1]);
    process.realize(classes[2], 0, lists | 2);
    Inspector inspector(process, {});
    for (const uint64_t cls : classes) {
      EXPECT_EQ(selectors_of(inspector, cls), (Names{"first", "own"}));
      const auto& found = inspector.methods.of(inspector.classes.at(cls), Side::instance);
      EXPECT_EQ(found.lists.back().kind, OwnerKind::class_);
    }
    EXPECT_TRUE(inspector.report.warnings().empty());
  }
}

TEST(Trap2, WithPreattachedCategoriesDisabledOnlyTheLastEntryCounts) {
  Process process({906});
  const uint64_t cls = process.cls("Foo", list_of_lists(process) | 1);
  process.global("DisablePreattachedCategories", {1});
  Inspector inspector(process, {});
  EXPECT_EQ(selectors_of(inspector, cls), Names{"own"});
}

TEST(Lists, AnEntryWithAnImpossibleImageCostsOnlyItself) {
  Process process({906});
  const uint64_t lists = list_of_lists(process);
  const uint64_t cls = process.cls("Foo", lists | 1);
  process.put(lists + 8, 900, 2);
  Inspector inspector(process, {});
  EXPECT_EQ(selectors_of(inspector, cls), Names{"own"});
  EXPECT_FALSE(inspector.methods.of(inspector.classes.at(cls), Side::instance).complete);
}

TEST(Lists, AnArrayIsReadFromTheFrontInEveryGenerationAndHoldsTheBaseList) {
  for (const Version version : {Version{756, 2}, {779, 1}, {781}, {876}, {906}, {951, 1}}) {
    Process process(version);
    const uint64_t base = process.big_list({"b", "a"});
    const uint64_t cls = process.cls("Foo", base);
    process.realize(cls, 0,
                    process.words({halves(2, 0xdead), process.big_list({"new"}), base}) | 1);
    Inspector inspector(process, {});
    EXPECT_EQ(selectors_of(inspector, cls), (Names{"new", "b a"})) << version.major;
  }
}

TEST(Lists, StepsByTheEntrySize) {
  Process process({951, 1});
  const uint64_t list = process.words(
      {halves(32, 2), process.text("one"), 0, 0, kOnes, process.text("two"), 0, 0, kOnes});
  const uint64_t cls = process.cls("Foo", list);
  Inspector inspector(process, {});
  EXPECT_EQ(selectors_of(inspector, cls), Names{"one two"});
}

TEST(Lists, AFlagFromAFutureReleaseIsUnsupportedAndTheOthersAreShown) {
  Process process({973});
  const uint64_t future = small_list(process, kSmall | 0x20000000, process.words({0}));
  const uint64_t base = process.big_list({"own"});
  const uint64_t cls = process.cls("Foo", base);
  process.realize(cls, 0, process.words({3, process.big_list({"new"}), future, base}) | 1);
  Inspector inspector(process, {});
  EXPECT_EQ(selectors_of(inspector, cls), (Names{"new", "", "own"}));
  EXPECT_EQ(inspector.report.warnings().back().kind, ErrorKind::unsupported);
  EXPECT_EQ(inspector.report.warnings().back().address, Address(future));
  const Class& decoded = inspector.classes.at(cls);
  EXPECT_TRUE(inspector.methods.find(decoded, Side::instance, "new").certain);
  EXPECT_FALSE(inspector.methods.find(decoded, Side::instance, "own").certain);
}

TEST(Lists, GarbageIsCorruptRatherThanFromTheFuture) {
  Process process({951, 1});
  const uint64_t list = process.words({0x5555555555555555});
  Runtime runtime(process, {});
  EXPECT_EQ(failure_of([&] { method_list_t::read(runtime, list); }), ErrorKind::corrupt);
}

TEST(Trap3, Bit63OfAListPointerMeansBigAndSignedWhateverTheFlagsSay) {
  for (const Os os : {Os::macos, Os::ios}) {
    Process process({866, 9}, Cpu::arm64e, os);
    const uint64_t list =
        process.words({halves(0x80000018, 1), process.sign(process.text("run")),
                       process.sign(process.text("v16@0:8")), process.sign(kImp)});
    const uint64_t pointer = process.sign(list) | bit(63);
    expect_method(process, pointer, MethodFormat::pointers);
    const uint64_t single = process.cls("Single");
    const uint64_t several = process.cls("Several");
    process.realize(single, 0, pointer);
    process.realize(several, 0, process.sign(process.words({2, pointer, pointer})) | 1);
    Inspector inspector(process, {});
    EXPECT_EQ(selectors_of(inspector, single), Names{"run"});
    EXPECT_EQ(selectors_of(inspector, several), (Names{"run", "run"}));
  }
}

}  // namespace
}  // namespace objcscope::test
