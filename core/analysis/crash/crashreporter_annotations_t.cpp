#include "analysis/crash/crashreporter_annotations_t.h"

namespace objcscope {
namespace {

// An indented line goes on from the one before. libobjc starts some with "objc[PID]: ".
void add_line(std::vector<std::string>& lines, std::string_view line) {
  constexpr size_t kLongestLine = 2000;
  if (const size_t end = line.find("]: ");
      line.starts_with("objc[") && end != std::string_view::npos)
    line.remove_prefix(end + 3);
  const size_t indent = line.find_first_not_of(' ');
  if (indent == std::string_view::npos) return;
  if (indent == 0 || lines.empty()) {
    lines.emplace_back();
  } else {
    lines.back() += "; ";
  }
  lines.back() += line.substr(indent, kLongestLine);
  lines.back().resize(std::min(lines.back().size(), kLongestLine));
}

}  // namespace

std::vector<std::string> crash_messages(Runtime& runtime, size_t image) {
  constexpr uint64_t kMessage = 8;
  constexpr uint64_t kMessage2 = 32;
  constexpr size_t kMostLines = 8;
  std::vector<std::string> lines;
  const Section* section = runtime.images.section(image, "crash_info");
  if (section == nullptr || section->size < kMessage2 + 8) return lines;
  for (const uint64_t field : {kMessage2, kMessage}) {
    runtime.report.attempt("the crash message of " + runtime.images.name(image), [&] {
      const uint64_t pointer = runtime.pointer(section->address + field);
      for (std::string_view rest = pointer != 0 ? runtime.memory.string(pointer) : "";
           !rest.empty();) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        add_line(lines, line);
        if (lines.size() > kMostLines) lines.erase(lines.begin());
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      }
    });
  }
  return lines;
}

}  // namespace objcscope
