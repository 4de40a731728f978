// The pickle stack machine, protocol 2, reduced to what Planetoid files use.
#pragma once

#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace hopgrad::pickle {

enum class Kind { none, integer, bytes, global, tuple, list, dictionary, instance };

// An integer, or the index of an object. Values own nothing, so a deep or cyclic pickle cannot
// cause recursion.
struct Value {
  Kind kind = Kind::none;
  std::int32_t number = 0;
};

struct Object {
  std::string_view text;  // bytes; the "module\nname" of a global or of an instance's constructor
  std::vector<Value> items;  // elements; keys and values in turn; an instance's arguments
  Value state;               // what BUILD gave an instance
};

class Document {
 public:
  // The bytes must outlive the document.
  explicit Document(std::string_view bytes);

  Value get_root() const { return stack_.back(); }

  // These throw if the value is of another kind.
  const Object& get_object(Value value, Kind kind) const;
  static std::int32_t get_integer(Value value);

 private:
  bool execute_opcode(unsigned char opcode);  // false at the end

  std::string_view read_bytes(std::size_t count);
  std::uint32_t read_unsigned(std::size_t width);
  std::string_view read_global();

  void push(Kind kind, Object object);
  Value get_top() const;
  std::vector<Value> pop(std::size_t count);
  std::vector<Value> pop_to_mark();
  void extend_top(Kind kind, const std::vector<Value>& items);
  void record_call();
  void set_instance_state();

  std::string_view rest_;
  std::vector<Object> objects_;
  std::vector<Value> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint32_t, Value> memo_;
};

inline constexpr std::string_view kArrayConstructor = "numpy.core.multiarray\n_reconstruct";
inline constexpr std::string_view kArrayClass = "numpy\nndarray";
inline constexpr std::string_view kDtypeClass = "numpy\ndtype";
inline constexpr std::string_view kSparseClass = "scipy.sparse.csr\ncsr_matrix";
inline constexpr std::string_view kDictionaryClass = "collections\ndefaultdict";
inline constexpr std::string_view kListClass = "__builtin__\nlist";

}  // namespace hopgrad::pickle
