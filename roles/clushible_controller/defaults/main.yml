---
clushible_controller_packages: [clushible]
clushible_controller_binary: ""
clushible_controller_program: "{{ '/usr/local/bin' if clushible_controller_binary else '/usr/bin' }}/clushible"
clushible_controller_config_file: /etc/clushible.toml
clushible_controller_state_dir: /var/lib/clushible
clushible_controller_group: root
clushible_controller_timer: false
clushible_controller_calendar: "*:00,30"
clushible_controller_random_delay: 2min
clushible_controller_arguments:
  [--quiet, --task-timeout=15m, --run-timeout=25m, --on-locked=skip, --outside-window=skip]
clushible_controller_unit_dir: /etc/systemd/system
clushible_controller_systemd: true
