#pragma once

#include <optional>
#include <string>
#include <vector>

#include "macho/bundle.h"
#include "macho/link_graph.h"
#include "macho/stand_ins.h"
#include "target/target.h"

namespace objcscope::macho {

/// Mach-O files as they would lie in memory after dyld's fixups, before any code has run.
///
/// A symbol of an image that was not given is bound to an unreadable address outside every image,
/// which symbol_at() names and find_symbols() finds when it is asked about all images.
class FileTarget : public Target {
 public:
  /// `paths` are binaries or bundle folders. Throws Error, naming the file at fault.
  FileTarget(const std::vector<std::string>& paths, const std::optional<std::string>& arch);
  /// The same from bytes that are already in memory.
  static FileTarget from_memory(const std::vector<FileData>& files,
                                const std::optional<std::string>& arch);

  /// What the user should know of the choices made: a slice picked, an embedded file left out.
  const std::vector<std::string>& notes() const { return notes_; }

  size_t read(uint64_t address, std::span<uint8_t> out) override;
  Arch arch() override;
  bool has_process() override { return false; }
  std::vector<Image> images() override;
  std::vector<Section> sections(size_t image) override;
  std::optional<size_t> image_at(uint64_t address) override;
  std::vector<uint64_t> find_symbols(const std::string& name, std::optional<size_t> image) override;
  std::optional<Symbol> symbol_at(uint64_t address) override;

 private:
  FileTarget() = default;
  void load(const std::vector<Input>& inputs, const std::optional<std::string>& arch);
  std::string default_cpu(const std::vector<Input>& inputs);
  void open(const Input& input, const std::string& cpu);

  std::vector<std::string> notes_;
  Images images_;  // In load order, which is also the order of their addresses.
  StandIns stand_ins_;
};

}  // namespace objcscope::macho
