// Lays out Mach-O files by hand, for what lld cannot write: arm64e, and damage.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "blob.h"
#include "macho/file_target.h"
#include "target/memory.h"

namespace objcscope::test {

/// A page of __TEXT, two pages of __DATA and a third that is zero-filled, then __LINKEDIT.
struct FileBuilder {
  static constexpr uint64_t kText = 0x800;
  static constexpr uint64_t kData = 0x1000;
  static constexpr uint32_t kLinkEdit = 0x3000;

  uint32_t cputype = 0x0100000c;
  uint32_t cpusubtype = 0;
  uint32_t filetype = 6;
  uint32_t flags = 0;
  uint64_t address = 0x100000000;
  Blob data;
  Blob link_edit;
  std::vector<Blob> commands;

  FileBuilder& command(uint32_t type, const Blob& body) {
    Blob padded = body;
    padded.resize((body.size() + 7) / 8 * 8);
    commands.push_back(Blob().add(type, static_cast<uint32_t>(padded.size() + 8), padded));
    return *this;
  }
  FileBuilder& dylib(uint32_t type, std::string_view name) {
    return command(type, Blob().add(24, 0, 0, 0).text(name));
  }
  FileBuilder& named(std::string_view name) { return dylib(0xd, name); }
  FileBuilder& links(std::string_view name) { return dylib(0xc, name); }
  FileBuilder& uuid(std::string_view id) { return command(0x1b, Blob().text(id, 16)); }
  FileBuilder& chained_fixups(const Blob& payload) { return command(0x80000034, table(payload)); }
  FileBuilder& exports(const Blob& trie) { return command(0x80000033, table(trie)); }
  FileBuilder& dyld_info(const Blob& rebases, const Blob& binds) {
    return command(0x80000022, Blob().add(table(rebases), table(binds), Blob(24)));
  }

  /// Stores `bytes` in __LINKEDIT and returns their offset and size, as a command holds them.
  Blob table(const Blob& bytes) {
    const auto offset = static_cast<uint32_t>(kLinkEdit + link_edit.size());
    link_edit.add(bytes);
    return Blob().add(offset, static_cast<uint32_t>(bytes.size()));
  }

  Blob build() const {
    FileBuilder all;
    const auto segment = [&](const char* name, uint64_t start, uint64_t size, uint64_t offset,
                             uint64_t file_size, const char* section, uint64_t skip) {
      Blob body = Blob().text(name, 16).add(address + start, size, offset, file_size, 3, 3);
      body.add(section != nullptr ? 1 : 0, 0);
      if (section != nullptr) {
        body.text(section, 16).text(name, 16).add(address + start + skip, size - skip, Blob(32));
      }
      all.command(0x19, body);
    };
    segment("__TEXT", 0, kData, 0, kData, "__text", kText);
    segment("__DATA", kData, 0x3000, kData, 0x2000, "__objc_classlist", 0);
    segment("__LINKEDIT", 0x4000, link_edit.size(), kLinkEdit, link_edit.size(), nullptr, 0);
    all.commands.insert(all.commands.end(), commands.begin(), commands.end());
    Blob list;
    for (const Blob& each : all.commands) list.add(each);
    Blob file = Blob().add(0xfeedfacfU, cputype, cpusubtype, filetype);
    file.add(static_cast<uint32_t>(all.commands.size()), static_cast<uint32_t>(list.size()));
    return file.add(flags, 0, list).put(kData, data).put(kLinkEdit, link_edit);
  }
};

/// One chain, from the start of __DATA.
struct Chains {
  uint16_t pointer_format = 2;
  uint32_t import_format = 1;
  uint32_t import_count = 0;
  Blob imports;
  Blob names;
  uint32_t version = 0;
  uint32_t compression = 0;
  uint16_t page_size = 0x1000;

  Blob build() const {
    Blob starts = Blob().add(3, 0, 16, 0, 26, page_size, pointer_format, FileBuilder::kData, 0);
    starts.add(uint16_t{2}, uint16_t{0}, uint16_t{0xffff});
    const auto imports_at = static_cast<uint32_t>(28 + starts.size());
    const auto names_at = static_cast<uint32_t>(imports_at + imports.size());
    return Blob().add(version, 28, imports_at, names_at, import_count, import_format, compression,
                      starts, imports, names);
  }
};

/// Files called "file0", "file1" and so on, opened together.
struct Opened {
  explicit Opened(std::vector<Blob> all, const std::optional<std::string>& arch = {})
      : files(std::move(all)), target(macho::FileTarget::from_memory(views(), arch)) {}
  explicit Opened(const FileBuilder& file) : Opened(std::vector<Blob>{file.build()}) {}

  /// The word at `offset` in the first image's __DATA.
  uint64_t data(uint64_t offset) {
    return memory.u64(target.images()[0].header + FileBuilder::kData + offset);
  }
  uint64_t symbol(const std::string& name) { return target.find_symbols(name, {}).at(0); }

  std::vector<Blob> files;
  macho::FileTarget target;
  Memory memory{target};

 private:
  std::vector<FileData> views() const {
    std::vector<FileData> list;
    list.reserve(files.size());
    for (const Blob& file : files) list.emplace_back("file" + std::to_string(list.size()), file);
    return list;
  }
};

/// Whether opening `file` fails in one line that has its name, `reason` and a next step.
inline testing::AssertionResult refused(const Blob& file, ErrorKind kind, const char* reason,
                                        const std::optional<std::string>& arch = {}) {
  try {
    const Opened opened({file}, arch);
    return testing::AssertionFailure() << "it was accepted";
  } catch (const Error& error) {
    const std::string_view text = error.what();
    const auto has = [&](const char* part) { return text.find(part) != std::string_view::npos; };
    const bool right = error.kind == kind && text.starts_with("file0: ") && has(reason);
    return testing::AssertionResult(right && has("; ") && !has("\n")) << text;
  }
}

}  // namespace objcscope::test
