// A host that runs out of memory, threads or descriptors gets errors, and its backend then refuses.

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <functional>
#include <new>
#include <span>
#include <string>

#include "support/assertions.h"
#include "support/files.h"
#include "support/sanitizers.h"
#include "weir/weir.h"

namespace {

// This thread's allocations fail from the first of these counts up to the second.
thread_local std::uint64_t allocations = 0;
thread_local std::uint64_t first_failure = 0;
thread_local std::uint64_t end_of_failures = 0;

}  // namespace

void* operator new(std::size_t size) {
  const std::uint64_t number = allocations++;
  void* memory = number >= first_failure && number < end_of_failures ? nullptr : std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}
void* operator new(std::size_t size, const std::nothrow_t&) noexcept { return std::malloc(size); }
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }

namespace weir::test {
namespace {

weir_bytes B(std::string_view text) { return {text.data(), text.size()}; }

// A backend that is written and saved, and another that is restored from it. The job allocates
// nothing itself once it is constructed, and each step returns its first failure.
class Job {
 public:
  explicit Job(const std::string& directory)
      : options_{.struct_size = sizeof options_, .directory = directory.c_str()} {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() { End(); }

  weir_code Open() { return weir_backend_open(&options_, &backend_); }

  weir_code Write() {
    return InTurn([&] { return Declare(weir_value_declare, "value", &value_); },
                  [&] { return Declare(weir_list_declare, "list", &list_); },
                  [&] { return Declare(weir_map_declare, "map", &map_); },
                  [&] { return Declare(weir_broadcast_declare, "rules", &rules_); },
                  [&] { return weir_set_key(backend_, B("k")); },
                  [&] {
                    const weir_request get{.state = value_, .verb = WEIR_GET, .key = B("k")};
                    weir_reply reply{};
                    return weir_run_batch(backend_, &get, 1, &reply, nullptr);
                  },
                  [&] { return weir_value_put(value_, B(large_)); },
                  [&] { return weir_list_append(list_, B(large_)); },
                  [&] { return weir_map_put(map_, B("m"), B(large_)); },
                  [&] { return weir_broadcast_put(rules_, B("r"), B(large_)); });
  }

  weir_code Save() {
    return InTurn([&] { return weir_backend_cut(backend_, &cut_); },
                  [&] { return weir_backend_flush(backend_); });
  }

  // Frees the first backend, and goes on from its cut.
  weir_code Restore() {
    weir_backend_free(std::exchange(backend_, nullptr));
    value_ = nullptr;
    const auto fetch = [](void* context, const weir_file* files, std::size_t count) -> weir_code {
      for (const weir_file& wanted : std::span(files, count)) {
        for (const weir_file& own : static_cast<Job*>(context)->files_) {
          if (std::strcmp(own.id, wanted.id) == 0 && link(own.path, wanted.path) != 0) return -1;
        }
      }
      return WEIR_OK;
    };
    weir_bytes description{};
    const weir_file* files = nullptr;
    std::size_t count = 0;
    const weir_entry* entry = nullptr;
    const weir_restore_source source{sizeof source, &description, 1, false, fetch, this};
    return InTurn([&] { return weir_cut_wait(cut_, &description, &files, &count); },
                  [&] { return weir_cursor_open(cut_, nullptr, nullptr, &cursor_); },
                  [&] { return weir_cursor_next(cursor_, &entry); },
                  [&] {
                    files_ = {files, count};
                    return weir_backend_restore_cuts(&options_, &source, &backend_);
                  });
  }

  // Stores the cut in a repository, and loads that snapshot.
  weir_code Publish(const std::string& root) {
    const char* const id = "default";
    weir_repository* repository = nullptr;
    weir_pending* pending = nullptr;
    weir_snapshot* snapshot = nullptr;
    const weir_code code =
        InTurn([&] { return weir_repository_open(root.c_str(), nullptr, &repository); },
               [&] { return weir_repository_begin(repository, &id, 1, &pending); },
               [&] { return weir_pending_add(pending, cut_); },
               [&] { return weir_pending_publish(pending); },
               [&] { return weir_snapshot_load(root.c_str(), nullptr, &snapshot); });
    weir_snapshot_free(snapshot);
    weir_pending_free(pending);
    weir_repository_free(repository);
    return code;
  }

  weir_code Run() {
    return InTurn([&] { return Open(); }, [&] { return Write(); }, [&] { return Save(); },
                  [&] { return Restore(); }, [&] { return Write(); });
  }

  // True too if the failure has left no backend.
  bool RefusesWith(weir_code code) {
    weir_cut* cut = nullptr;
    return backend_ == nullptr ||
           (weir_set_key(backend_, B("k")) == code && weir_backend_cut(backend_, &cut) == code &&
            (value_ == nullptr || weir_value_clear(value_) == code));
  }

  void End() {
    weir_cursor_free(std::exchange(cursor_, nullptr));
    weir_cut_free(std::exchange(cut_, nullptr));
    weir_backend_free(std::exchange(backend_, nullptr));
  }

 private:
  static weir_code InTurn(const auto&... calls) {
    weir_code code = WEIR_OK;
    std::ignore = (((code = calls()) == WEIR_OK) && ...);
    return code;
  }

  weir_code Declare(const auto& declare, const char* name, auto** state) {
    const weir_state_options named{.struct_size = sizeof named, .name = name};
    return declare(backend_, &named, state);
  }

  const std::string large_ = std::string(5000, 'v');
  weir_backend_options options_;
  weir_backend* backend_ = nullptr;
  weir_value* value_ = nullptr;
  weir_list* list_ = nullptr;
  weir_map* map_ = nullptr;
  weir_broadcast* rules_ = nullptr;
  weir_cut* cut_ = nullptr;
  weir_cursor* cursor_ = nullptr;
  std::span<const weir_file> files_;  // Of the cut.
};

class Exhaustion : public ::testing::Test {
 protected:
  Exhaustion() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

