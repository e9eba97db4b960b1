// What Ansible is asked to do.
#include "clushible/base/error.hpp"
#include "sections.hpp"

namespace clushible::config {
namespace {

void check_variable(const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  if (name.empty() || name.find_first_of(" \t\n$") != std::string::npos) {
    throw base::Error("expected NAME or NAME=VALUE, with no blank or $ in the name");
  }
}

}  // namespace

// clang-format off
Options playbook_options(Settings& s) {
  auto& runner = s.runner;
  return {
    {"ansible.playbook", "--playbook FILE", text(runner.playbook),
     "The playbook, which can also be the last argument. A relative path starts at the project "
     "directory."},
    {"", "--then-playbook FILE", list(runner.later_playbooks),
     "A playbook to run after the first, as are further arguments. Repeatable."},
    {"ansible.env", "--env NAME[=VALUE]", checked(list(runner.environment), check_variable),
     "Set a variable for Ansible on the runners, by default to its value here. Repeatable; flags "
     "add to the file's.", once | secret | additive | for_groups},
    {"ansible.forward_env", "--forward-env", flag(runner.forward_env),
     "Give the runners this machine's ANSIBLE_* variables.", for_groups},
    {"ansible.inventory", "-i --inventory --inventory-file PATH", list(runner.inventory),
     "An inventory file or directory. Repeatable; the default is ansible.cfg's.",
     common | ansible | for_groups},
    {"ansible.project_dir", "--project-dir DIR", path(runner.project_dir),
     "The working directory on the runners. The default is the current one.", for_groups},
    {"ansible.playbook_cmd", "--playbook-cmd PROGRAM", text(runner.playbook_cmd),
     "The ansible-playbook program on the runners.", for_groups},
    {"ansible.tags", "-t --tags TAGS", commas(runner.tags),
     "Run only tasks with these tags. Repeatable.", common | ansible},
    {"ansible.skip_tags", "--skip-tags TAGS", commas(runner.skip_tags),
     "Skip tasks with these tags. Repeatable.", ansible},
    {"ansible.check", "-C --check", flag(runner.check),
     "Change nothing; report what would change.", common | ansible},
    {"ansible.vault_password_file ansible.vault_passwd_file",
     "--vault-password-file --vault-pass-file --ansible-vault-passwd-file FILE",
     text(runner.vault_password_file),
     "The vault password file, on the runners. Give further ones with --vault-id.", ansible | for_groups},
    {"", "-J --ask-vault-pass --ask-vault-password", flag(runner.ask_vault_pass),
     "Ask once for the vault password.", ansible},
    {"", "-K --ask-become-pass", flag(runner.ask_become_pass),
     "Ask once for the privilege escalation password.", ansible},
    {"", "-k --ask-pass", flag(runner.ask_pass),
     "Ask once for the password of the targets.", ansible},
    {"ansible.accelerate", "--accelerate", flag(runner.accelerate),
     "Use the built-in speed-ups of Ansible, which keep its results."},
    {"ansible.mitogen", "--mitogen", flag(runner.mitogen),
     "Use Mitogen, which must be installed on the runners."},
  };
}

Options passed_options(Settings& s) {
  const auto pass = [&](std::string_view keys, std::string_view usage, Shape shape,
                        std::string_view help, unsigned traits = 0) {
    Option option{keys, usage, {}, help, traits | ansible};
    option.field = passed(s.runner.arguments, option.long_flag(), shape);
    return option;
  };
  const auto refuse = [](std::string_view usage, std::string_view why) {
    return Option{"", usage, {Shape::flag}, why, ansible | refused};
  };
  constexpr std::string_view plain = "it runs nothing on the targets; use ansible-playbook itself";
  return {
    pass("ansible.extra_vars", "-e --extra-vars VARS", Shape::list,
         "Set variables: key=value, YAML, JSON or @file. Repeatable; flags add to the file's.",
         secret | additive),
    pass("ansible.diff", "-D --diff", Shape::flag,
         "Show the differences in changed files. Under -m, show how each odd answer differs "
         "from the most common one."),
    pass("ansible.become", "(-b) --become", Shape::flag, "Run tasks with privilege escalation."),
    pass("", "--become-method METHOD", Shape::text, "How privileges are escalated."),
    pass("", "--become-user USER", Shape::text, "The user to become."),
    pass("", "--become-password-file --become-pass-file FILE", Shape::text,
         "The privilege escalation password file, on the runners."),
    pass("", "-u --user USER", Shape::text, "The login name on the targets."),
    pass("", "(-c) --connection PLUGIN", Shape::text, "How the runners reach the targets."),
    pass("", "--connection-password-file --conn-pass-file FILE", Shape::text,
         "The file with the password of the targets, on the runners."),
    pass("", "--private-key --key-file FILE", Shape::text,
         "The key for the targets, on the runners."),
    pass("", "-T --timeout SECONDS", Shape::text, "Ansible's connection timeout."),
    pass("", "--ssh-common-args ARGS", Shape::text, "For Ansible's ssh, scp and sftp.", dashed),
    pass("", "--ssh-extra-args ARGS", Shape::text, "For Ansible's ssh.", dashed),
    pass("", "--scp-extra-args ARGS", Shape::text, "For Ansible's scp.", dashed),
    pass("", "--sftp-extra-args ARGS", Shape::text, "For Ansible's sftp.", dashed),
    pass("ansible.vault_id", "--vault-id ID", Shape::list, "A vault identity. Repeatable."),
    pass("", "-M --module-path PATH", Shape::list, "Look for modules here first. Repeatable."),
    pass("", "--start-at-task NAME", Shape::text, "Start at the task with this name."),
    pass("", "--force-handlers", Shape::flag, "Run handlers even after a task fails."),
    pass("", "--flush-cache", Shape::flag, "Clear the fact cache first."),
    pass("", "(-v) (--verbose)", Shape::counter, "Ansible's own verbosity."),
    refuse("--step", "batches cannot ask before each task; use --start-at-task, --tags or --canary"),
    refuse("(--version)", plain),
    refuse("(-h) (--help)", plain),
  };
}

Options inquiry_options(Settings& s) {
  auto& inquiry = s.runner.inquiry;
  const auto lists = [&](std::string_view flag, std::string_view help) {
    return Option{"", flag, passed(inquiry.listing, std::string(flag), Shape::flag), help, ansible | once};
  };
  return {
    {"", "-m --module-name NAME", text(inquiry.module),
     "Run one module, with --args, in place of a playbook. Each distinct answer is shown once.", common},
    {"", "--args ARGS", text(inquiry.arguments),
     "The arguments of -m, as for 'ansible -a'. Without -m, the module is command.", secret},
    {"clushible.keep_results", "--keep-results WHOSE", choice(inquiry.keep, {"failed", "changed", "all"}),
     "Whose whole results are stored, for 'show --full' and the HTML report. Those of failures "
     "always are."},
    {"", "--raw", flag(inquiry.raw),
     "Show Ansible's own output as it comes, and pass -v on to it. It can hold secrets, and is "
     "never stored.", once},
    lists("--list-hosts", "Print each play's hosts, and run nothing."),
    lists("--list-tasks", "Print the tasks that would run, and run nothing."),
    lists("--list-tags", "Print the playbook's tags, and run nothing."),
    lists("--syntax-check", "Have Ansible read the playbook, and run nothing."),
  };
}
// clang-format on

}  // namespace clushible::config
