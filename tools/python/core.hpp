// What the parts of the module hopgrad._core share. The Python files beside it are the interface.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>
#include <memory>
#include <span>

#include "datasets/diagnostics.hpp"
#include "datasets/graph/edges.hpp"
#include "models/embedding/embed.hpp"
#include "tools/python/keyword_syntax.hpp"

namespace hopgrad::python {

namespace nb = nanobind;

template <class T>
using InputArray = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> to_span(const InputArray<T>& array) {
  return {array.data(), array.size()};
}

template <class T>
std::vector<T> to_vector(const InputArray<T>& array) {
  return {array.data(), array.data() + array.size()};
}

// NumPy takes ownership of the values. They are flat; the Python side shapes them.
template <class T>
nb::ndarray<nb::numpy, T> to_numpy(std::vector<T> values) {
  auto owned = std::make_unique<std::vector<T>>(std::move(values));
  const nb::capsule owner(owned.get(),
                          [](void* held) noexcept { delete static_cast<std::vector<T>*>(held); });
  std::vector<T>& held = *owned.release();
  return {held.data(), {held.size()}, owner};
}

// `pairs` has the shape [edges, 2], and indices below `node_count`.
std::vector<Edge> parse_edges(const InputArray<Index>& pairs, Size node_count);

Device parse_device(const std::string& name);

// Issues a UserWarning, if that is the severity. Takes the GIL.
void issue_warning(const Diagnostic& diagnostic);

// While it lives, the GIL is released, and a job reports through it. Ctrl-C ends the job with
// KeyboardInterrupt.
class GilReleasedProgress {
 public:
  // `listener` takes (done or None, text), and must outlive this.
  explicit GilReleasedProgress(nb::handle listener) : listener_(listener) {}

  // Taking the GIL can mean a wait, so most calls are skipped.
  void update(double fraction_done, std::string_view stage);
  void log_diagnostic(const Diagnostic& diagnostic) const;

  DiagnosticCallback make_diagnostic_callback() {
    return std::bind_front(&GilReleasedProgress::log_diagnostic, this);
  }
  StageProgress make_stage_callback() {
    return std::bind_front(&GilReleasedProgress::update, this);
  }

 private:
  nb::handle listener_;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  nb::gil_scoped_release released_;
};

void bind_graphs(nb::module_& module);
void bind_classifier(nb::module_& module);
void bind_embedding(nb::module_& module);

}  // namespace hopgrad::python
