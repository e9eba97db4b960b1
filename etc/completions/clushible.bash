# Bash completion for clushible. The candidates come from `clushible __complete`.
# shellcheck shell=bash

_clushible() {
  local ending
  COMPREPLY=()
  while IFS= read -r ending; do
    COMPREPLY+=("$2$ending")
  done < <("${1/#\~/$HOME}" __complete "${COMP_LINE:0:COMP_POINT}" 2>/dev/null </dev/null)
  # No space after `@source:`, since the group's name follows.
  if [[ ${COMPREPLY[0]:-} == *: ]]; then compopt -o nospace 2>/dev/null; fi
  return 0
}

complete -o default -F _clushible clushible
