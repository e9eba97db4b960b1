---
argument_specs:
  main:
    short_description: Install and configure clushible on an admin node, with its timer
    options:
      clushible_controller_config:
        description: The content of clushible.toml, as nested mappings. It is checked before it is installed.
        type: dict
        required: true
      clushible_controller_packages:
        description: What to ask the package manager for, unless a binary is given.
        type: list
        elements: str
        default: [clushible]
      clushible_controller_binary:
        description: A clushible binary on the machine that runs Ansible, to install instead of packages.
        type: str
        default: ""
      clushible_controller_program:
        description: The installed program. The default is in /usr/bin, or /usr/local/bin for a binary.
        type: path
      clushible_controller_config_file:
        description: Where the config goes.
        type: path
        default: /etc/clushible.toml
      clushible_controller_state_dir:
        description: The directory of journals and locks. Another than the default must be in the config too.
        type: path
        default: /var/lib/clushible
      clushible_controller_group:
        description: The group of admins, who can read the config and share the locks.
        type: str
        default: root
      clushible_controller_timer:
        description: Whether the timer runs.
        type: bool
        default: false
      clushible_controller_calendar:
        description: When it runs, as systemd's OnCalendar.
        type: str
        default: "*:00,30"
      clushible_controller_random_delay:
        description: The longest random delay, as a systemd time span.
        type: str
        default: 2min
      clushible_controller_arguments:
        description: The arguments of the timer's run.
        type: list
        elements: str
        default:
          [--quiet, --task-timeout=15m, --run-timeout=25m, --on-locked=skip, --outside-window=skip]
      clushible_controller_unit_dir:
        description: Where the units go.
        type: path
        default: /etc/systemd/system
      clushible_controller_systemd:
        description: Whether systemd is told of the units. Turn this off when building an image.
        type: bool
        default: true
