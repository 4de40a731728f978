#include "datasets/formats/pickle.hpp"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "datasets/formats/pickle_vm.hpp"
#include "kernels/error.hpp"

namespace hopgrad::pickle {
namespace {

static_assert(std::endian::native == std::endian::little, "arrays are copied as they are stored");

const Object& expect_instance(const Document& document, Value value, std::string_view constructor,
                              std::string_view expected) {
  if (value.kind != Kind::instance ||
      document.get_object(value, Kind::instance).text != constructor) {
    throw Error(fmt::format("it does not hold {}", expected));
  }
  return document.get_object(value, Kind::instance);
}

const std::vector<Value>& expect_tuple(const Document& document, Value value, std::size_t size) {
  const std::vector<Value>& items = document.get_object(value, Kind::tuple).items;
  if (items.size() != size) {
    throw Error(fmt::format("a tuple has {} items, expected {}", items.size(), size));
  }
  return items;
}

template <class T, class Stored>
std::vector<T> decode_elements(std::string_view bytes, Size count) {
  if (bytes.size() % sizeof(Stored) != 0 || Size(bytes.size() / sizeof(Stored)) != count) {
    throw Error(fmt::format("an array claims {} elements but has {} bytes", count, bytes.size()));
  }
  std::vector<T> values(count);
  for (Size i = 0; i < count; ++i) {
    Stored stored;
    std::memcpy(&stored, bytes.data() + i * sizeof stored, sizeof stored);
    if (!(std::abs(double(stored)) <= double(std::numeric_limits<T>::max()))) {
      throw Error(fmt::format("an array holds the out-of-range value {}", stored));
    }
    values[i] = static_cast<T>(stored);
  }
  return values;
}

template <class T>
struct Array {
  std::vector<Size> shape;
  std::vector<T> values;
};

template <class T>
Array<T> make_array(const Document& document, Value value, std::size_t rank) {
  // NumPy's state is (version, shape, dtype, Fortran order, bytes).
  const auto& state = expect_tuple(
      document, expect_instance(document, value, kArrayConstructor, "a NumPy array").state, 5);
  const Object& dtype = expect_instance(document, state[2], kDtypeClass, "a NumPy dtype");
  if (dtype.items.empty() || Document::get_integer(state[3]) != 0 ||
      document.get_object(expect_tuple(document, dtype.state, 8)[1], Kind::bytes).text != "<") {
    throw Error("an array is not stored in rows of little-endian elements");
  }
  Array<T> array;
  Size count = 1;
  for (const Value length : expect_tuple(document, state[1], rank)) {
    array.shape.push_back(Document::get_integer(length));
    if (array.shape.back() < 0) throw Error("an array has a negative length");
    count *= array.shape.back();
  }
  const std::string_view type = document.get_object(dtype.items[0], Kind::bytes).text;
  const std::string_view bytes = document.get_object(state[4], Kind::bytes).text;
  if (type == "i4") {
    array.values = decode_elements<T, std::int32_t>(bytes, count);
  } else if (type == "i8") {
    array.values = decode_elements<T, std::int64_t>(bytes, count);
  } else if (type == "f4" && std::is_floating_point_v<T>) {
    array.values = decode_elements<T, float>(bytes, count);
  } else if (type == "f8" && std::is_floating_point_v<T>) {
    array.values = decode_elements<T, double>(bytes, count);
  } else {
    throw Error(fmt::format("an array has the unexpected dtype {:?}", type.substr(0, 16)));
  }
  return array;
}

}  // namespace

Matrix read_matrix(std::string_view bytes) {
  const Document document(bytes);
  Array<float> array = make_array<float>(document, document.get_root(), 2);
  if (array.values.empty()) throw Error("the matrix is empty");
  return {array.shape[0], array.shape[1], std::move(array.values)};
}

Csr read_sparse_matrix(std::string_view bytes) {
  const Document document(bytes);
  const Object& object =
      expect_instance(document, document.get_root(), kSparseClass, "a SciPy CSR matrix");
  const std::vector<Value>& fields = document.get_object(object.state, Kind::dictionary).items;
  const auto get_field = [&](std::string_view name) {
    for (std::size_t i = 0; i < fields.size(); i += 2) {
      if (document.get_object(fields[i], Kind::bytes).text == name) return fields[i + 1];
    }
    throw Error(fmt::format("the sparse matrix has no {}", name));
  };
  const auto& shape = expect_tuple(document, get_field("_shape"), 2);
  Csr matrix{Document::get_integer(shape[1]),
             make_array<Index>(document, get_field("indptr"), 1).values,
             make_array<Index>(document, get_field("indices"), 1).values,
             make_array<float>(document, get_field("data"), 1).values};
  matrix.check();
  if (matrix.get_row_count() != Document::get_integer(shape[0]) ||
      matrix.values.size() != matrix.indices.size()) {
    throw Error("the sparse matrix's arrays do not fit its shape");
  }
  return matrix;
}

NeighbourLists read_neighbour_lists(std::string_view bytes) {
  const Document document(bytes);
  if (document.get_root().kind != Kind::dictionary) {
    throw Error("it does not hold a dictionary of neighbours");
  }
  const std::vector<Value>& items =
      document.get_object(document.get_root(), Kind::dictionary).items;
  NeighbourLists lists{std::ssize(items) / 2, {}};
  for (std::size_t i = 0; i < items.size(); i += 2) {
    for (const Value neighbour : document.get_object(items[i + 1], Kind::list).items) {
      lists.edges.push_back({Document::get_integer(items[i]), Document::get_integer(neighbour)});
    }
    // A pickle can reference one long list many times.
    if (lists.edges.size() > bytes.size()) {
      throw Error("it repeats one list of neighbours many times");
    }
  }
  return lists;
}

}  // namespace hopgrad::pickle
