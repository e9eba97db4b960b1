# lockstep since: 2.18
- hosts: all
  gather_facts: false
  force_handlers: true
  roles: [plain]
  tasks:
    - note: {say: break, fail_on: [n3]}
    - meta: flush_handlers
    - note: {say: again, changed: true}
      notify: restart
