---
argument_specs:
  main:
    short_description: Prepare a machine to be a clushible runner
    options:
      clushible_runner_packages:
        description: What to ask the package manager for. Leave it empty if Ansible comes from elsewhere.
        type: list
        elements: str
        default: [ansible-core]
      clushible_runner_user:
        description: The existing account that the controller logs in to.
        type: str
        default: root
      clushible_runner_keys:
        description: The controller's public keys, as lines of authorized_keys.
        type: list
        elements: str
        default: []
      clushible_runner_authorized_keys_file:
        description: Where they go. The default is .ssh/authorized_keys in the account's home.
        type: path
      clushible_runner_open_files:
        description: The account's limit of open files, which bounds the hosts in flight.
        type: int
        default: 16384
      clushible_runner_limits_dir:
        description: Where that limit is written.
        type: path
        default: /etc/security/limits.d
      clushible_runner_playbook_cmd:
        description: The ansible-playbook that must work afterwards.
        type: str
        default: ansible-playbook
      clushible_runner_project_dir:
        description: If given, the shared project directory that the runner must see.
        type: str
        default: ""
