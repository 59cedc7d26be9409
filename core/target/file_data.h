// A file's bytes and the name that errors give it. The ELF reader uses it too, so it is all inline.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include "target/bytes.h"

namespace objcscope {

/// "PATH: text" on one line, whatever the path holds.
inline std::string about_file(std::string path, const std::string& text) {
  std::replace_if(path.begin(), path.end(), [](unsigned char c) { return c < ' '; }, '?');
  return path + ": " + text;
}

/// Runs `work` and puts the file's name on any error, so that parsers need not carry it.
template <class Work>
auto in_file(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(error.kind, about_file(path, error.what()), error.address);
  }
}

/// Copies share one mapping.
class FileData {
 public:
  /// Borrows `bytes`, which must outlive everything that is opened from them.
  FileData(std::string path, std::span<const uint8_t> bytes)
      : path_(std::move(path)), bytes_(bytes) {}

  /// Throws bad_input if `path` is not a readable regular file.
  static FileData map(const std::string& path) {
    const auto refusal = [&](const std::string& reason) {
      return Error(ErrorKind::bad_input, about_file(path, reason + "; check the path"));
    };
    // Without O_NONBLOCK, opening a named pipe waits for a writer.
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) throw refusal(std::generic_category().message(errno));
    struct stat status = {};
    const bool regular = ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
    const size_t size = regular ? static_cast<size_t>(status.st_size) : 0;
    void* base = size > 0 ? ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : nullptr;
    const int failure = errno;
    ::close(descriptor);
    if (!regular) throw refusal("not a regular file");
    if (base == MAP_FAILED) throw refusal(std::generic_category().message(failure));
    FileData file(path, {static_cast<const uint8_t*>(base), size});
    if (size > 0) file.mapping_.reset(base, [size](void* mapped) { ::munmap(mapped, size); });
    return file;
  }

  static std::optional<FileData> map_if_readable(const std::string& path) {
    try {
      return map(path);
    } catch (const Error&) {
      return {};
    }
  }

  const std::string& path() const { return path_; }
  Bytes bytes() const { return {bytes_, "the file"}; }
  bool on_disk() const { return mapping_ != nullptr; }

 private:
  std::string path_;
  std::span<const uint8_t> bytes_;
  std::shared_ptr<void> mapping_;
};

}  // namespace objcscope
