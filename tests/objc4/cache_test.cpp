#include "objc4/cache_t.h"
#include "process.h"

namespace objcscope::test {
namespace {

constexpr uint64_t kImp = Process::kApp + 16;

struct Decoded {
  cache_t cache;
  std::vector<bucket_t> entries;
};

Decoded decode(Process& process, uint64_t cls, uint64_t first, uint64_t second) {
  process.put(cls + 16, first);
  process.put(cls + 24, second);
  Runtime runtime(process, {});
  const cache_t cache = cache_t::read(runtime, objc_class::read(runtime, cls));
  return {cache, cache.entries(runtime)};
}

uint64_t realized(Process& process) {
  const uint64_t cls = process.cls("Foo");
  process.realize(cls);
  return cls;
}

void expect_one(const Decoded& decoded, uint32_t capacity, uint64_t selector, uint64_t imp) {
  EXPECT_EQ(decoded.cache.capacity, capacity);
  EXPECT_EQ(decoded.cache.occupied, 1U);
  ASSERT_EQ(decoded.entries.size(), 1U);
  EXPECT_EQ(decoded.entries[0].sel, selector);
  EXPECT_EQ(decoded.entries[0].imp, imp);
}

TEST(Trap8, FlagsAndOccupiedSwapPlacesIn866) {
  const std::pair<Version, uint64_t> cases[] = {{{779, 1}, 0x00018010},
                                                {{841, 13}, 0x00018010},
                                                {{866, 9}, 0x80100001},
                                                {{951, 1}, 0x80100001}};
  for (const auto& [version, fields] : cases) {
    Process process(version);
    const uint64_t cls = realized(process);
    const uint64_t selector = process.text("run");
    const uint64_t buckets = process.words({0, 0, selector, kImp ^ cls, 0, 0, 1, process.here()});
    const Decoded decoded = decode(process, cls, buckets, halves(3, fields));
    expect_one(decoded, 4, selector, kImp);
    EXPECT_EQ(decoded.cache.flags, 0x8010);
  }
}

TEST(Cache, In756TheImpIsPlainAndTheCountHas32Bits) {
  Process process({756, 2});
  const uint64_t cls = realized(process);
  const uint64_t selector = process.text("run");
  const uint64_t buckets = process.words({selector, kImp, 0, 0, 1, process.here()});
  expect_one(decode(process, cls, buckets, halves(1, 1)), 2, selector, kImp);
  EXPECT_EQ(decode(process, cls, buckets, halves(1, 70000)).cache.occupied, 70000U);
}

TEST(Trap8, Arm64PutsTheImpFirstAndTheMaskInTheTopBits) {
  for (const Cpu cpu : {Cpu::arm64, Cpu::arm64e}) {
    for (const Os os : {Os::macos, Os::ios}) {
      Process process({951, 1}, cpu, os);
      const uint64_t cls = realized(process);
      const uint64_t selector = process.text("run");
      const uint64_t imp = cpu == Cpu::arm64e ? process.sign(kImp) : kImp ^ cls;
      const uint64_t word = process.words({0, 0, imp, selector}) | bit(48);
      expect_one(decode(process, cls, word, halves(0xabcdef, 1)), 2, selector, kImp);
      const Layout layout = Runtime(process, {}).layout;
      EXPECT_EQ(layout.cache_meta_flag, 4);
      EXPECT_EQ(layout.cache_cxx_dtor_flag, 1);
    }
  }
}

TEST(Cache, PreoptimisedInEachOfItsThreeForms) {
  constexpr uint64_t kParameters = (3 | 1 << 5) | (1 | 1 << 14) << 16;  // Two slots, one used.
  for (const Version version : {Version{818, 2}, {838}, {866, 9}}) {
    Process process(version, Cpu::arm64e, Os::ios);
    const uint64_t base = process.selector_base();
    const uint64_t cls = realized(process);
    const uint64_t selector = process.text("run");
    // The later forms are signed, so their IMP may lie above the class.
    const uint64_t imp = version.major == 818 ? kImp : cls + 0x400;
    const uint64_t entry = version.major == 818
                               ? halves(selector - base, cls - imp)
                               : (selector - base) << 38 | ((cls - imp) >> 2 & (bit(38) - 1));
    process.words(version.major < 866 ? Words{halves(-40, kParameters)}
                                      : Words{kOnes - 39, kParameters | bit(63)});
    const uint64_t word = process.sign(process.words({kOnes, entry})) | 0xe180000000000001;
    const Decoded decoded = decode(process, cls, word, 0);
    EXPECT_TRUE(decoded.cache.preoptimized);
    expect_one(decoded, 2, selector, imp);
  }
}

TEST(Cache, IsEmptyBeforeRealizationAndBeforeAPreoptimisedOneIsSwitchedOn) {
  Process process({951, 1}, Cpu::arm64, Os::ios);
  const uint64_t junk = process.words({kImp, kImp});
  EXPECT_TRUE(decode(process, process.cls("Lazy"), junk | bit(48), junk).entries.empty());
  EXPECT_TRUE(decode(process, realized(process), junk, 0).entries.empty());
}

}  // namespace
}  // namespace objcscope::test
