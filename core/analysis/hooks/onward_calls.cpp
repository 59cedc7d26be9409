#include "analysis/hooks/onward_calls.h"

#include <algorithm>
#include <cctype>

#include "analysis/hooks/known_functions.h"
#include "analysis/hooks/walk_state.h"

namespace objcscope {
namespace {

constexpr int kMostInstructions = 8000;  // In a hook and all that it calls.
constexpr int kMostInHelper = 600;
constexpr int kMostInStub = 24;  // For a function that is not given the receiver.
constexpr int kDeepestHelper = 5;
constexpr size_t kMostStatesAtAddress = 3;
constexpr size_t kMostCalls = 256;

class CodeWalk {
 public:
  CodeWalk(Inspector& inspector, const CodeEntry& entry)
      : inspector_(inspector),
        entry_(entry),
        convention_(machine::Convention::of(inspector.layout.arch)) {}

  OnwardCalls run() {
    WalkState state;
    state[convention_.stack_pointer] = {Kind::stack};
    for (const int each : convention_.arguments) state[each] = {Kind::argument};
    const size_t first = entry_.returns_in_memory ? 1 : 0;
    const Tracked self{Kind::self};
    argument(state, first) = entry_.block != 0 ? Tracked{Kind::word, entry_.block} : self;
    argument(state, first + 1) = entry_.block != 0 ? self : Tracked{Kind::cmd};
    if (entry_.takes_invocation) argument(state, 2) = {Kind::invocation};
    if (!walk(entry_.code, std::move(state), kMostInstructions).is_whole) found_.may_do_more = true;
    return std::move(found_);
  }

 private:
  using Kind = Tracked::Kind;
  struct Walked {
    std::optional<WalkState> at_return;
    bool is_whole = true;
  };
  struct Path {
    uint64_t address;
    WalkState state;
  };

  Tracked& argument(WalkState& state, size_t index) const {
    return state[convention_.arguments[index]];
  }

  bool is_system(uint64_t address) {
    const auto image = inspector_.images.at(address);
    return image && inspector_.images.is_system(*image);
  }

  bool is_given_message(WalkState& state) const {
    return std::ranges::any_of(convention_.arguments, [&](int each) {
      return state[each].is(Kind::self) || state[each].is(Kind::invocation);
    });
  }

  std::string_view selector_in(const Tracked& value) {
    if (!value.is(Kind::word) || value.bits < Memory::kPageSize) return {};
    const auto name = probe([&] { return inspector_.memory.string(value.bits, 1024); });
    const bool fits = name && std::ranges::all_of(*name, [](unsigned char each) {
                        return std::isalnum(each) != 0 || each == '_' || each == ':' ||
                               each == '.' || each == '$';
                      });
    if (!fits || name->empty()) return {};
    const Section* home = value.source != 0 ? inspector_.images.section_at(value.source) : nullptr;
    if (home != nullptr && home->name == "objc_selrefs")
      inspector_.methods.learn_selector(*name, value.bits);
    return *name;
  }

  void record(OnwardCall call, const Tracked& selector) {
    call.selector = selector_in(selector);
    call.passes_cmd = selector.is(Kind::cmd);
    if (found_.calls.size() >= kMostCalls) {
      found_.may_do_more = true;
    } else if (std::ranges::find(found_.calls, call) == found_.calls.end()) {
      found_.calls.push_back(call);
    }
  }

  void use_cmd(CmdUse use) { found_.cmd_use = std::max(found_.cmd_use, use); }

  // A register may hold `_cmd` only because nothing has overwritten it.
  void note_cmd_among_arguments(WalkState& state, size_t first) {
    for (size_t i = first; i < convention_.arguments.size(); ++i) {
      const bool is_fresh = (state.fresh >> convention_.arguments[i] & 1) != 0;
      if (is_fresh && argument(state, i).is(Kind::cmd)) use_cmd(CmdUse::handed_over);
    }
  }

