// How far +load has got. The runtime records only what is scheduled and what is queued; the batch
// in between lives in its locals, so the backtrace has to say where in it the process stands.
#include <algorithm>

#include "analysis/launch/load_order.h"
#include "objc4/functions.h"

namespace objcscope {
namespace {

struct Activity {
  std::optional<size_t> running;  // An index into the entries.
  bool calling_loads = false;     // In the runtime's load_images.
  bool in_loader = false;         // Launching, or opening an image.
  bool only_for_dlopen = true;    // Each of the runtime's frames lies above a call of dlopen.
  // Which of the runtime's steps have a frame. An optimised libobjc has inlined them.
  bool scheduling = false;
  bool in_class_batch = false;
  bool in_category_batch = false;
  bool between_batches = false;
};

void note_load_step(std::string_view function, Activity& activity) {
  const auto is = [&](std::string_view name) { return function.find(name) != function.npos; };
  activity.scheduling |= is("prepare_load_methods") || is("schedule_class_load");
  activity.in_class_batch |= is("call_class_loads");
  activity.in_category_batch |= is("call_category_loads");
  activity.between_batches |= is("call_load_methods");
}

// The entry whose code `frame` runs. Without a symbol, it is the nearest one below the pc.
std::optional<size_t> entry_at(Inspector& inspector, const LoadOrder& order, uint64_t pc,
                               bool by_position) {
  const auto symbol = inspector.target.symbol_at(pc);
  const auto image = inspector.images.at(pc);
  std::optional<size_t> found;
  bool folded = false;
  for (size_t i = 0; i < order.entries.size(); ++i) {
    const uint64_t imp = order.entries[i].imp;
    const bool fits = symbol ? imp == symbol->address
                             : by_position && imp <= pc && inspector.images.at(imp) == image;
    if (!fits || (found && imp < order.entries[*found].imp)) continue;
    folded = found && imp == order.entries[*found].imp;
    found = i;
  }
  return folded ? std::nullopt : found;
}

Activity observe(Inspector& inspector, const LoadOrder& order) {
  Activity activity;
  std::vector<size_t> loaders;
  for (size_t image = 0; image < inspector.images.size(); ++image) {
    const std::string_view name = inspector.images.file_name(image);
    if (name == "dyld" || name == "dyld_sim" || name.starts_with("ld-linux"))
      loaders.push_back(image);
  }
  std::vector<size_t> involved = loaders;
  involved.push_back(*inspector.libobjc.image);
  for (const uint32_t thread : inspector.stacks.threads_that_may_run(involved)) {
    const std::deque<Frame>& frames = inspector.stacks.frames(thread);
    std::map<size_t, size_t> loader_frames;
    bool below_runtime = false;
    bool has_unexplained_frame = false;  // Of the runtime's, with no dlopen yet found below it.
    bool is_mapping = false;
    for (size_t i = 0; i < frames.size(); ++i) {
      const auto image = inspector.images.at(inspector.strip(frames[i].pc));
      const bool loader = image && std::ranges::count(loaders, *image) > 0;
      // dyld's `start` lies under main for good, as does dyld_sim's `start_sim` in a simulator.
      // Any more of either means that it is at work.
      const bool at_work = loader && (i == 0 || ++loader_frames[*image] > 1);
      const FunctionRole role = runtime_function(frames[i].function).role;
      is_mapping |= role == FunctionRole::maps_images;
      activity.in_loader |= at_work || is_mapping || role == FunctionRole::opens_image;
      // The loader calls the runtime for that, or else to run +load.
      if (loader && below_runtime) activity.calling_loads |= !std::exchange(is_mapping, false);
      below_runtime = image == inspector.libobjc.image;
      has_unexplained_frame =
          below_runtime || (has_unexplained_frame && role != FunctionRole::opens_image);
      if (!below_runtime) continue;
      note_load_step(frames[i].function, activity);
      const bool loading = role == FunctionRole::calls_loads;
      activity.calling_loads |= loading;
      // objc_msgSend leaves no frame, so a +load that the program sent has no runtime above it.
      if (i == 0 || activity.running) continue;
      const uint64_t pc = inspector.strip(frames[i - 1].pc) - (i > 1 ? 1 : 0);
      activity.running = entry_at(inspector, order, pc, loading);
    }
    activity.only_for_dlopen &= !has_unexplained_frame;
  }
  // That no batch has a frame shows something only if each would have one.
  activity.between_batches = activity.between_batches && !activity.running &&
                             !activity.in_class_batch && !activity.in_category_batch &&
                             inspector.libobjc.symbol("_ZL16call_class_loadsv") &&
                             inspector.libobjc.symbol("_ZL19call_category_loadsv");
  return activity;
}

class Judge {
 public:
  Judge(Inspector& inspector, const LoadOrder& order,
        const std::optional<std::vector<uint64_t>>& queued)
      : order_(order), queued_(queued), activity_(observe(inspector, order)) {
    for (const Loadable& entry : order.entries) {
      if (queue_position(entry) || turn(entry).scheduled == true) latest_turn_ = entry.turn;
      if (!inspector.images.is_system(turn(entry).image))
        first_app_turn_ = std::min(first_app_turn_, entry.turn);
    }
  }

