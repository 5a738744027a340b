// The only file that includes CLI11, which is slow to compile and reports by exceptions.

#include <CLI/CLI.hpp>

#include <algorithm>
#include <string>
#include <vector>

#include "base/error.h"
#include "tools/common/command.h"
#include "tools/common/console.h"
#include "weir/s3.h"

namespace weir::tool {
namespace {

// Keeps the lines of the examples as they are, where CLI11 would fill them as a paragraph.
class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(std::string examples) : examples_(std::move(examples)) {}

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    std::string help = Formatter::make_help(app, std::move(name), mode);
    if (mode != CLI::AppFormatMode::Normal) return help;
    help.erase(help.find_last_not_of(" \n") + 1);
    return help + "\n\nEXAMPLES:\n" + examples_ + "\n";
  }

 private:
  std::string examples_;
};

void Declare(const Flag& flag, CLI::App& app) {
  CLI::Option* option = nullptr;
  if (flag.name.starts_with('-') && flag.value_name.empty()) {
    option = app.add_flag(flag.name, flag.help)->disable_flag_override();
  } else {
    option = app.add_option(flag.name)->description(flag.help)->type_name(flag.value_name);
  }
  option->required(flag.required);
  if (flag.repeatable) option->take_all()->allow_extra_args(!flag.name.starts_with('-'));
}

Status Apply(const Command& command, const CLI::App& app) {
  for (const Flag& flag : command.flags.all()) {
    for (const std::string& value : app.get_option(flag.name)->results()) {
      WEIR_RETURN_IF_ERROR(flag.set(value).WithContext(flag.name));
    }
  }
  return command.check ? command.check() : Status();
}

std::string DescribeBuild() {
  return std::string("weir " WEIR_VERSION "\nS3 credentials: ") +
         (HasS3CredentialChain() ? "environment, profile, web identity, container, instance"
                                 : "environment only, as it was built without aws-c-auth");
}

ExitCode UsageError(std::string_view message, const std::string& program) {
  PrintNote(message);
  PrintNote("see '" + program + " --help'");
  return ExitCode::kUsage;
}

ExitCode Finish(const Status& outcome) {
  const Status flushed = FlushOutput();
  if (outcome.ok() && flushed.ok()) return ExitCode::kSuccess;
  PrintNote((outcome.ok() ? flushed : outcome).message());
  return ExitCode::kFailure;
}

}  // namespace

ExitCode RunCommandLine(std::span<const Command> commands, int argc, const char* const* argv) {
  CLI::App app("Weir keeps the state of stream processors.", "weir");
  app.formatter(std::make_shared<HelpFormatter>(
      "  weir demo\n  weir replay prices.csv --key sku\n  weir replay --help"));
  app.set_version_flag("--version", DescribeBuild(), "Print the version and exit");
  app.require_subcommand(1);
  for (const Command& command : commands) {
    CLI::App* const subcommand = app.add_subcommand(command.name, command.summary);
    subcommand->formatter(std::make_shared<HelpFormatter>(command.examples));
    for (const Flag& flag : command.flags.all()) Declare(flag, *subcommand);
  }

  const std::string first = argc > 1 ? argv[1] : "";
  const auto command = std::ranges::find(commands, first, &Command::name);
  if (command == commands.end() && !first.starts_with('-')) {
    if (argc > 1) return UsageError("there is no command " + Quote(first), "weir");
    PrintToStandardError(app.help());
    return ExitCode::kUsage;
  }
  const std::string program = command == commands.end() ? "weir" : "weir " + first;
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    return Finish(Print(version.what() + std::string("\n")));
  } catch (const CLI::Success&) {
    return Finish(Print(app.help()));
  } catch (const CLI::ParseError& error) {
    return UsageError(error.what(), program);
  }
  if (command == commands.end()) return UsageError("the command must come first", program);

  const Status applied = Apply(*command, *app.get_subcommand(command->name));
  if (!applied.ok()) return UsageError(applied.message(), program);
  return Finish(command->run());
}

}  // namespace weir::tool
