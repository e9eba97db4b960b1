all:
  children:
    pair:
      hosts: {a: {number: 1}, b: {number: 2}}
      vars: {layer: group, addresses: [one]}
    rest:
      hosts: {c: {number: 3}, d: {number: 4, ansible_host: down}}
  vars:
    layer: all
    # No login: these two scripts stand in for ssh and sudo, and /bin/sh reads them even under noexec.
    ansible_connection: ssh
    ansible_ssh_executable: /bin/sh
    ansible_ssh_args: "{{ playbook_dir }}/ssh.sh"
    ansible_ssh_transfer_method: piped
    ansible_become_exe: "/bin/sh {{ playbook_dir }}/sudo.sh"
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_remote_tmp: "{{ playbook_dir }}/home/remote"
