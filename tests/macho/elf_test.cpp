// The reference for these tests is the system's own loader, at work in this process.
#include <dlfcn.h>
#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>

#include "elf/header.h"
#include "elf/image_file.h"

namespace objcscope::test {
namespace {

#ifdef __aarch64__
constexpr Arch kArch = Arch::arm64;
constexpr Arch kOtherArch = Arch::x86_64;
#else
constexpr Arch kArch = Arch::x86_64;
constexpr Arch kOtherArch = Arch::arm64;
#endif

/// Reads through the kernel, so that a hole is a short read and not a fault.
class OwnMemory : public ByteSource {
 public:
  ~OwnMemory() override { close(descriptor_); }
  size_t read(uint64_t address, std::span<uint8_t> out) override {
    const ssize_t got = pread(descriptor_, out.data(), out.size(), static_cast<off_t>(address));
    return std::max<ssize_t>(got, 0);
  }

 private:
  int descriptor_ = open("/proc/self/mem", O_RDONLY);
};

uint64_t header_of(const void* address) {
  Dl_info info{};
  dladdr(address, &info);
  return reinterpret_cast<uint64_t>(info.dli_fbase);
}

class Elf : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    void* library = dlopen(GetParam(), RTLD_NOW);
    ASSERT_NE(library, nullptr) << dlerror();
    pointers = static_cast<const uint64_t*>(dlsym(library, "pointers"));
    address = header_of(pointers);
    header = elf::read_header(memory, address);
    const FileData file = FileData::map(GetParam());
    bytes.assign(file.bytes().span().begin(), file.bytes().span().end());
  }

  OwnMemory process;
  Memory memory{process};
  const uint64_t* pointers = nullptr;
  uint64_t address = 0;
  ImageHeader header;
  std::vector<uint8_t> bytes;
};

TEST_P(Elf, HeaderOfALibrary) {
  EXPECT_EQ(header.id.size(), 20);
  EXPECT_TRUE(header.install_name.starts_with("libelf_sample_"));
  EXPECT_EQ(std::ranges::count(header.dependencies, "libc.so.6"), 1);
  EXPECT_EQ(header.source_version, uint64_t{951} << 40);
  EXPECT_EQ(header.platform, 2);
  EXPECT_TRUE(header.arm64e);
  EXPECT_FALSE(header.executable);
}

TEST_P(Elf, HeaderBeforeTheLoaderHasAdjustedTheDynamicSection) {
  const auto file = elf::open_as_loaded(GetParam(), kArch, header, address);
  Memory untouched(*file);
  EXPECT_EQ(elf::read_header(untouched, address).dependencies, header.dependencies);
}

TEST_P(Elf, TheFileIsRelocatedAsTheLoaderDidIt) {
  const auto file = elf::open_as_loaded(GetParam(), kArch, header, address);
  Memory on_disk(*file);
  const auto slot = [&](size_t i) { return on_disk.u64(reinterpret_cast<uint64_t>(pointers + i)); };
  for (size_t i = 0; i < 199; ++i) EXPECT_EQ(slot(i), pointers[i]) << i;
  EXPECT_EQ(slot(199), 0);
  EXPECT_EQ(on_disk.u64(pointers[0]), 0);
  EXPECT_FALSE(on_disk.readable(address - 1) || on_disk.readable(address + (1 << 24)));
}

TEST_P(Elf, OnlyTheSameBuildIsOpened) {
  EXPECT_EQ(elf::open_as_loaded(GetParam(), kArch, {.id = "other"}, address), nullptr);
  EXPECT_EQ(elf::open_as_loaded(GetParam(), kArch, {}, address), nullptr);
  EXPECT_EQ(elf::open_as_loaded(GetParam(), kOtherArch, header, address), nullptr);
  EXPECT_EQ(elf::open_as_loaded("/no/such/file", kArch, header, address), nullptr);
}

TEST_P(Elf, ATruncatedFileIsAnError) {
  for (const size_t size : {1200, 100, 10}) {
    bytes.resize(size);
    EXPECT_THROW(elf::open_as_loaded(FileData("file", bytes), kArch, header, address), Error);
  }
}

INSTANTIATE_TEST_SUITE_P(Relocations, Elf, testing::Values(ELF_SAMPLE_RELA, ELF_SAMPLE_RELR),
                         [](const auto& each) { return each.index == 0 ? "Rela" : "Relr"; });

TEST(ElfHeader, TellsTheExecutableFromLibrariesThatCanRun) {
  OwnMemory process;
  Memory memory(process);
  static const int in_executable = 0;
  EXPECT_TRUE(elf::read_header(memory, header_of(&in_executable)).executable);
  const void* in_libc = dlsym(RTLD_DEFAULT, "gnu_get_libc_version");
  const ImageHeader libc = elf::read_header(memory, header_of(in_libc));
  EXPECT_EQ(libc.install_name, "libc.so.6");
  EXPECT_FALSE(libc.executable);
  EXPECT_THROW(elf::read_header(memory, header_of(in_libc) + 8), Error);
}

}  // namespace
}  // namespace objcscope::test
