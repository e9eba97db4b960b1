// The set that the arguments of `clushible nodeset` describe.
#pragma once

#include "clushible/config/settings.hpp"
#include "clushible/groups/resolver.hpp"
#include "clushible/nodeset/nodeset.hpp"

namespace clushible::cli {

// Only the command line counts here: a config file's targets are for runs.
bool has_nodeset_input(const config::CommandLine& line);

// Applies the operands and operations from left to right. Without operands it reads standard input.
nodeset::NodeSet read_nodeset_input(const config::Settings& settings, groups::Resolver& resolver);

}  // namespace clushible::cli
