// The survey's findings and the way in which the run would be split, as `lint` prints them.
#pragma once

#include <string>

#include "clushible/messages/survey.hpp"
#include "clushible/schedule/mode.hpp"

namespace clushible::rollout {

// A line for each hazard, and one for the mode. Many with one cause share a line, unless `in_full`.
std::string describe_split(const messages::Survey& survey, const schedule::Decision& decision,
                           bool in_full);

std::string split_as_json(const messages::Survey& survey, const schedule::Decision& decision);

}  // namespace clushible::rollout
