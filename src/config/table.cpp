#include "clushible/config/table.hpp"

#include "sections.hpp"

namespace clushible::config {

std::vector<Option> option_table(Settings& settings) {
  Options table;
  const auto add = [&](std::string_view heading, Options options, std::string_view command = {},
                       unsigned audience = for_run) {
    for (auto& option : options) {
      option.heading = heading;
      option.command = command;
      if ((option.traits & for_all) == 0) option.traits |= audience;
      table.push_back(std::move(option));
    }
  };
  add("Targets", target_options(settings), "", for_surveys);
  add("Playbook", playbook_options(settings), "", for_surveys);
  add("Passed to Ansible", passed_options(settings), "", for_surveys);
  add("Results and questions", inquiry_options(settings));
  add("Runners and batches", split_options(settings), "", for_surveys);
  add("Failures and deadlines", fault_options(settings));
  add("Stale, dead and booting hosts", fleet_options(settings));
  add("Waves and draining", wave_options(settings));
  add("Unattended runs", unattended_options(settings));
  add("Output", output_options(settings));
  add("Reaching the runners", connection_options(settings), "", for_surveys);
  add("Runners from Slurm", slurm_options(settings), "", for_surveys);
  add("General", general_options(settings), "", for_all);
  add("The retry command", retry_options(settings), "retry");
  add("The show command", show_options(settings), "show");
  add("The facts command", facts_options(settings), "facts");
  add("The hosts command", hosts_options(settings), "hosts");
  add("The hold command", hold_options(settings), "hold");
  add("The lint command", lint_options(settings), "lint", for_lint);
  add("The status command", status_options(settings), "status");
  add("The runs command", listing_options(settings), "runs");
  add("The history command", listing_options(settings), "history");
  add("The nodeset command", nodeset_options(settings), "nodeset");
  return table;
}

}  // namespace clushible::config
