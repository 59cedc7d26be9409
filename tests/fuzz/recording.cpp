#include "recording.h"

#include <algorithm>
#include <fstream>

namespace objcscope::fuzz {
namespace {

std::string rest_of_line(std::istream& in) {
  std::string text;
  std::getline(in, text);
  return text.empty() ? text : text.substr(1);
}

template <class Placed>
const Placed* covering(const std::map<uint64_t, Placed>& all, uint64_t address) {
  const auto after = all.upper_bound(address);
  if (after == all.begin()) return nullptr;
  const Placed& found = std::prev(after)->second;
  return address - found.address < found.size ? &found : nullptr;
}

}  // namespace

Recording::Recording(const std::string& path) {
  std::ifstream in(path, std::ios::binary);
  for (std::string kind; in >> kind;) {
    uint64_t address = 0;
    if (kind == "arch") {
      arch_ = rest_of_line(in) == "arm64" ? Arch::arm64 : Arch::x86_64;
    } else if (kind == "thread") {
      in >> thread_id_;
    } else if (kind == "image" && in >> address) {
      const std::string file = rest_of_line(in);
      images_.push_back({file, file, address});
      sections_.emplace_back();
    } else if (Frame frame; kind == "frame" && in >> frame.pc >> frame.sp >> frame.fp) {
      frame.function = rest_of_line(in);
      frames_.push_back(frame);
    } else if (kind == "variable" && in >> address) {
      variables_.push_back({rest_of_line(in), ScalarKind::pointer, 8, address});
    } else if (kind == "page" && in >> address) {
      in.ignore().read(reinterpret_cast<char*>(pages_[address].bytes.data()), Memory::kPageSize);
    } else if (Placed each{}; in >> each.image >> each.address >> each.size) {
      each.name = rest_of_line(in);
      if (kind == "section") {
        sections_.at(each.image).push_back({each.name, each.address, each.size});
      } else {
        symbols_.emplace(each.name, each);
      }
      auto& by_address = kind == "section" ? sections_by_address_ : symbols_by_address_;
      if (each.size != 0) by_address.emplace(each.address, each);
    }
  }
  if (pages_.empty() || !in.eof()) throw std::runtime_error(path + " is not a recording");
}

Recording::Page* Recording::page(uint64_t address) {
  const auto found = pages_.find(address - address % Memory::kPageSize);
  return found != pages_.end() ? &found->second : nullptr;
}

size_t Recording::read(uint64_t address, std::span<uint8_t> out) {
  if (reads_left == 0 || (pages_read != nullptr && out.size() > Memory::kPageSize)) return 0;
  --reads_left;
  size_t done = 0;
  while (done < out.size()) {
    const Page* from = page(address + done);
    if (from == nullptr || !from->mapped) break;
    const size_t offset = (address + done) % Memory::kPageSize;
    const size_t count = std::min<size_t>(out.size() - done, Memory::kPageSize - offset);
    std::memcpy(&out[done], &from->bytes[offset], count);
    if (pages_read != nullptr) pages_read->insert(address + done - offset);
    done += count;
  }
  return done;
}

std::vector<Image> Recording::images() {
  std::vector<Image> images = images_;
  for (Image& image : images) {
    if (!has_files) image.file.clear();
  }
  return images;
}

std::optional<size_t> Recording::image_at(uint64_t address) {
  const Placed* section = covering(sections_by_address_, address);
  return section != nullptr ? std::optional(section->image) : std::nullopt;
}

std::vector<uint64_t> Recording::find_symbols(const std::string& name,
                                              std::optional<size_t> image) {
  std::vector<uint64_t> found;
  for (auto [each, end] = symbols_.equal_range(name); each != end; ++each) {
    if (!image || *image == each->second.image) found.push_back(each->second.address);
  }
  return found;
}

std::optional<Symbol> Recording::symbol_at(uint64_t address) {
  const Placed* symbol = covering(symbols_by_address_, address);
  return symbol != nullptr ? std::optional(Symbol{symbol->name, symbol->address}) : std::nullopt;
}

std::vector<Frame> Recording::frames(uint32_t /*thread*/, uint32_t limit) {
  std::vector<Frame> innermost;
  for (const std::string& function : crash.functions) {
    const uint64_t pc = symbols_.find("objc_msgSend")->second.address + 4;
    innermost.push_back({pc, frames_[0].sp, frames_[0].fp, function});
  }
  innermost.insert(innermost.end(), frames_.begin(), frames_.end());
  innermost.resize(std::min<size_t>(limit, innermost.size()));
  return innermost;
}

std::optional<uint64_t> Recording::read_register(FrameId frame, const std::string& name) {
  if (frame.index < crash.functions.size()) return name == "sp" ? frames_[0].sp : crash.argument;
  frame.index -= static_cast<uint32_t>(crash.functions.size());
  if (frame.index >= frames_.size()) return {};
  if (name == "sp") return frames_[frame.index].sp;
  return name == "rbp" || name == "x29" ? std::optional(frames_[frame.index].fp) : std::nullopt;
}

std::vector<Variable> Recording::variables(FrameId frame, uint32_t /*limit*/) {
  if (frame.index != crash.functions.size()) return {};
  std::vector<Variable> variables = variables_;
  for (Variable& variable : variables) {
    uint64_t word = 0;
    if (read(*variable.address, {reinterpret_cast<uint8_t*>(&word), 8}) == 8) variable.value = word;
  }
  return variables;
}

std::optional<Variable> Recording::variable(FrameId frame, const std::vector<std::string>& path) {
  for (Variable& variable : variables(frame, 0)) {
    if (path.size() == 1 && path[0] == variable.name) return std::move(variable);
  }
  return {};
}

}  // namespace objcscope::fuzz
