#include "machine/instruction.h"

namespace objcscope::machine {
namespace {

constexpr int kSpOrZero = 31;

class Arm64Word {
 public:
  Arm64Word(uint32_t word, uint64_t address) : word_(word), address_(address) {}

  Instruction decode() {
    const uint32_t group = bits(25, 4);
    if (group >> 1 == 0b100) {
      with_immediate();
    } else if (group >> 1 == 0b101) {
      control();
    } else if ((group & 0b0101) == 0b0100) {
      load_or_store();
    } else if ((group & 0b0111) == 0b0101) {
      with_registers();
    } else if ((group & 0b0111) == 0b0111) {
      floating_point();
    } else {
      out_.flow = Flow::invalid;
    }
    return out_;
  }

 private:
  uint32_t bits(int low, int count) const { return word_ >> low & ((1U << count) - 1); }
  uint64_t signed_bits(int low, int count) const {
    const uint64_t sign = uint64_t{1} << (count - 1);
    return (bits(low, count) ^ sign) - sign;
  }
  bool is(uint32_t mask, uint32_t value) const { return (word_ & mask) == value; }
  int number(int low) const { return static_cast<int>(bits(low, 5)); }
  /// For the operands in which 31 is the zero register.
  Place general(int low) const {
    return number(low) == kSpOrZero ? Place() : Place::reg(number(low));
  }
  Place relative(int low, int count) const {
    return Place::constant(address_ + signed_bits(low, count) * 4);
  }

  void with_immediate() {
    Move& move = out_.moves[0] = {general(0), {}};
    if (is(0x1f000000, 0x10000000)) {  // adr, adrp
      const uint64_t offset = signed_bits(5, 19) * 4 + bits(29, 2);
      move.from = Place::constant(bits(31, 1) != 0 ? (address_ & ~uint64_t{0xfff}) + (offset << 12)
                                                   : address_ + offset);
    } else if (is(0x9f800000, 0x91000000)) {  // add, sub
      const uint64_t amount = uint64_t{bits(10, 12)} << (12 * bits(22, 1));
      move.from = Place::reg(number(5), bits(30, 1) != 0 ? -amount : amount);
      if (bits(29, 1) == 0) move.to = Place::reg(number(0));
      out_.begins_function = is(0xff0003ff, 0xd10003ff);
    }
  }

  void control() {
    if (is(0x7c000000, 0x14000000)) {
      out_.flow = bits(31, 1) != 0 ? Flow::call : Flow::jump;
      out_.target = relative(0, 26);
    } else if (is(0xff000000, 0x54000000) || is(0x7e000000, 0x34000000)) {  // b.cond, cbz
      out_.flow = Flow::branch;
      out_.target = relative(5, 19);
    } else if (is(0x7e000000, 0x36000000)) {  // tbz
      out_.flow = Flow::branch;
      out_.target = relative(5, 14);
    } else if (is(0xfe000000, 0xd6000000)) {  // br, blr and ret, signed or not
      constexpr std::array kFlows{Flow::jump, Flow::call, Flow::return_, Flow::invalid};
      out_.flow = kFlows[bits(21, 2)];
      out_.target = general(5);
    } else if (is(0xffe00000, 0xd4200000)) {  // brk
      out_.flow = Flow::trap;
    } else if (is(0xfff00000, 0xd5300000) || is(0xffe00000, 0xd4000000)) {  // mrs, svc
      out_.moves[0].to = bits(24, 1) != 0 ? general(0) : Place::reg(0);
    } else {
      out_.begins_function = word_ == 0xd503237f;  // pacibsp
    }
  }

  void transfer(size_t slot, int low, bool loads, Place memory) {
    out_.moves[slot] = loads ? Move{general(low), memory} : Move{memory, general(low)};
  }

  void write_back(uint64_t offset) {
    out_.moves[2] = {Place::reg(number(5)), Place::reg(number(5), offset)};
    out_.begins_function = number(5) == kSpOrZero && offset >> 63 != 0;
  }

  void pair(bool is_vector) {
    const uint32_t width = bits(30, 2);
    const uint64_t offset = signed_bits(15, 7) << (2 + (is_vector ? width : width >> 1));
    const uint64_t first = bits(23, 2) == 1 ? 0 : offset;
    if (bits(23, 1) != 0) write_back(offset);
    if (is_vector) return;
    transfer(0, 0, bits(22, 1) != 0, width == 2 ? Place::at(number(5), first) : Place());
    transfer(1, 10, bits(22, 1) != 0, width == 2 ? Place::at(number(5), first + 8) : Place());
  }

  void single(bool is_vector) {
    const bool is_word = bits(30, 2) == 3;
    bool loads = bits(22, 2) != 0;
    Place memory;
    if (bits(24, 1) != 0) {
      memory = Place::at(number(5), uint64_t{bits(10, 12)} * 8);
    } else if (bits(21, 1) == 0) {
      memory = Place::at(number(5), bits(10, 2) == 1 ? 0 : signed_bits(12, 9));
      if (bits(10, 1) != 0) write_back(signed_bits(12, 9));
    } else if (bits(10, 2) != 2) {  // An atomic operation, or a load through a signed pointer.
      loads = true;
      if (is(0xfffffc00, 0xf8bfc000)) memory = Place::at(number(5), 0);  // ldapr
    }
    const bool prefetches = is_word && bits(22, 2) == 2 && (bits(24, 1) != 0 || bits(21, 1) == 0);
    if (!is_vector && !prefetches) transfer(0, 0, loads, is_word ? memory : Place());
  }

  void load_or_store() {
    const bool is_vector = bits(26, 1) != 0;
    if (is(0x38000000, 0x28000000)) {
      pair(is_vector);
    } else if (is(0x38000000, 0x38000000)) {
      single(is_vector);
    } else if (is(0xff000000, 0x58000000)) {  // ldr of a literal
      transfer(0, 0, true, Place::at(kNoRegister, relative(5, 19).offset));
    } else if (is(0xfffffc00, 0xc8dffc00)) {  // ldar
      transfer(0, 0, true, Place::at(number(5), 0));
    } else if (!is_vector) {
      out_.moves[0].to = general(bits(22, 1) != 0 ? 0 : 16);
    }
  }

  void with_registers() {
    const bool is_conditional_compare = is(0x1fe00000, 0x1a400000);
    if (is(0xff200000, 0xeb000000) || is(0xff200000, 0xca000000) || is(0xffe00800, 0xfa400000))
      out_.compared = {general(5), general(16)};  // subs, eor, ccmp
    // Signing a pointer, or checking its signature, leaves it the same pointer.
    if (is_conditional_compare || is(0xffff0000, 0xdac10000)) return;
    out_.moves[0] = {general(0), is(0xffe0ffe0, 0xaa0003e0) ? general(16) : Place()};
  }

  void floating_point() {
    const uint32_t opcode = bits(16, 3);
    const bool converts = is(0x5f20fc00, 0x1e200000) && opcode != 2 && opcode != 3 && opcode != 7;
    if (converts || is(0xbfe0ec00, 0x0e002c00)) out_.moves[0].to = general(0);
  }

  uint32_t word_;
  uint64_t address_;
  Instruction out_{.size = 4};
};

}  // namespace

Instruction decode_arm64(Memory& memory, uint64_t address) {
  return Arm64Word(memory.u32(address), address).decode();
}

}  // namespace objcscope::machine