  LoadState state(size_t index) const {
    const Loadable& entry = order_.entries[index];
    if (activity_.running == index) return LoadState::running;
    if (queue_position(entry) || turn(entry).scheduled == false) return LoadState::pending;
    if (activity_.running) return beside_running(index, *activity_.running);
    if (!activity_.calling_loads) {
      if (turn(entry).scheduled == true || !activity_.in_loader) return LoadState::done;
    } else if (activity_.only_for_dlopen && turn(entry).at_launch && past_launch()) {
      return LoadState::done;
    } else if (entry.turn == latest_turn_) {
      // Otherwise its batch is between two calls, or one left no frame.
      return batch_is_over(entry) ? LoadState::done : LoadState::unknown;
    }
    // Launch takes the images one at a time, so its neighbours bound it.
    if (entry.turn < latest_turn_ && (turn(entry).at_launch || turn(entry).scheduled == true))
      return LoadState::done;
    for (size_t i = 0; i < entry.turn && turn(entry).at_launch; ++i) {
      if (order_.images[i].scheduled == false ||
          (i == latest_turn_ && queued_ && !queued_->empty())) {
        return LoadState::pending;
      }
    }
    return LoadState::unknown;
  }

  // What is left of the running batch goes before what is queued, and that before later images.
  size_t rank(const Loadable& entry) const {
    if (!activity_.running || entry.state == LoadState::done) return 0;
    if (entry.state == LoadState::running) return 1;
    if (const auto position = queue_position(entry)) return 3 + *position;
    const Loadable& running = order_.entries[*activity_.running];
    const bool in_batch = entry.state == LoadState::pending && turn(entry).scheduled != false &&
                          (entry.turn == running.turn || !turn(entry).at_launch);
    return in_batch ? 2 : SIZE_MAX;
  }

 private:
  const LoadTurn& turn(const Loadable& entry) const { return order_.images[entry.turn]; }

  std::optional<size_t> queue_position(const Loadable& entry) const {
    if (!queued_) return {};
    const auto found = std::ranges::find(*queued_, entry.subject);
    return found != queued_->end() ? std::optional<size_t>(found - queued_->begin()) : std::nullopt;
  }

  // For an entry that has left its queue, while no +load has a frame. Categories leave theirs only
  // once every class's +load has returned.
  bool batch_is_over(const Loadable& entry) const {
    if (!queued_ || activity_.scheduling) return false;
    if (activity_.between_batches) return true;
    if (entry.is_category || activity_.in_class_batch) return false;
    if (activity_.in_category_batch) return true;
    return queued_->empty() && turn(entry).scheduled == true &&
           std::ranges::any_of(order_.entries, [&](const Loadable& other) {
             return other.is_category && other.turn == entry.turn;
           });
  }

  // For an entry that is in neither queue. An image opened inside a +load only queues; the outer
  // loop then runs all queued classes, and only then all queued categories.
  LoadState beside_running(size_t index, size_t running_index) const {
    const Loadable& entry = order_.entries[index];
    const Loadable& running = order_.entries[running_index];
    const bool late = !turn(entry).at_launch;
    const bool running_late = !turn(running).at_launch;
    if (entry.turn == running.turn || (!late && !running_late)) {
      return index < running_index ? LoadState::done : LoadState::pending;
    }
    if (index < running_index) {
      if (!entry.is_category) return LoadState::done;
      const bool was_scheduled =
          turn(entry).scheduled == true || late || entry.turn <= first_app_turn_ || past_launch();
      return was_scheduled && (queued_ || running.is_category) ? LoadState::done
                                                               : LoadState::unknown;
    }
    if (!queued_) return LoadState::unknown;
    if (!entry.is_category) {
      return running.is_category || !running_late ? LoadState::done : LoadState::pending;
    }
    if (!running.is_category)
      return turn(entry).scheduled == true ? LoadState::done : LoadState::unknown;
    // It shares this batch, unless an earlier image opened it and it has long since run.
    return running_late || running.turn <= first_app_turn_ ? LoadState::pending
                                                           : LoadState::unknown;
  }

  // The executable's turn comes last at launch.
  bool past_launch() const {
    const auto executable = std::ranges::find(order_.images, size_t{0}, &LoadTurn::image);
    return executable != order_.images.end() && executable->scheduled == true;
  }

  const LoadOrder& order_;
  const std::optional<std::vector<uint64_t>>& queued_;
  Activity activity_;
  size_t latest_turn_ = 0;
  size_t first_app_turn_ = SIZE_MAX;
};

}  // namespace

void judge_load_states(Inspector& inspector, LoadOrder& order,
                       const std::optional<std::vector<uint64_t>>& queued) {
  const Judge judge(inspector, order, queued);
  std::unordered_map<uint64_t, size_t> ranks;
  size_t rank = 0;
  for (size_t i = 0; i < order.entries.size(); ++i) {
    Loadable& entry = order.entries[i];
    entry.state = judge.state(i);
    // With nothing to place it by, it stays behind the entry before it.
    if (entry.state != LoadState::unknown) rank = judge.rank(entry);
    ranks[entry.subject] = rank;
  }
  std::ranges::stable_sort(order.entries, {},
                           [&](const Loadable& entry) { return ranks[entry.subject]; });
}

}  // namespace objcscope
