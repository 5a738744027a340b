#include "support/tool.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <stdexcept>
#include <string_view>

#include "support/no_cloud.h"
#include "support/sanitizers.h"

namespace weir::test {
namespace {

std::vector<std::string> Environment(std::map<std::string, std::string> variables,
                                     const std::string& temporary_directory) {
  variables.emplace("TMPDIR", temporary_directory);
  variables.insert(kNoCloud.begin(), kNoCloud.end());
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (!text.starts_with("AWS_"))
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(name + "=" + value);
  return entries;
}

std::vector<char*> NullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::uint64_t BytesWrittenBy(pid_t id) {
  std::ifstream counters("/proc/" + std::to_string(id) + "/io");
  std::string name;
  for (std::uint64_t value = 0; counters >> name >> value;) {
    if (name == "wchar:") return value;
  }
  return 0;
}

void Cap(pid_t id, auto resource, std::optional<std::uint64_t> most) {
  if (!most || kSanitized) return;
  const rlimit limit = {*most, *most};
  prlimit(id, resource, &limit, nullptr);
}

}  // namespace

ToolProcess::ToolProcess(const std::vector<std::string>& arguments, const ToolOptions& options)
    : input_(options.input) {
  std::signal(SIGPIPE, SIG_IGN);  // The tool may end before it has read its input.
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) throw std::runtime_error("cannot create a pipe");
  input_pipe_ = ends[1];

  WriteFile(scratch_ / "out", "");
  const std::string out = options.output_path.empty() ? scratch_ / "out" : options.output_path;
  const std::string err = scratch_ / "err";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY | O_CREAT, 0600);

  std::vector<std::string> words = arguments;
  words.insert(words.begin(), WEIR_TOOL_PATH);
  // In glibc 2.28, posix_spawn() cannot change the directory.
  if (!options.directory.empty()) {
    words.insert(words.begin(), {"/usr/bin/env", "--chdir", options.directory});
  }
  std::vector<std::string> variables = Environment(options.environment, scratch_.path());
  const int error = posix_spawn(&id_, words[0].c_str(), &actions, nullptr,
                                NullTerminated(words).data(), NullTerminated(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  close(ends[0]);
  if (error != 0) {
    close(input_pipe_);
    throw std::runtime_error("cannot start " WEIR_TOOL_PATH);
  }
  Cap(id_, RLIMIT_DATA, options.max_memory);
  Cap(id_, RLIMIT_CPU, options.max_cpu_seconds);
}

ToolProcess::~ToolProcess() {
  if (id_ == 0) return;
  Kill();
  close(input_pipe_);
  waitpid(id_, nullptr, 0);
}

void ToolProcess::Kill() const {
  if (id_ != 0) kill(id_, SIGKILL);
}

ToolResult ToolProcess::Wait() {
  for (std::string_view rest = input_; !rest.empty();) {
    const ssize_t written = write(input_pipe_, rest.data(), rest.size());
    if (written < 0) break;
    rest.remove_prefix(written);
  }
  close(input_pipe_);

  // The counters can be read for as long as the process is not reaped.
  ToolResult result;
  siginfo_t ended = {};
  waitid(P_PID, id_, &ended, WEXITED | WNOWAIT);
  result.bytes_written = BytesWrittenBy(id_);
  int status = 0;
  waitpid(id_, &status, 0);
  id_ = 0;

  result.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  result.out = ReadFile(scratch_ / "out");
  result.err = ReadFile(scratch_ / "err");
  return result;
}

std::string MustRunTool(const std::vector<std::string>& arguments, const ToolOptions& options) {
  ToolResult result = RunTool(arguments, options);
  if (result.ok()) return std::move(result.out);
  std::string command = "weir";
  for (const std::string& argument : arguments) command += " " + argument;
  throw std::runtime_error(command + " ended with " + std::to_string(result.exit_code) + ": " +
                           result.err);
}

}  // namespace weir::test
