clushible_module(rollout clushible_engine clushible_guard clushible_progress clushible_report
                 clushible_selection)
