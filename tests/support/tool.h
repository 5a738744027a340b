#pragma once

// Runs the built `weir` as a user does. Link the test with weir_test_tool.

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "support/files.h"

namespace weir::test {

struct ToolOptions {
  std::string input;  // Standard input, which is a pipe.
  // Added to this process's variables. No AWS_* variable is inherited.
  std::map<std::string, std::string> environment;
  std::string directory;    // To run in, if not the current one.
  std::string output_path;  // Takes standard output in place of ToolResult::out.
  // Beyond these the tool dies. Under a sanitizer, which maps terabytes, neither applies.
  std::optional<std::uint64_t> max_memory;
  std::optional<std::uint64_t> max_cpu_seconds;
};

struct ToolResult {
  int exit_code = 0;  // 128 + the signal, if one ended it.
  std::string out;
  std::string err;
  std::uint64_t bytes_written = 0;  // By all write calls: wchar of /proc/PID/io.

  bool ok() const { return exit_code == 0; }
  friend std::ostream& operator<<(std::ostream& stream, const ToolResult& result) {
    return stream << "exit code " << result.exit_code << "\n" << result.err;
  }
};

class ToolProcess {
 public:
  explicit ToolProcess(const std::vector<std::string>& arguments, const ToolOptions& options = {});
  ToolProcess(const ToolProcess&) = delete;
  ToolProcess& operator=(const ToolProcess&) = delete;
  ~ToolProcess();

  // SIGKILL. Does nothing to a process that has ended.
  void Kill() const;

  // Feeds the input, and waits for the end. REQUIRES: it is the first call.
  ToolResult Wait();

 private:
  TempDir scratch_;  // Holds the two outputs, and is the tool's TMPDIR.
  std::string input_;
  int input_pipe_ = -1;
  pid_t id_ = 0;  // Zero once it has been waited for.
};

inline ToolResult RunTool(const std::vector<std::string>& arguments,
                          const ToolOptions& options = {}) {
  return ToolProcess(arguments, options).Wait();
}

// Standard output. A failure ends the test through an exception.
std::string MustRunTool(const std::vector<std::string>& arguments, const ToolOptions& options = {});

}  // namespace weir::test
