#include "file_builder.h"
#include "macho/header.h"
#include "macho/image_file.h"

namespace objcscope::test {
namespace {

constexpr uint64_t kBase = 0x100000000;

TEST(MachOHeader, IsReadFromMemory) {
  FileBuilder builder{.cpusubtype = 0x80000002};
  builder.named("/usr/lib/libobjc.A.dylib").uuid("0123456789abcdef").links("/first");
  builder.dylib(0x80000023, "/upward").dylib(0x80000018, "/weak");
  builder.command(0xc, Blob().add(28, 0x1a741800, 0, 0, 4).text("/upward by flag"));
  builder.command(0x2a, Blob().add(uint64_t{951} << 40));
  builder.command(0x32, Blob().add(1, 0, 0, 0)).command(0x32, Blob().add(6, 0, 0, 0));
  Opened file(builder);
  const ImageHeader header = macho::read_header(file.memory, kBase);
  EXPECT_EQ(header.id, "0123456789abcdef");
  EXPECT_EQ(header.install_name, "/usr/lib/libobjc.A.dylib");
  EXPECT_EQ(header.dependencies, (std::vector<std::string>{"/first", "/weak"}));
  EXPECT_EQ(header.source_version, uint64_t{951} << 40);
  EXPECT_EQ(header.platform, 1);
  EXPECT_TRUE(header.arm64e);
  EXPECT_FALSE(header.executable || header.in_shared_cache);
}

TEST(MachOHeader, AnOldIosCommandOnIntelMeansTheSimulator) {
  Opened file(FileBuilder{.cputype = 0x01000007, .filetype = 2}.command(0x25, Blob(8)));
  EXPECT_EQ(macho::read_header(file.memory, kBase).platform, 7);
  EXPECT_TRUE(macho::read_header(file.memory, kBase).executable);
}

TEST(MachOHeader, IsToldFromOtherMemory) {
  Opened file{FileBuilder()};
  EXPECT_TRUE(macho::is_header(file.memory, kBase));
  EXPECT_FALSE(macho::is_header(file.memory, kBase + 0x1000));
  EXPECT_FALSE(macho::is_header(file.memory, 0x5000));
  EXPECT_THROW(macho::read_header(file.memory, kBase + 0x1000), Error);
}

TEST(FileTarget, ReadsAreZeroFilledToTheEndOfThePage) {
  FileBuilder builder;
  builder.table({7});
  Opened file(builder);
  Blob bytes(0x4000, 0xff);
  EXPECT_EQ(file.target.read(kBase + 0x3000, bytes), 0x2000);
  bytes.resize(0x2000);
  EXPECT_EQ(bytes, Blob(0x2000).put(0x1000, uint8_t{7}));
  EXPECT_EQ(file.target.image_at(kBase + 0x4fff), 0);
  EXPECT_FALSE(file.target.image_at(kBase + 0x5000) || file.target.image_at(kBase - 1));
  EXPECT_EQ(file.target.sections(0).at(1).name, "__objc_classlist");
}

TEST(FileTarget, ASegmentThatIsOnlyInTheFileIsIgnored) {
  const uint64_t zero = 0;
  Blob segment = Blob().text("__DWARF", 16).add(zero, zero, zero, uint64_t{64}, 0, 0, 1, 0);
  segment.text("__debug_info", 16).text("__DWARF", 16).add(zero, uint64_t{64}, Blob(32));
  Opened file(FileBuilder().command(0x19, segment));
  EXPECT_EQ(file.target.sections(0).at(2).size, 0);
}

TEST(FileTarget, SymbolsStayWithinTheirFunctionAndSection) {
  Blob names{0};
  Blob entries;
  const auto symbol = [&](const char* name, uint8_t type, uint8_t section, uint64_t offset) {
    entries.add(static_cast<uint32_t>(names.size()), type, section, uint16_t{0}, kBase + offset);
    names.text(name);
  };
  symbol("__mh_dylib_header", 0xf, 1, 0);
  symbol("ltmp0", 0xe, 1, 0x810);
  symbol("-[A b]", 0xe, 1, 0x810);
  symbol("l_later", 0xe, 1, 0x810);
  symbol("_stab", 0x2e, 1, 0x814);
  symbol("_last", 0xf, 1, 0x830);
  FileBuilder builder;
  builder.command(0x2, builder.table(entries).put(4, 6).add(builder.table(names)));
  builder.command(0x26, builder.table({0x90, 0x10, 0x10, 0x10, 0}));
  Opened file(builder);
  const auto name_at = [&](uint64_t offset) {
    return file.target.symbol_at(kBase + offset).value_or(Symbol{"none"}).name;
  };
  EXPECT_EQ(name_at(0), "_mh_dylib_header");
  EXPECT_EQ(name_at(0x804), "none");
  EXPECT_EQ(name_at(0x81f), "-[A b]");
  EXPECT_EQ(name_at(0x820), "none");
  EXPECT_EQ(name_at(0xfff), "last");
  EXPECT_EQ(name_at(0x1000), "none");
  for (int round = 0; round < 20; ++round) {  // Early lookups scan; later ones use an index.
    EXPECT_EQ(file.target.find_symbols("-[A b]", 0), std::vector{kBase + 0x810});
    EXPECT_TRUE(file.target.find_symbols("stab", {}).empty());
    EXPECT_TRUE(file.target.find_symbols("las", {}).empty());
  }
}

TEST(MachOAsLoaded, NeedsTheSameBuild) {
  const Blob bytes = FileBuilder().uuid("0123456789abcdef").build();
  const auto opens = [&](Arch arch, const ImageHeader& header) {
    return macho::open_as_loaded(FileData("file", bytes), arch, header, kBase) != nullptr;
  };
  EXPECT_TRUE(opens(Arch::arm64, {.id = "0123456789abcdef"}));
  EXPECT_FALSE(opens(Arch::x86_64, {.id = "0123456789abcdef"}));
  EXPECT_FALSE(opens(Arch::arm64, {.id = "another build..."}));
  EXPECT_FALSE(opens(Arch::arm64, {}));
  EXPECT_FALSE(opens(Arch::arm64, {.id = "0123456789abcdef", .in_shared_cache = true}));
  EXPECT_EQ(macho::open_as_loaded("/no/such/file", Arch::arm64, {.id = "x"}, kBase), nullptr);
}

TEST(MachOAsLoaded, DamageIsAnError) {
  const ImageHeader header{.id = "0123456789abcdef"};
  FileBuilder builder{.data = Blob().add(uint64_t{1024} << 51)};
  Blob bytes = builder.uuid(header.id).chained_fixups(Chains().build()).build();
  const auto image = macho::open_as_loaded(FileData("file", bytes), Arch::arm64, header, kBase);
  Blob page(4096);
  EXPECT_THROW(image->read(kBase + FileBuilder::kData, page), Error);
  bytes.pop_back();
  EXPECT_THROW(macho::open_as_loaded(FileData("file", bytes), Arch::arm64, header, kBase), Error);
}

}  // namespace
}  // namespace objcscope::test
