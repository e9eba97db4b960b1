#include "clushible/connection/connection.hpp"

#include "child.hpp"
#include "clushible/base/text.hpp"
#include "ssh.hpp"

namespace clushible::connection {
namespace {

std::string with_runner(std::string word, const std::string& runner) {
  constexpr std::string_view mark = "{runner}";
  for (auto at = word.find(mark); at != word.npos; at = word.find(mark, at + runner.size())) {
    word.replace(at, mark.size(), runner);
  }
  return word;
}

}  // namespace

std::unique_ptr<Connection> connect(Loop& loop, const std::string& runner,
                                    const std::string& program, const Options& options,
                                    Handlers handlers) {
  if (options.launch_command.empty()) {
    return start_ssh(loop, runner, program, options, std::move(handlers));
  }
  std::vector<std::string> argv;
  argv.reserve(options.launch_command.size() + 1);
  for (const auto& word : options.launch_command) argv.push_back(with_runner(word, runner));
  argv.push_back(program);
  auto how = "the launch command " + base::shell_join(argv);
  return start_child(loop, std::move(argv), OnDrop::leave, std::move(how), std::move(handlers));
}

std::unique_ptr<Connection> connect_locally(Loop& loop, const std::string& program,
                                            Handlers handlers) {
  return start_child(loop, {program}, OnDrop::leave, "a local process", std::move(handlers));
}

}  // namespace clushible::connection