  void send(WalkState& state, size_t first) {
    const Tracked receiver = argument(state, first);
    const Tracked selector = argument(state, first + 1);
    const std::string_view name = selector_in(selector);
    found_.invokes |= is_invoking_selector(name);
    if (receiver.is(Kind::self) || receiver.is(Kind::unknown))
      record({OnwardCall::Kind::send, receiver.is(Kind::self)}, selector);
    if (receiver.is(Kind::word) && found_.objects.size() < kMostCalls)
      found_.objects.push_back(receiver.bits);
    found_.may_do_more |= receiver.is(Kind::invocation);
    const size_t end = first + 2 + static_cast<size_t>(std::ranges::count(name, ':'));
    for (size_t i = first + 2; i < std::min(end, convention_.arguments.size()); ++i) {
      const Tracked& each = argument(state, i);
      found_.may_do_more |= each.is(Kind::self) || each.is(Kind::invocation);
      if (each.is(Kind::cmd)) use_cmd(CmdUse::handed_over);
    }
  }

  void send_super(WalkState& state, size_t first, bool names_own_class) {
    const Tracked pair = argument(state, first);
    const Tracked receiver = state.load(inspector_, pair);
    const Tracked cls = state.load(inspector_, pair, 8);
    if (!receiver.is(Kind::self) && !receiver.is(Kind::unknown)) return;
    record({.kind = OnwardCall::Kind::super_send,
            .to_self = receiver.is(Kind::self),
            .target = names_own_class && cls.is(Kind::word) ? cls.bits : 0},
           argument(state, first + 1));
  }

  // objc_retain_x19 and its kin take their argument in that register.
  Tracked retained(WalkState& state, std::string_view name) const {
    constexpr std::string_view kPrefix = "objc_retain_x";
    if (!name.starts_with(kPrefix)) return argument(state, 0);
    int number = 0;
    for (const char digit : name.substr(kPrefix.size(), 2)) number = number * 10 + (digit - '0');
    return number >= 0 && number < machine::kRegisters ? state[number] : Tracked();
  }

  std::string_view system_name(const Tracked& target) {
    if (!target.is(Kind::word) || !is_system(target.bits)) return {};
    const auto [entry, added] = names_.try_emplace(target.bits);
    if (added) entry->second = inspector_.symbol_name(target.bits).value_or("");
    return entry->second;
  }

  /// Absent unless the function is one of the runtime's.
  std::optional<Tracked> call_known(std::string_view name, WalkState& state) {
    const KnownFunction known = known_function(name);
    switch (known) {
      case KnownFunction::none:
        return {};
      case KnownFunction::returns_argument:
        return retained(state, name);
      case KnownFunction::loads_argument:
        return state.load(inspector_, argument(state, 0));
      case KnownFunction::stores_argument:
        state.store(argument(state, 0), argument(state, 1));
        return argument(state, 1);
      case KnownFunction::send:
      case KnownFunction::send_stret:
        send(state, known == KnownFunction::send ? 0 : 1);
        break;
      case KnownFunction::send_super:
      case KnownFunction::send_super_stret:
        send_super(state, known == KnownFunction::send_super ? 0 : 1,
                   name.starts_with("objc_msgSendSuper2"));
        break;
      case KnownFunction::looks_up_selector:
        if (argument(state, 0).is(Kind::cmd) || argument(state, 1).is(Kind::cmd))
          use_cmd(CmdUse::decides);
        break;
      case KnownFunction::never_returns:
      case KnownFunction::keeps_nothing:
        break;
    }
    return Tracked();
  }

  // A variable of the program's, and not the linker's slot for an imported function.
  bool is_variable(uint64_t address) {
    if (address == 0) return false;
    const Section* section = inspector_.images.section_at(address);
    return section == nullptr ||
           (section->name.find("got") == std::string::npos && !section->name.ends_with("_ptr"));
  }

