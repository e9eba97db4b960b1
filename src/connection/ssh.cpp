#include "ssh.hpp"

#include "child.hpp"
#include "clushible/base/text.hpp"

namespace clushible::connection {

std::unique_ptr<Connection> start_ssh(Loop& loop, const std::string& runner,
                                      const std::string& program, const Options& options,
                                      Handlers handlers) {
  std::vector<std::string> argv{options.ssh_program.empty() ? "ssh" : options.ssh_program,
                                "-oBatchMode=yes"};
  if (!options.user.empty()) argv.insert(argv.end(), {"-l", options.user});
  if (!options.identity_file.empty()) argv.insert(argv.end(), {"-i", options.identity_file});
  argv.insert(argv.end(), options.ssh_options.begin(), options.ssh_options.end());
  argv.insert(argv.end(), {"-T", "--", runner, "exec " + base::shell_quote(program)});
  return start_child(loop, argv, OnDrop::kill, "the ssh program", std::move(handlers));
}

}  // namespace clushible::connection
