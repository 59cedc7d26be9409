// damage_images FIRST_SEED COUNT RECORDING...
// Each seed picks a recording and damages it, and every query must then give an answer or an Error.
#include <sanitizer/common_interface_defs.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <ctime>
#include <deque>

#include "every_query.h"
#include "staged_crash.h"

namespace objcscope::fuzz {
namespace {

// A sound image takes milliseconds. It is CPU time, so that a busy machine causes no failure.
constexpr time_t kHangSeconds = 10;
constexpr uint64_t kMaxStrikes = 12;

std::array<char, 64> failure_line;

void say_seed() { (void)!write(2, failure_line.data(), std::strlen(failure_line.data())); }

struct Subject {
  explicit Subject(const char* path) : recording(path) {
    std::set<uint64_t> pages;
    Random random(0);
    recording.pages_read = &pages;
    if (const Answers first = run_every_query(recording, random); first.damage_reports != 0) {
      throw std::logic_error(std::string(path) + " seems damaged already: " + first.last_damage);
    }
    recording.pages_read = nullptr;
    vandal.emplace(recording, pages);
    for (const bool files : {false, true}) {
      recording.has_files = files;
      sound[files ? 1 : 0] = run_every_query(recording, random);
    }
    std::printf("recording %s: %zu pages read\n", path, pages.size());
    for (const std::string& each : sound[0].refusals)
      std::printf("  %s refuses: %s\n", path, each.c_str());
  }

  Recording recording;
  std::optional<Vandal> vandal;
  std::array<Answers, 2> sound;  // Without and with the images' files.
};

void run(uint64_t first, uint64_t count, std::deque<Subject>& subjects) {
  uint64_t changed = 0;
  uint64_t reported = 0;
  uint64_t crashes = 0;
  std::clock_t slowest = 0;
  const std::clock_t start = std::clock();
  for (uint64_t seed = first; seed - first < count; ++seed) {
    std::snprintf(failure_line.data(), failure_line.size(), "failed at seed %lu\n", seed);
    const itimerval limit{.it_value = {.tv_sec = kHangSeconds}};
    setitimer(ITIMER_PROF, &limit, nullptr);
    const std::clock_t before = std::clock();

    Random random(seed);
    Subject& subject = subjects[seed % subjects.size()];
    const bool files = subject.recording.has_files = random.below(8) == 0;
    for (uint64_t left = random.below(kMaxStrikes) + 1; left > 0; --left) {
      subject.vandal->strike(random);
    }
    const Answers answers = run_every_query(subject.recording, random);
    crashes += explain_staged_crash(subject.recording, random) ? 1 : 0;
    subject.vandal->restore();

    changed += answers.digest != subject.sound[files ? 1 : 0].digest ? 1 : 0;
    reported += answers.damage_reports != 0 ? 1 : 0;
    slowest = std::max(slowest, std::clock() - before);
    if ((seed - first + 1) % 10000 != 0 && seed - first + 1 != count) continue;
    const double to_ms = 1000.0 / CLOCKS_PER_SEC;
    const uint64_t done = seed - first + 1;
    std::printf("%lu images, %lu changed an answer, %lu reported; %.2f ms each, %.0f ms at most\n",
                done, changed, reported,
                static_cast<double>(std::clock() - start) * to_ms / static_cast<double>(done),
                static_cast<double>(slowest) * to_ms);
    std::fflush(stdout);
  }
  std::printf("%lu staged crashes were explained\n", crashes);
}

}  // namespace
}  // namespace objcscope::fuzz

// Recording where each block was allocated is most of the cost. To see it in a report, repeat the
// seed with ASAN_OPTIONS=malloc_context_size=30. The quarantine still outlasts an image.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" const char* __asan_default_options() {
  return "malloc_context_size=0:quarantine_size_mb=8:detect_stack_use_after_return=0:"
         "handle_abort=1:max_allocation_size_mb=512:hard_rss_limit_mb=1024";
}

// NOLINTNEXTLINE(bugprone-exception-escape): that aborts, which names the exception and the seed.
int main(int argc, char** argv) {
  using namespace objcscope::fuzz;
  if (argc < 4)
    return std::fputs("usage: damage_images FIRST_SEED COUNT RECORDING...\n", stderr), 2;
  __sanitizer_set_death_callback(say_seed);
  std::signal(SIGPROF, [](int) { std::abort(); });
  std::deque<Subject> subjects;
  for (int i = 3; i < argc; ++i) subjects.emplace_back(argv[i]);
  run(std::stoull(argv[1]), std::stoull(argv[2]), subjects);
}
