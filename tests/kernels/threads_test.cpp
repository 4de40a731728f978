#include "kernels/threads.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "engine/random.hpp"
#include "kernels/cgroups.hpp"
#include "tests/support/back_ends.hpp"
#include "tests/support/files.hpp"

namespace hopgrad::test {

TEST_CASE("parallel loops run every index once, also when nested or started from several threads") {
  const CpuSettings restore;
  cpu::set_threads(5);
  std::atomic<Size> wrong_count = 0;
  const auto run_loops = [&](std::uint64_t seed) {
    Random random(seed, Stream::checks);
    for (int round = 0; round < 500; ++round) {
      std::vector<int> visits(3 * random.draw_integer(9));
      parallel_for(std::ssize(visits) / 3, [&](Size outer) {
        parallel_for(3, [&](Size inner) { ++visits[3 * outer + inner]; });
      });
      wrong_count += std::ssize(visits) - std::ranges::count(visits, 1);
    }
  };
  {
    const std::jthread other(run_loops, 1);
    run_loops(0);
  }
  CHECK(wrong_count == 0);
}

TEST_CASE("a parallel loop uses a second thread") {
  const CpuSettings restore;
  cpu::set_threads(2);
  std::atomic<int> arrived_count = 0;
  alarm(600);  // one thread would wait for ever
  parallel_for(2, [&](Size /*index*/) {
    ++arrived_count;
    while (arrived_count < 2) std::this_thread::yield();
  });
  alarm(0);
  CHECK(arrived_count == 2);
}

// A forked process has none of its parent's threads, which is the extreme of a busy machine.
TEST_CASE("a kernel does not wait for threads that get no core") {
  const CpuSettings restore;
  cpu::set_threads(3);
  const Tensor x = Tensor::full({1 << 20}, 1);
  const auto compute_total = [&] { return sum(add(x, x)).value().item(); };
  REQUIRE(compute_total() == 1 << 21);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(compute_total() == 1 << 21 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}

TEST_CASE("the CPU quota is the minimum over all enclosing control groups") {
  const TemporaryDirectory root;
  const auto write_file = [&](const std::string& path, const std::string& text) {
    create_directories((root / path).parent_path());
    root.file(path, text);
  };
  write_file("proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/old\n0::/pod/job\n");
  write_file("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
  write_file("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "-1\n");
  write_file("sys/fs/cgroup/cpu/old/cpu.cfs_period_us", "100000\n");
  CHECK(get_cpu_quota(root.path()) == INFINITY);
  write_file("sys/fs/cgroup/pod/cpu.max", "350000 100000\n");
  CHECK(get_cpu_quota(root.path()) == 3.5);
  write_file("sys/fs/cgroup/cpu/old/cpu.cfs_quota_us", "50000\n");
  CHECK(get_cpu_quota(root.path()) == 0.5);
}

}  // namespace hopgrad::test
