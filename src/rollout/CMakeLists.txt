clushible_module(rollout clushible_engine clushible_hooks clushible_locks clushible_logging
                 clushible_placement clushible_progress clushible_project clushible_report
                 clushible_selection clushible_slurm clushible_windows OpenSSL::Crypto)