  /// Records it, if it has the arguments of a method.
  bool call_imp(const Tracked& target, WalkState& state) {
    const bool is_pointer = target.is(Kind::word);
    if (is_pointer && !is_variable(target.source)) return false;
    const size_t first = entry_.returns_in_memory ? 1 : 0;
    const Tracked receiver = argument(state, first);
    const Tracked selector = argument(state, first + 1);
    const bool has_selector = selector.is(Kind::cmd) || !selector_in(selector).empty();
    if (!receiver.is(Kind::self) && !(receiver.is(Kind::unknown) && has_selector)) return false;
    if (!has_selector && !selector.is(Kind::unknown)) return false;
    // The block of a Swift closure holds the closure's code, which is part of the hook.
    if (is_pointer && !has_selector && !inspector_.images.at(target.source) && target.bits != 0 &&
        inspector_.images.at(target.bits) == inspector_.images.at(entry_.code) &&
        state[convention_.swift_self].source == target.source + 8) {
      return false;
    }
    record({.kind = is_pointer ? OnwardCall::Kind::pointer : OnwardCall::Kind::computed,
            .to_self = receiver.is(Kind::self),
            .target = is_pointer ? target.bits : 0,
            .source = target.source},
           selector);
    return true;
  }

  Walked walk_callee(uint64_t code, WalkState state, int limit) {
    if (depth_ >= kDeepestHelper) return {{}, false};
    ++depth_;
    state[convention_.stack_pointer].bits -= convention_.pushed_by_call;
    Walked walked = walk(code, std::move(state), limit);
    --depth_;
    return walked;
  }

  // A block that is made here and handed to dispatch_async, say, is part of the hook.
  void walk_blocks_among_arguments(WalkState& state) {
    for (const int each : convention_.arguments) {
      const Tracked block = state[each];
      if (!block.is(Kind::stack)) continue;
      const Tracked invoke = state.load(inspector_, block, 16);
      if (!invoke.is(Kind::word) || invoke.source != 0 ||
          !is_code_pointer(inspector_, invoke.bits) || !blocks_.insert(invoke.bits).second) {
        continue;
      }
      WalkState inside = state;
      inside.return_from_call(convention_, {});
      argument(inside, 0) = block;
      if (!walk_callee(invoke.bits, std::move(inside), kMostInHelper).is_whole)
        found_.may_do_more = true;
    }
  }

  bool is_stub(uint64_t address) {
    const Section* section = inspector_.images.section_at(address);
    return section != nullptr &&
           (section->name.ends_with("stubs") || section->name.starts_with("plt"));
  }

  /// Leaves `state` as it is after the call. False if the call does not return.
  bool call(const Tracked& target, WalkState& state) {
    const bool is_word = target.is(Kind::word);
    const bool through_stub = is_word && is_stub(target.bits);
    if (!through_stub) walk_blocks_among_arguments(state);
    const std::string_view name = system_name(target);
    if (known_function(name) == KnownFunction::never_returns) return false;
    std::optional<Tracked> result = call_known(name, state);
    if (!result && call_imp(target, state)) result.emplace();
    if (result) return state.return_from_call(convention_, *result), true;

    const bool is_swift_method = state[convention_.swift_self].is(Kind::self);
    const bool matters = is_given_message(state);
    const bool is_opaque = !through_stub && is_word && is_system(target.bits);
    if (is_word && !is_opaque && inspector_.images.at(target.bits)) {
      Walked walked =
          walk_callee(target.bits, state, matters || is_swift_method ? kMostInHelper : kMostInStub);
      if (walked.is_whole && !walked.at_return) return false;
      found_.may_do_more |= matters && !walked.is_whole;
      if (walked.is_whole) {
        for (const int kept : {convention_.stack_pointer, convention_.frame_pointer})
          (*walked.at_return)[kept] = state[kept];
        state = *std::move(walked.at_return);
        return true;
      }
    } else {
      // The system's functions do not call the app's hooks, but the system's own hooks may use any.
      found_.may_do_more |= matters && (!is_opaque || is_system(entry_.code));
    }
    note_cmd_among_arguments(state, 0);
    state.return_from_call(convention_, {});
    return true;
  }

