- hosts: all
  gather_facts: false
  tasks:
    - block:
        - note: {say: first, changed: true}
          notify: restart
        - meta: flush_handlers
      rescue:
        - note: {say: rescued}
    - note: {say: second}
  handlers:
    - name: restart
      note: {say: restart, fail_on: [n2]}
