#include "tools/common/console.h"

#include <sys/resource.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string>
#include <system_error>

#include "base/error.h"

namespace weir::tool {
namespace {

Status OutputError() {
  return Error(StatusCode::kIoError, "cannot write to standard output: {}",
               std::generic_category().message(errno));
}

}  // namespace

void PrepareProcess() {
  rlimit files = {};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  std::signal(SIGXFSZ, SIG_IGN);
  std::set_new_handler([] {
    std::fputs("weir: out of memory\n", stderr);
    std::_Exit(1);
  });
}

Status Print(std::string_view text) {
  if (text.empty() || std::fwrite(text.data(), text.size(), 1, stdout) == 1) return {};
  return OutputError();
}

Status FlushOutput() { return std::fflush(stdout) == 0 ? Status() : OutputError(); }

void PrintNote(std::string_view message) {
  std::string text = "weir: ";
  for (std::size_t end = 0; (end = message.find('\n')) != std::string_view::npos;) {
    text += Printable(message.substr(0, end)) + '\n';
    message.remove_prefix(end + 1);
  }
  PrintToStandardError(text + Printable(message) + '\n');
}

void PrintToStandardError(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace weir::tool