  /// Executes one instruction. False at the end of the path.
  bool step(Path& path, std::vector<Path>& pending, Walked& walked) {
    const machine::Instruction instruction = convention_.decode(inspector_.memory, path.address);
    WalkState& state = path.state;
    path.address += instruction.size;
    for (const machine::Place& place : instruction.compared) {
      if (state.read(inspector_, place).is(Kind::cmd)) use_cmd(CmdUse::decides);
    }
    const bool leaves = instruction.flow != machine::Flow::next;
    const Tracked target = leaves ? state.read(inspector_, instruction.target) : Tracked();
    state.apply(inspector_, instruction);
    switch (instruction.flow) {
      case machine::Flow::next:
        return true;
      case machine::Flow::branch:
        pending.push_back({target.bits, state});
        return true;
      case machine::Flow::call:
        if (!call(target, state)) return false;
        // It seems not to return, but a function may also make more room on its stack.
        if (!convention_.decode(inspector_.memory, path.address).begins_function) return true;
        walked.is_whole = false;
        return false;
      case machine::Flow::jump:
        if (instruction.target.base == machine::kNoRegister &&
            instruction.target.kind == machine::Place::Kind::sum &&
            (!is_system(target.bits) ||
             inspector_.images.at(target.bits) == inspector_.images.at(path.address - 1))) {
          path.address = target.bits;
          return true;
        }
        return tail_call(target, state, walked);
      case machine::Flow::return_:
        if (!walked.at_return) walked.at_return = std::move(state);
        return false;
      case machine::Flow::invalid:
        walked.is_whole = false;
        return false;
      case machine::Flow::trap:
        return false;
    }
    return false;
  }

  bool tail_call(const Tracked& target, WalkState& state, Walked& walked) {
    const size_t calls = found_.calls.size();
    if (call(target, state) && !walked.at_return) walked.at_return = std::move(state);
    // It may be a switch, whose cases are not found.
    if (!target.is(Kind::word) && found_.calls.size() == calls) walked.is_whole = false;
    return false;
  }

  Walked walk(uint64_t start, WalkState state, int limit) {
    Walked walked;
    std::vector<Path> pending{{start, std::move(state)}};
    std::unordered_map<uint64_t, std::vector<uint64_t>> seen;
    const auto is_new = [&](const Path& path) {
      std::vector<uint64_t>& digests = seen[path.address];
      if (digests.size() >= kMostStatesAtAddress) return false;
      const uint64_t digest = path.state.digest();
      if (std::ranges::count(digests, digest) > 0) return false;
      digests.push_back(digest);
      return true;
    };
    while (!pending.empty()) {
      Path path = std::move(pending.back());
      pending.pop_back();
      for (bool goes_on = true; goes_on && is_new(path);) {
        if (--limit < 0 || --budget_ < 0) return {{}, false};
        const auto stepped = probe([&] { return step(path, pending, walked); });
        walked.is_whole &= stepped.has_value();
        goes_on = stepped == true;
      }
    }
    return walked;
  }

  Inspector& inspector_;
  const CodeEntry entry_;
  const machine::Convention& convention_;
  OnwardCalls found_;
  std::unordered_map<uint64_t, std::string> names_;
  std::unordered_set<uint64_t> blocks_;
  int budget_ = kMostInstructions;
  int depth_ = 0;
};

}  // namespace

OnwardCalls find_onward_calls(Inspector& inspector, const CodeEntry& entry) {
  return CodeWalk(inspector, entry).run();
}

bool is_code_pointer(Inspector& inspector, uint64_t word) {
  const Section* section = inspector.images.section_at(inspector.methods.code_behind(word));
  return section != nullptr && section->name == "text";
}

}  // namespace objcscope