  // Fails each allocation of a job in turn, and as many after it as `failures` says.
  void FailEachAllocation(std::uint64_t failures) {
    ASSERT_EQ(Job(work).Run(), WEIR_OK);  // The libraries set themselves up once.
    int refusals = 0;
    for (std::uint64_t first = 0;; ++first) {
      Job job(work);
      allocations = 0;
      first_failure = first;
      end_of_failures = first + failures;
      const weir_code code = job.Run();
      const bool refuses = code != WEIR_OK && job.RefusesWith(code);
      job.End();
      const bool struck = allocations > first;
      end_of_failures = 0;
      if (!struck) break;
      ASSERT_TRUE(code == WEIR_OK || (code == WEIR_OUT_OF_MEMORY && refuses))
          << "allocation " << first << " gave " << code << ": " << weir_last_error();
      refusals += refuses ? 1 : 0;
    }
    EXPECT_GT(refusals, 50);
  }

  // In a process of its own, runs a job from which `exhaust` takes something after its writes.
  void ExpectRefusal(const std::function<void()>& exhaust) {
    const auto run = [&] {
      alarm(60);  // A hang is a failure.
      Job job(work);
      if (job.Open() != WEIR_OK || job.Write() != WEIR_OK) return 2;
      exhaust();
      const weir_code code = job.Save();
      std::fprintf(stderr, "%d: %s\n", code, weir_last_error());
      return code != WEIR_OK && job.RefusesWith(code) ? 0 : 1;
    };
    EXPECT_EXIT(std::_Exit(run()), ::testing::ExitedWithCode(0), "");
  }

  TempDir directory;
  const std::string work = directory / "work";
};

TEST_F(Exhaustion, OneAllocationFails) { FailEachAllocation(1); }

TEST_F(Exhaustion, MemoryRunsOutForGood) { FailEachAllocation(UINT32_MAX); }

TEST_F(Exhaustion, ARepositoryReportsEachLackOfMemory) {
  Job job(work);
  ASSERT_EQ(job.Run(), WEIR_OK);
  const std::string root = directory / "root";
  for (std::uint64_t first = 0;; ++first) {
    std::filesystem::remove_all(root);
    allocations = 0;
    first_failure = first;
    end_of_failures = first + UINT32_MAX;
    const weir_code code = job.Publish(root);
    end_of_failures = 0;
    ASSERT_TRUE(code == WEIR_OK || code == WEIR_OUT_OF_MEMORY)
        << first << ": " << weir_last_error();
    if (allocations <= first) break;
  }
}

TEST_F(Exhaustion, NoDescriptorIsLeft) {
  ExpectRefusal([] {
    const rlimit none{};
    setrlimit(RLIMIT_NOFILE, &none);
  });
}

// Root has no limit of threads, so this asks for stacks that no machine can give.
TEST_F(Exhaustion, NoThreadCanStart) {
  if (kSanitized) GTEST_SKIP() << "A sanitizer chooses the size of stacks itself.";
  const auto run = [&] {
    alarm(60);
    pthread_attr_t huge;
    pthread_attr_init(&huge);
    pthread_attr_setstacksize(&huge, std::size_t{1} << 60);
    pthread_setattr_default_np(&huge);
    Job job(work);
    const weir_code code = job.Run();
    std::fprintf(stderr, "%d: %s\n", code, weir_last_error());
    return code != WEIR_OK && job.RefusesWith(code) ? 0 : 1;
  };
  EXPECT_EXIT(std::_Exit(run()), ::testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace weir::test
