// The option table as text for people.
#pragma once

#include <string>
#include <string_view>

#include "clushible/config/settings.hpp"
#include "clushible/config/table.hpp"

namespace clushible::config {

// For --help: the common options, or all under their headings. With a command that has options of
// its own, only those.
std::string describe_options(bool all, std::string_view command = {});

// A config file in which every key is explained and commented out.
std::string config_template();

// A config file with the values that differ from their defaults, except `secret` and `once`
// options.
std::string minimal_config(const Settings& settings);

// Each effective value and its origin, as TOML. Secret values are left out.
std::string describe_settings(const Settings& settings);

// The option's present value as TOML; empty if it is unset.
std::string toml_value(const Option& option);
std::string toml_string(std::string_view text);

// The help, with the choices and the default of an option whose field is untouched.
std::string full_help(const Option& option);

}  // namespace clushible::config
