---
clushible_runner_packages: [ansible-core]
clushible_runner_user: root
clushible_runner_keys: []
clushible_runner_authorized_keys_file: "~{{ clushible_runner_user }}/.ssh/authorized_keys"
clushible_runner_open_files: 16384
clushible_runner_limits_dir: /etc/security/limits.d
clushible_runner_playbook_cmd: ansible-playbook
clushible_runner_project_dir: ""
