#include "tools/python/core.hpp"

#include "datasets/io/files.hpp"
#include "kernels/cpu/cpu.hpp"
#include "models/tasks/job.hpp"
#include "tools/python/tables.hpp"

namespace hopgrad::python {
namespace {

void raise_python_error(const std::exception_ptr& exception, void* error_class) {
  try {
    std::rethrow_exception(exception);
  } catch (const Error& error) {
    PyErr_SetString(static_cast<PyObject*>(error_class),
                    render_options(error.what(), format_keyword).c_str());
  }
}

void construct_job_request(JobRequest* request, std::uint64_t seed, const std::string& device,
                           const std::string& report_path, const std::string& checkpoint_path,
                           bool resume, bool restart) {
  if (!report_path.empty()) AtomicFileWriter::check(report_path);
  if ((resume || restart) && checkpoint_path.empty()) {
    throw Error("resume and restart need a checkpoint path");
  }
  new (request) JobRequest{
      seed, parse_device(device), !report_path.empty(), {checkpoint_path, resume, restart}};
}

}  // namespace

std::vector<Edge> parse_edges(const InputArray<Index>& pairs, Size node_count) {
  const std::span<const Index> ends = to_span(pairs);
  for (const Index end : ends) {
    if (end < 0 || end >= node_count) {
      throw Error(fmt::format("a node index must be in [0, {}), got {}", node_count, end));
    }
  }
  std::vector<Edge> edges(ends.size() / 2);
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i] = {ends[2 * i], ends[2 * i + 1]};
  return edges;
}

Device parse_device(const std::string& name) {
  if (name != "cpu" && name != "cuda") {
    throw Error(fmt::format("device must be 'cpu' or 'cuda', got {:?}", name));
  }
  const Device device = name == "cpu" ? Device::cpu : Device::cuda;
  kernels::get_backend(device);  // fails before any work if it cannot be used
  return device;
}

void GilReleasedProgress::update(double fraction_done, std::string_view stage) {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < std::chrono::milliseconds(200)) return;
  last_ = now;
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
  listener_(fraction_done, std::string(stage));
}

void issue_warning(const Diagnostic& diagnostic) {
  if (diagnostic.severity != Severity::warning) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_WarnEx(PyExc_UserWarning, render_options(diagnostic.message, format_keyword).c_str(),
                   2) != 0) {
    throw nb::python_error();
  }
}

void GilReleasedProgress::log_diagnostic(const Diagnostic& diagnostic) const {
  if (diagnostic.severity == Severity::warning) return issue_warning(diagnostic);
  const nb::gil_scoped_acquire gil;
  listener_(nb::none(), render_options(diagnostic.message, format_keyword));
}

}  // namespace hopgrad::python

NB_MODULE(_core, module) {  // NOLINT: the macro's own code
  using namespace hopgrad;
  const nanobind::exception<Error> error(module, "Error", PyExc_ValueError);
  nanobind::register_exception_translator(python::raise_python_error, error.ptr());
  nanobind::class_<JobRequest>(module, "JobRequest").def("__init__", python::construct_job_request);
  module.attr("version") = HOPGRAD_VERSION;
  module.def("set_threads", cpu::set_threads);
  module.def("write_file", [](const std::string& path, const nanobind::bytes& bytes) {
    write_file(path, {bytes.c_str(), bytes.size()});
  });
  python::bind_tables(module);
  python::bind_graphs(module);
  python::bind_classifier(module);
  python::bind_embedding(module);
}
