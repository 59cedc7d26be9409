#include "macho/bundle.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "macho/slices.h"

namespace objcscope::macho {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxBinaries = 4096;

// These treat a failure as "no", and leave the complaint to whoever then finds nothing.
bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

fs::path real_path(const fs::path& path) {
  std::error_code failure;
  const fs::path real = fs::canonical(path, failure);
  return failure ? path : real;
}

std::vector<fs::path> children(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code failure;
  for (fs::directory_iterator each(folder, failure), end; !failure && each != end;
       each.increment(failure)) {
    paths.push_back(each->path());
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

struct Layout {
  fs::path binaries;
  fs::path frameworks;
  fs::path info;
};

Layout layout_of(const fs::path& bundle) {
  if (const fs::path contents = bundle / "Contents"; is_folder(contents / "MacOS")) {
    return {contents / "MacOS", contents / "Frameworks", contents / "Info.plist"};
  }
  // Archives that drop symbolic links lose Versions/Current.
  std::vector<fs::path> versions = children(bundle / "Versions");
  versions.push_back(bundle / "Versions/Current");
  const auto version = std::find_if(versions.rbegin(), versions.rend(), is_folder);
  if (version == versions.rend()) return {bundle, bundle / "Frameworks", bundle / "Info.plist"};
  return {*version, *version / "Frameworks", *version / "Resources/Info.plist"};
}

// CFBundleExecutable, if the property list is XML. With a binary one, the other rules suffice.
std::string declared_executable(const fs::path& info) {
  const std::optional<FileData> file = FileData::map_if_readable(info.string());
  std::string_view text = file ? file->bytes().text() : "";
  for (const std::string_view mark : {"<key>CFBundleExecutable</key>", "<string>"}) {
    const size_t at = text.find(mark);
    if (at == std::string_view::npos) return {};
    text.remove_prefix(at + mark.size());
  }
  const std::string_view name = text.substr(0, text.find("</string>"));
  return name.find('/') == std::string_view::npos ? std::string(name) : "";
}

std::optional<FileType> type_of(const fs::path& path) {
  if (!is_file(path)) return {};
  try {
    const FileData file = FileData::map(path.string());
    if (!is_macho(file.bytes())) return {};
    const Slice slice = choose_slice(list_slices(file.bytes()), {});
    return slice_bytes(file.bytes(), slice).get<MachHeader>(0).filetype;
  } catch (const Error&) {
    return {};
  }
}

std::optional<fs::path> main_binary(const fs::path& bundle, const Layout& layout) {
  for (const fs::path& name :
       {fs::path(declared_executable(layout.info)), bundle.stem(), real_path(bundle).stem()}) {
    if (is_file(layout.binaries / name)) return layout.binaries / name;
  }
  std::vector<fs::path> executables;
  std::vector<fs::path> all;
  for (const fs::path& path : children(layout.binaries)) {
    const std::optional<FileType> type = type_of(path);
    if (type == FileType::execute) executables.push_back(path);
    if (type) all.push_back(path);
  }
  if (executables.size() == 1) return executables.front();
  if (all.size() == 1) return all.front();
  return {};
}

const char* why_no_binary(const fs::path& folder) {
  if (folder.extension() == ".dSYM") {
    return "a dSYM, which holds only debug info; give the binary that it describes";
  }
  if (folder.extension() == ".xcframework") {
    return "holds a framework for each platform; give one of the .framework folders inside";
  }
  if (folder.extension() == ".xcarchive") return "an archive; give the .app under Products";
  return "a folder with no main binary; give an .app, a .framework or the binary itself";
}

class Finder {
 public:
  explicit Finder(std::vector<std::string>& notes) : notes_(notes) {}

  void add(fs::path path, bool embedded) {
    if (!is_folder(path)) return add_file(path, embedded);
    while (!path.has_filename() && path.has_relative_path()) path = path.parent_path();
    if (embedded && !folders_.insert(real_path(path)).second) return;
    const Layout layout = layout_of(path);
    if (const std::optional<fs::path> binary = main_binary(path, layout)) {
      add_file(*binary, embedded);
    } else if (embedded) {
      notes_.push_back(about_file(path.string(), "left out, as it holds no binary"));
    } else {
      throw Error(ErrorKind::bad_input, about_file(path.string(), why_no_binary(path)));
    }
    for (const fs::path& each : children(layout.frameworks)) {
      const fs::path extension = each.extension();
      if (is_file(each) ? extension == ".dylib" : extension == ".framework" && is_folder(each))
        add(each, true);
    }
  }

  std::vector<Input> take() { return std::move(inputs_); }

 private:
  void add_file(const fs::path& path, bool embedded) {
    const auto [known, added] = files_.try_emplace(real_path(path), inputs_.size());
    if (!added) {
      inputs_[known->second].embedded &= embedded;
      return;
    }
    if (inputs_.size() == kMaxBinaries) {
      throw Error(ErrorKind::unsupported,
                  about_file(path.string(), "over 4096 binaries in all; give fewer at once"));
    }
    inputs_.push_back({FileData::map(path.string()), embedded});
    // In Xcode 16's debug builds the executable is a stub, and the app's code lies beside it.
    const fs::path code = path.string() + ".debug.dylib";
    if (is_file(code)) add_file(code, embedded);
  }

  std::vector<std::string>& notes_;
  std::vector<Input> inputs_;
  std::map<fs::path, size_t> files_;
  std::set<fs::path> folders_;  // Symbolic links can make a bundle embed itself.
};

}  // namespace

std::vector<Input> find_binaries(const std::vector<std::string>& paths,
                                 std::vector<std::string>& notes) {
  Finder finder(notes);
  for (const std::string& path : paths) finder.add(path, false);
  return finder.take();
}

}  // namespace objcscope::macho
